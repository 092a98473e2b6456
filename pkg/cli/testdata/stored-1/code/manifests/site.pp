file { '/etc/motd':
  content => "${trusted['certname']} in ${facts['room']} is a ${tier} ${trusted['extensions']['pp_role']} é\n",
  notify  => Service['motd'],
}
service { 'motd': ensure => running }
notify { 'values':
  message => [1, -2, 2.5, true, undef, { 'a' => [] }, Binary('AAEC/w=='), Deferred('upcase', ['x']), /^a+$/, Sensitive('inner'), lookup('motto'), site_secret()],
}
notify { 'command': message => generate('/bin/echo', 'recorded') }
user { 'app': password => Sensitive('hunter2') }
@@notify { "from ${trusted['certname']}": tag => 'shared' }
Notify <<| tag == 'shared' |>>
if $facts['room'] == 'cellar' { fail('no service in the cellar') }
