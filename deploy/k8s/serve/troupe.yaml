puppet: 8
# upstream: https://puppet.example.com:8140
# puppetdb: https://puppetdb.example.com:8081
# node: [canary.example.com]
