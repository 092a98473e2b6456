# With the ten of examples/rules.yaml, these are the benchmark's twenty rules.
rules:
  - name: every node has the base profile
    query: nodes { !resources { type = "Class" and title = "Profile::Base" } }
  - name: every node that has nginx runs it
    query: nodes { resources { type = "Package" and title = "nginx" } and !resources { type = "Service" and title = "nginx" } }
  - name: someone runs a database
    query: resources { type = "Class" and title ~ '^(Postgresql|Mysql)::Server$' }
    expect: some
  - name: no telnet
    query: resources { type = "Package" and title in ["telnetd", "telnet-server", "rsh-server"] and parameters.ensure != "absent" }
  - name: what runs starts at boot
    level: warning
    query: resources { type = "Service" and parameters.ensure = "running" and parameters.enable = false }
  - name: root cannot log in by password
    query: resources { type = "File" and title ~ 'sshd_config' and parameters.content ~ '(?n)^PermitRootLogin yes' }
  - name: no yum repositories on Debian
    query: inventory { facts.os.family = "Debian" and resources { type = "File" and title ~ '^/etc/yum.repos.d/' } }
  - name: nothing is tagged as an experiment
    query: resources { tag = "experiment" }
  - name: nothing is left in noop
    query: resources { parameters.noop = true }
  - name: no package is both kept and removed across the fleet
    level: warning
    query: |
      resources[title] {
        type = "Package" and parameters.ensure = "absent" and
        title in resources[title] { type = "Package" and parameters.ensure in ["present", "installed"] }
        group by title
      }
