datacenter: ams
kernel: Linux
memory:
  system:
    total_bytes: 8589934592
networking:
  domain: ams.example.com
  fqdn: web01.ams.example.com
  hostname: web01
  ip: 192.0.2.11
os:
  family: Debian
  name: Debian
  release:
    full: '12.5'
    major: '12'
processors:
  count: 4
