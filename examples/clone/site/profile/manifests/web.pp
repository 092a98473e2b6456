class profile::web (Integer $workers) {
  file { '/etc/web.conf':
    content => "workers ${workers}\n",
  }
  file { '/etc/web.key':
    content => Sensitive(file('/srv/keys/web.key')),
    mode    => '0600',
  }
}
