# What Linux and macOS share.
augeas: {version: "1.14.1"}
load_averages: {1m: 0.1, 5m: 0.1, 15m: 0.1}
ssh:
  ed25519: {type: ssh-ed25519, key: &ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIStandIn, fingerprints: {sha1: SSHFP 4 1 00, sha256: SSHFP 4 2 00}}
  ecdsa: {type: ecdsa-sha2-nistp256, key: &ecdsa AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAStandIn0, fingerprints: {sha1: SSHFP 3 1 00, sha256: SSHFP 3 2 00}}
  rsa: {type: ssh-rsa, key: &rsa AAAAB3NzaC1yc2EAAAADAQABAStandIn, fingerprints: {sha1: SSHFP 1 1 00, sha256: SSHFP 1 2 00}}

# From stdlib.
puppet_vardir: /opt/puppetlabs/puppet/cache
puppet_environmentpath: /etc/puppetlabs/code/environments

# The legacy names.
augeasversion: "1.14.1"
id: root
rubysitedir: /opt/puppetlabs/puppet/lib/ruby/site_ruby/{{.RubyLine}}
sshecdsakey: *ecdsa
sshed25519key: *ed25519
sshrsakey: *rsa
swapsize: 1.00 GiB
swapsize_mb: 1024.0
