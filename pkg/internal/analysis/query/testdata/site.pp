# The fleet behind answers.jsonl. A change here needs a new recording: see TestRecordAnswers.

define member($port = 80, $options = {}, $secret = undef, $site = 'east') {
  notify { "member ${title}": message => $port }
}

class base($cluster = 'misc', $contacts = []) {
  file { 'motd': path => '/etc/motd', mode => '0644', content => "Welcome to\n${trusted['hostname']}\n", tag => 'Greeting' }
  file { '/srv': ensure => directory, mode => '0777', before => File['/etc/motd'] }
  user { 'ops': uid => $facts['uid'], groups => $facts['groups'], password => Sensitive('hunter22'), require => File['/srv/'] }
  @@member { "key ${trusted['certname']}": port => 22, options => { 'ensure' => 'present' }, require => User['ops'] }
}

class role::web {
  class { 'base': cluster => 'web', contacts => ['Traffic', 'SRE'] }
  contain role::tools
  package { 'nginx': ensure => $facts['nginx'] } ~> service { 'nginx': ensure => running, enable => true, subscribe => [File['motd'], User['ops']] }
  @@member { $trusted['hostname']:
    port    => $facts['port'],
    site    => $facts['site'],
    options => { 'weight' => $facts['load'], 'up' => $facts['is_virtual'], 'list' => [1, 'two', [3], { 'k' => 'v' }], 'none' => undef, '0' => 'zero' },
    secret  => Sensitive('hidden'),
    tag     => ['b', 'A'],
  }
  @notify { 'virtual': }
}

class role::tools { exec { 'run': command => '/bin/true', alias => ['b', 'a'], timeout => 1.5, notify => Notify['é'] } notify { 'é': message => [/x+/, default, Exec['a']] } }

node /^web/ { include role::web }
node /^db/ {
  include base, role::tools
  member { ['1', 'true']: port => '5432', options => [] }
  @@schedule { "own ${trusted['hostname']}": before => Exec['b'] }
  Schedule <<| title == "own ${trusted['hostname']}" |>>
}
node /^lb/ {
  class { 'base': cluster => 'web' }
  Member <<| port == 8080 |>>
  file { '/a/': content => Deferred('f', [1]), mode => undef } file { '/b': path => '/b', content => Binary('YQ==') }
  notify { 'big': message => [1e8, 1e-5, 100000000000000000, Sensitive], before => [[File['/b']], File['/a/']] } notify { '7': name => 'seven' }
}
node /^broken/ { fail('no catalog') }
