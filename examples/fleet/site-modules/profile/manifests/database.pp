# PostgreSQL, sized to the machine. With a primary, it is a replica.
class profile::database (
  Sensitive[String[1]] $password,
  Optional[String[1]]  $primary = undef,
) {
  $memory = $facts['memory']['system']['total_bytes']
  $settings = {
    'shared_buffers'       => profile::share_of_memory($memory, 25),
    'effective_cache_size' => profile::share_of_memory($memory, 75),
    'primary_conninfo'     => $primary.then |$host| { "host=${host} user=replicator" },
  }.filter |$name, $value| { $value =~ NotUndef }

  package { 'postgresql': ensure => installed }
  -> file { '/etc/postgresql/tuning.conf':
    content => $settings.map |$name, $value| { "${name} = '${value}'\n" }.join,
  }
  ~> service { 'postgresql': ensure => running }

  file { '/var/lib/postgresql/.pgpass':
    owner   => 'postgres',
    mode    => '0600',
    content => Sensitive("*:5432:*:replicator:${password.unwrap}\n"),
    require => Package['postgresql'],
  }
}
