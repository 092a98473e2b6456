# Ten rules that fit most sites. Copy them into your troupe.yaml, or try them as they are:
#
#   dispatcher check --config rules.yaml --code control-repo --facts nodes
#
# docs/query.md describes the keys and the language.
rules:
  - name: no world-writable files
    # A mode such as 1777 is left out, as the sticky bit makes it safe for a folder.
    query: |
      resources[parameters.mode] { type = "File" and parameters.mode ~ '^[0246]?[0-7]{2}[2367]$|[oa][ug]*[+=][rxX]*w' }

  - name: no setuid files
    query: |
      resources[parameters.mode] { type = "File" and parameters.mode ~ '^[4-7][0-7]{3}$|u[+=][rwx]*s' }

  - name: private keys are not for all to read
    query: |
      resources[parameters.mode] {
        type = "File" and parameters.mode ~ '^[0-7]{2,3}[4-7]$' and
        title ~ '(\.key|_key|/id_(rsa|ecdsa|ed25519))$' and title !~ '/(apt|rpm-gpg|keyrings)/'
      }

  - name: only root has uid 0
    query: resources { type = "User" and title != "root" and parameters.uid in [0, "0"] }

  - name: sudo asks for a password
    level: warning
    query: |
      resources { type = "File" and title ~ '^/etc/sudoers' and parameters.content ~ '(?n)^[^#]*NOPASSWD:\s*ALL' }

  - name: no download is piped into a shell
    query: |
      resources {
        type = "Exec" and (parameters.command ~ '(curl|wget) .*\|\s*(sudo )?(ba)?sh' or title ~ '(curl|wget) .*\|\s*(sudo )?(ba)?sh')
      }

  - name: no file comes over plain HTTP
    query: resources[parameters.source] { type in ["File", "Package"] and parameters.source ~ '^(http|ftp)://' }

  - name: every exec has a guard
    level: warning
    # "is null" does not hold for a parameter that is missing, so this takes those that have one away.
    query: |
      resources {
        type = "Exec" and !([certname, title] in resources[certname, title] {
          type = "Exec" and (parameters.refreshonly in [true, "true"] or parameters.creates is not null or
            parameters.onlyif is not null or parameters.unless is not null)
        })
      }

  - name: no package follows the latest version
    level: warning
    query: resources { type = "Package" and parameters.ensure = "latest" }
    except:
      - Package[ca-certificates]
      - Package[tzdata]

  - name: every node has a role
    query: nodes { !resources { type = "Class" and title ~ '^Roles?(::|$)' } }
