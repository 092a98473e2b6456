# HAProxy in front of the web servers.
class profile::balancer (
  Integer[1, 65535]          $port,
  Hash[String[1], String[1]] $backends,
) {
  package { 'haproxy': ensure => installed }
  -> file { '/etc/haproxy/haproxy.cfg': content => template('profile/haproxy.cfg.erb') }
  ~> service { 'haproxy':
    ensure => running,
    enable => true,
  }
}
