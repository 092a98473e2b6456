chrony::servers: [ntp1.fra.example.com, ntp2.fra.example.com]
profile::balancer::backends:
  web03.fra.example.com: 198.51.100.13
  web04.fra.example.com: 198.51.100.14
  web05.fra.example.com: 198.51.100.15
