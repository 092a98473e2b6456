# Spreads requests over its data centre's web servers.
class role::lb {
  include profile::base, profile::balancer
}
