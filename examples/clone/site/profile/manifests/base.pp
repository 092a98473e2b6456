class profile::base {
  $city = $facts['datacenter'].split('-')[0]
  file { '/etc/location':
    content => "${facts['networking']['fqdn']} is in ${city}\n",
  }
}
