datacenter: fra
kernel: Linux
memory:
  system:
    total_bytes: 17179869184
networking:
  domain: fra.example.com
  fqdn: web03.fra.example.com
  hostname: web03
  ip: 198.51.100.13
os:
  family: Debian
  name: Ubuntu
  release:
    full: '24.04'
    major: '24.04'
processors:
  count: 8
