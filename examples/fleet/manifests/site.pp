# A node's role is the start of its name: web01 is a web server.
$role = $trusted['hostname'].regsubst(/\d+$/, '')

File {
  owner => 'root',
  group => 'root',
  mode  => '0644',
}

node default {
  include "role::${role}"
}
