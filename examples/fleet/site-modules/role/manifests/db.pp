# Runs the database, or a replica of it.
class role::db {
  include profile::base, profile::database
}
