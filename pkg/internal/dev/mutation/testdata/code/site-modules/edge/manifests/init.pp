# What the fleet has little of: stages, arrows between classes, and served folders.
class edge {
  stage { 'early': before => Stage['main'] }
  class { 'edge::repo': stage => 'early' }
  contain edge::install
  contain edge::config
  include edge::service
  include edge::spare
  Class['edge::install'] -> Class['edge::config']
  Class['edge::config'] ~> Class['edge::service']
  Class['edge::install'] -> Class['edge::service']
}

class edge::repo {
  file { '/etc/edge.repo': source => ['puppet:///modules/edge/first', 'puppet:///modules/edge/fallback/a'] }
  exec { 'refresh the index': command => 'true', refreshonly => true, subscribe => File['/etc/edge.repo'] }
}

class edge::install {
  package { 'edge': ensure => installed }
  user { 'edge': ensure => present }
}

class edge::config {
  contain edge::trees
  file { '/etc/edge': ensure => directory, owner => 'edge' }
  edge::site { 'one': }
}

class edge::trees {
  file { '/etc/edge/tree': source => 'puppet:///modules/edge/tree', recurse => true, source_permissions => use, ignore => '*.bak' }
  file { '/etc/edge/flat': source => 'puppet:///modules/edge/fallback/', recurse => remote, recurselimit => 1, links => follow }
}

class edge::service {
  service { 'edge': ensure => running }
  exec { 'warm the cache': command => 'true', refreshonly => true, require => Service['edge'] }
}

class edge::spare {
  notify { 'spare': }
  edge::site { 'two': notify => Service['edge'] }
}

define edge::site {
  file { "/srv/${title}.json": content => '{"port": 80}' }
}
