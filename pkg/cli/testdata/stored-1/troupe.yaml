code: code
facts: facts
puppet: 7
exports: fleet
replay: recording.yaml
server-fact:
  servername: puppet.example.com
set:
  strict: 'off'
stand-in-data:
  motto: [be, exact]
stub:
  site_secret: made up
ignore:
  - {type: Notify, title: ignored}
