- run: [/bin/echo, recorded]
  dir: /bin
  env: [LANG=C, LC_ALL=C]
  stdout: |
    recorded
- exports: Notify
  error: there is no PuppetDB to ask
