class role::db {
  include profile::base, profile::db
}
