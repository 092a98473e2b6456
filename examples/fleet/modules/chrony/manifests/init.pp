# Keeps the clock.
class chrony (
  Array[String[1], 1] $servers,
  String[1]           $config,
  String[1]           $service,
) {
  package { 'chrony': ensure => installed }
  -> file { $config: content => template('chrony/chrony.conf.erb') }
  ~> service { $service:
    ensure => running,
    enable => true,
  }
}
