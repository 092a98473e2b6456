class role::web {
  include profile::base, profile::web
}
