node /^web\d+\.example\.com$/ {
  include role::web
}

node 'db1.example.com' {
  include role::db
}
