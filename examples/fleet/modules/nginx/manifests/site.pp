# One site of static files.
define nginx::site (
  Array[String[1], 1]  $server_names,
  String[1]            $root,
  Integer[1, 65535]    $port       = 80,
  Optional[Integer[1]] $cache_days = undef,
) {
  file { "/etc/nginx/conf.d/${title}.conf":
    content => epp('nginx/site.conf.epp', {
      'server_names' => $server_names,
      'root'         => $root,
      'port'         => $port,
      'cache_days'   => $cache_days,
    }),
    tag     => 'nginx_config',
  }
}
