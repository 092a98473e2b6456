# Nodes named ex* export, ok* collect or query, and bad* fail in real Puppet.
# The tag "site" keeps these exports apart from those of other tests.

define member($port = 80, $options = {}, $secret = 'default', $anything = undef) {
  notify { "member ${title}": message => "${name} ${port} ${options} ${secret} ${anything}" }
}

class inner { @@notify { 'from a class': } }

node 'ex1.site' {
  include inner
  @@member { 'first':
    port    => 8080,
    options => { 'weight' => 1, 'up' => true, 'a' => [1.0, undef, { 'zz' => 1, 'y' => 2 }], 2 => 'two', '__ptype' => 'x' },
    secret  => Sensitive('hidden'),
    tag     => ['Pool', 'alpha'],
  }
  @@member { 'named': name => 'other', port => 1.0, anything => [File['/a'], /x+/, default, Integer[1, 2], SemVer('1.2.3'), Binary('YQ==')] }
  @@member { 'timed': anything => [Timestamp('2020-01-02T03:04:05'), Timespan(90), Deferred('join', [['a'], '-']), URI('http://a/b')] }
  @@file { 'short': path => '/long/path', mode => '0644', require => [Notify['z'], Notify['a']], tag => 'site' }
  @@file { '/slash/': ensure => directory, alias => 'also', tag => 'site' }
  @@exec { 'run': command => '/bin/true', alias => ['b', 'a'] }
  @@package { 'tool': name => 'real-tool' }
  @@user { 'ops': groups => ['a', 'b'], uid => 7 }
  @@group { 'twice': }
  @@schedule { 'own': }
}

node 'ex2.site' {
  Member { port => 81 }
  @@member { 'second': tag => 'pool' }
  @@user { 'Dev': uid => '7' }
  @@group { 'twice': }
  @@filebucket { 'kept': server => 'a' }
  Filebucket <<| |>>
  notify { 'not exported': }
  @notify { 'virtual': }
}

node 'ok-all.site' {
  Member <<| |>>
  Exec <<| |>>
  Package <<| |>>
  Filebucket <<| |>>
}
node 'ok-files.site' {
  notify { ['a', 'z']: }
  File { owner => 'root', mode => '0600' }
  File <<| tag == 'site' |>> -> notify { 'after': require => File['/long/path'] }
}
node 'ok-tags.site' {
  Member <<| tag == 'POOL' and tag != 'alpha' |>>
  Notify <<| tag == 'inner' |>>
}
node 'ok-title.site' { User <<| title == 'dev' or title == 'ops' |>> }
node 'ok-number.site' {
  User <<| uid == 7 |>>
  Member <<| port == 1 or port == 81 |>>
}
node 'ok-array.site' {
  User <<| groups == 'a' |>>
  $groups = ['a', 'b']
  User <<| groups == $groups and uid != 8 |>> { comment => 'whole' }
}
node 'ok-absent.site' {
  User <<| shell != '/bin/sh' and uid == '7' |>>
  Member <<| secret == 'hidden' or anything == undef |>>
}
node 'ok-override.site' {
  Member <<| title == 'first' |>> { port => 1, tag +> 'more' }
  Member <<| tag == 'pool' |>>
  Member <| title == 'second' |> { secret => 'local' }
  notify { 'seen': message => defined(Member['first']) }
}
node 'ok-own.site' {
  @@tidy { '/own': tag => 'Mine', matches => ['x', 'y'] }
  @@tidy { '/unwanted': }
  Tidy <<| tag == 'mine' and matches == 'X' |>>
}
node 'ok-query.site' {
  notify { 'query':
    message => [
      puppetdb_query('resources[certname, title] { type = "Member" and exported = true order by title }'),
      puppetdb_query(['from', 'inventory', ['extract', 'trusted.extensions', ['=', 'certname', 'ex1.site']]]),
      puppetdb_query('nodes { certname = "none" }'),
      $trusted['extensions'], $settings::storeconfigs,
    ],
  }
}

node 'ok-stored.site' {
  notify { 'leaves': }
  file { 'renamed': path => '/renamed/old', alias => 'own', content => Sensitive('old') }
  file { '/slashed/': content => Deferred('join', [['a', Sensitive('b')]]) }
  notify { ['a', 'b']: }
  notify { 'sorted':
    message => { 'long key' => [1e20, 1e7, 9999999.0, 12345678.5, 1e-9], 'k' => [Sensitive('inner'), 0.1], 'big' => 9223372036854775807 },
    require => [Notify['b'], Notify['a']],
    tag     => ['b', 'a'] # order
  }
  notify { 'secret': message => 'user hunter2 end' }
  notify { 'marked': message => 'was plain' }
}

node 'bad-two.site' { Group <<| |>> }
node 'bad-local.site' {
  schedule { 'own': }
  Schedule <<| |>>
}
node 'bad-alias.site' {
  file { '/long/path': }
  File <<| title == 'short' |>>
}
node 'bad-tag.site' {
  $tags = ['a', 'b']
  Member <<| tag == $tags |>>
}
node 'bad-title.site' { Member <<| title == 1 |>> }
node 'bad-query.site' { notice(puppetdb_query('nodes { nonsense')) }
