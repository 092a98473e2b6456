profile::web::port: "%{alias('site::web_port')}"
profile::web::sites:
  shop:
    server_names: [shop.example.com, "shop.%{facts.datacenter}.example.com"]
  docs:
    server_names: [docs.example.com]
    cache_days: 7
