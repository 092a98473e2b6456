datacenter: fra
kernel: Linux
memory:
  system:
    total_bytes: 4294967296
networking:
  domain: fra.example.com
  fqdn: lb02.fra.example.com
  hostname: lb02
  ip: 198.51.100.2
os:
  family: RedHat
  name: Rocky
  release:
    full: '9.4'
    major: '9'
processors:
  count: 2
