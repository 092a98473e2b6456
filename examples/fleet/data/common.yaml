lookup_options:
  profile::base::admins:
    merge: deep
  profile::database::password:
    convert_to: Sensitive

profile::base::packages: [curl, rsync, tmux]
profile::base::admins:
  ada:
    uid: 2001
  grace:
    uid: 2002
    shell: /bin/zsh

site::web_port: 8080
