version: 5
defaults:
  data_hash: yaml_data
hierarchy:
  - name: Site
    datadir: /srv/puppet/hieradata
    path: common.yaml
