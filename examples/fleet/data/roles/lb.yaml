profile::balancer::port: "%{alias('site::web_port')}"
