# With this file, `dispatcher compile` needs no flags in this folder.
facts: facts
puppet: 8
server-fact:
  servername: puppet.example.com
