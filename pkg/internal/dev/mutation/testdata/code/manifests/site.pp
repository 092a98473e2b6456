# Some of the fleet's classes, since Puppet needs over a second for a whole role.
$role = sitelib::role($trusted['certname'])
File { backup => false }
Exec { path => ['/usr/bin', '/bin'] }

include accounts
include logging
include profile::health
include profile::time
include edge
