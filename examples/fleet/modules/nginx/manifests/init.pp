# The web server. Declare its sites with nginx::site.
class nginx (Integer[1] $workers = 1) {
  package { 'nginx': ensure => installed }

  file { '/etc/nginx/nginx.conf':
    content => @("CONF"),
      worker_processes ${workers};
      events {}
      http {
        include /etc/nginx/conf.d/*.conf;
      }
      | CONF
    tag     => 'nginx_config',
  }

  service { 'nginx':
    ensure => running,
    enable => true,
  }

  Package['nginx'] -> File <| tag == 'nginx_config' |> ~> Service['nginx']
}
