class profile::db (String $password, Array[String] $readers) {
  file { '/etc/db.conf':
    content => "password ${password}\nreaders ${readers.join(' ')}\nreplica ${ldap_lookup('replica')}\n",
    mode    => '0600',
  }
}
