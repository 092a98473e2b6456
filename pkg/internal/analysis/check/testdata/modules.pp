# Resources that an agent takes, of the modules here and of public ones.
file { ['/n', '/n/rules', '/n/pole', '/n/a.ini', '/root/.my.cnf']: }
service { 'gatekeeper': }
notify { 'after north': }
package { 'iptables': }
user { 'ann': }

gate { 'North': verdict => accept, ports => [22, '80'], rules => '/n/rules', lane => red, log => low, order => [a, b] }
gate { 'south': provider => wood, quiet => yes, open => 'True', password => Sensitive('long enough') }
gate { 'west': ensure => absent, provider => iron, count => 3, height => any }
lane { 'high/2': colour => red, width => 3 }
lane { 'high': colour => blue }
sign { 'slow': speed => 30, pole => '/n/pole', shape => 'ROUND', words => [south] }
sign { 'gone': ensure => absent, pole => 'none', pin => Sensitive('1234') }
sign { 'titled': name => named, speed => 50, pole => 'none' }
gate { 'by title': sign => titled }
gate { 'by name': sign => named }

concat_file { 'whole': path => '/n/rules', mode => '0644', group => root, tag => whole }
concat_fragment { 'part': target => whole, content => 'text', order => 5 }
cron { 'nightly': command => '/bin/true', user => ann, hour => [2, '14'], weekday => 'Mon' }
file_line { 'line': path => '/n/rules', line => 'a line' }
firewall { '100 ssh': dport => 22, proto => tcp, action => accept, state => 'NEW', source => '192.0.2.0/24' }
host { 'a.example.com': ip => '192.0.2.1', host_aliases => [a] }
ini_setting { 'one': path => '/n/a.ini', section => s, setting => k, value => 1 }
mount { '/n': ensure => mounted, device => '/dev/n', fstype => ext4 }
mysql_user { 'ann@localhost': ensure => present }
mysql_grant { 'ann@localhost/db.*': ensure => present, user => 'ann@localhost', table => 'db.*', privileges => [select] }
ssh_authorized_key { 'ann': user => ann, type => ed25519, key => 'AAAA' }
sshkey { 'a.example.com': type => rsa, key => 'AAAA' }
vcsrepo { '/n/repo': ensure => latest, provider => git, source => 'https://example.com/a.git' }
