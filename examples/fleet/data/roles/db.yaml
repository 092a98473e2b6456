profile::database::password: only-an-example
profile::base::admins:
  edgar:
    uid: 2003
