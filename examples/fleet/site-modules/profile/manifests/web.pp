# The sites, each with a folder to be deployed to.
class profile::web (
  Integer[1, 65535]     $port,
  Hash[String[1], Hash] $sites,
) {
  class { 'nginx': workers => $facts['processors']['count'] }

  file { '/srv/www': ensure => directory }

  $sites.each |$site, $options| {
    file { "/srv/www/${site}": ensure => directory }
    -> nginx::site { $site:
      port => $port,
      root => "/srv/www/${site}",
      *    => $options,
    }
  }
}
