datacenter: fra
kernel: Linux
memory:
  system:
    total_bytes: 17179869184
networking:
  domain: fra.example.com
  fqdn: web04.fra.example.com
  hostname: web04
  ip: 198.51.100.14
os:
  family: RedHat
  name: Rocky
  release:
    full: '9.4'
    major: '9'
processors:
  count: 8
