version: 5
hierarchy:
  - name: Operating system
    path: "%{facts.os.family}.yaml"
