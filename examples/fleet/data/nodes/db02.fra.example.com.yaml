profile::database::primary: db01.ams.example.com
