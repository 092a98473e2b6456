# Resources that an agent takes, of the types that its packages carry.
file { ['/n', '/n/a/b', '/n/zone', '/n/s.pp']: }
user { 'ann': }

augeas { 'n': lens => 'Hosts.lns', incl => '/etc/hosts', changes => ['set a b'] }
cron { 'n': command => '/bin/true', user => ann, hour => [2, '14'], weekday => 'Mon', minute => '*/5' }
cron { 'boot': command => '/bin/true', special => reboot, environment => 'A=b' }
host { 'n': ip => '192.0.2.1', host_aliases => [a] }
mount { ['/n', '/n/a/']: ensure => mounted, device => '/dev/n', fstype => ext4 }
selboolean { 'n': value => on }
selmodule { 's': selmoduledir => '/n' }
ssh_authorized_key { 'n': user => ann, type => ed25519, key => 'AAAA', options => ['no-pty', 'from="a,b"'] }
sshkey { 'n': type => rsa, key => 'AAAA' }
yumrepo { 'n': baseurl => 'https://example.com/$releasever', enabled => 1 }
zfs { ['n/a', 'n/a/b']: }
zone { 'n': path => '/n/zone', dataset => 'n/a' }
zpool { 'n': mirror => 'a b' }
