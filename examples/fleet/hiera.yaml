version: 5
defaults:
  datadir: data
  data_hash: yaml_data
hierarchy:
  - name: Nodes
    path: "nodes/%{trusted.certname}.yaml"
  - name: Roles
    path: "roles/%{::role}.yaml"
  - name: Data centres
    path: "datacenters/%{facts.datacenter}.yaml"
  - name: Everything else
    path: common.yaml
