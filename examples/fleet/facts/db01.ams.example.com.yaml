datacenter: ams
kernel: Linux
memory:
  system:
    total_bytes: 68719476736
networking:
  domain: ams.example.com
  fqdn: db01.ams.example.com
  hostname: db01
  ip: 192.0.2.21
os:
  family: Debian
  name: Debian
  release:
    full: '12.5'
    major: '12'
processors:
  count: 16
