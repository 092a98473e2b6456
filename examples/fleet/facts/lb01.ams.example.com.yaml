datacenter: ams
kernel: Linux
memory:
  system:
    total_bytes: 4294967296
networking:
  domain: ams.example.com
  fqdn: lb01.ams.example.com
  hostname: lb01
  ip: 192.0.2.2
os:
  family: Debian
  name: Debian
  release:
    full: '12.5'
    major: '12'
processors:
  count: 2
