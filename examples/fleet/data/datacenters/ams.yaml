chrony::servers: [ntp1.ams.example.com, ntp2.ams.example.com]
profile::balancer::backends:
  web01.ams.example.com: 192.0.2.11
  web02.ams.example.com: 192.0.2.12
