datacenter: fra
kernel: Linux
memory:
  system:
    total_bytes: 32212254720
networking:
  domain: fra.example.com
  fqdn: db02.fra.example.com
  hostname: db02
  ip: 198.51.100.21
os:
  family: Debian
  name: Debian
  release:
    full: '12.5'
    major: '12'
processors:
  count: 8
