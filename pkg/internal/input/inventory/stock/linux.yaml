kernel: Linux
os:
  name: {{.Name}}
  family: {{.Family}}
  architecture: {{.Architecture}}
  hardware: {{.Hardware}}
  release: &release {full: "{{.Full}}", major: "{{.Major}}"{{with .Minor}}, minor: "{{.}}"{{end}}}
  distro: {id: {{.ID}}, codename: "{{.Codename}}", description: "{{.Description}}", release: *release}
{{- if eq .Family "RedHat"}}
  selinux: {enabled: true, enforced: true, config_mode: enforcing, config_policy: targeted, current_mode: enforcing, policy_version: "33"}
selinux: true
selinux_enforced: true
selinux_config_mode: enforcing
selinux_config_policy: targeted
selinux_current_mode: enforcing
package_provider: dnf
{{- else}}
  selinux: {enabled: false}
selinux: false
package_provider: apt
lsbdistcodename: {{.Codename}}
lsbdistdescription: "{{.Description}}"
lsbdistid: {{.ID}}
lsbdistrelease: "{{.Full}}"
lsbmajdistrelease: "{{.Major}}"
{{- end}}
path: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/puppetlabs/bin
identity: {gid: 0, group: root, privileged: true, uid: 0, user: root}
augeas: {version: "1.14.1"}
ruby: {platform: x86_64-linux, sitedir: /opt/puppetlabs/puppet/lib/ruby/site_ruby/{{.RubyLine}}, version: "{{.Ruby}}"}
load_averages: {1m: 0.1, 5m: 0.1, 15m: 0.1}
filesystems: ext4,xfs
disks:
  sda: {model: Virtual disk, size: 40.00 GiB, size_bytes: 42949672960, type: ssd, vendor: QEMU}
partitions:
  /dev/sda1: {filesystem: ext4, mount: /, size: 40.00 GiB, size_bytes: 42949672960}
mountpoints:
  /: {available: 30.00 GiB, available_bytes: 32212254720, capacity: "25.00%", device: /dev/sda1, filesystem: ext4, options: [rw, relatime], size: 40.00 GiB, size_bytes: 42949672960, used: 10.00 GiB, used_bytes: 10737418240}
ssh:
  ed25519: {type: ssh-ed25519, key: &ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIStandIn, fingerprints: {sha1: SSHFP 4 1 00, sha256: SSHFP 4 2 00}}
  ecdsa: {type: ecdsa-sha2-nistp256, key: &ecdsa AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAStandIn0, fingerprints: {sha1: SSHFP 3 1 00, sha256: SSHFP 3 2 00}}
  rsa: {type: ssh-rsa, key: &rsa AAAAB3NzaC1yc2EAAAADAQABAStandIn, fingerprints: {sha1: SSHFP 1 1 00, sha256: SSHFP 1 2 00}}

# From stdlib.
root_home: /root
service_provider: systemd
puppet_vardir: /opt/puppetlabs/puppet/cache
puppet_environmentpath: /etc/puppetlabs/code/environments

# The legacy names.
augeasversion: "1.14.1"
blockdevices: sda
gid: root
id: root
interfaces: eth0,lo
ipaddress_lo: 127.0.0.1
rubyplatform: x86_64-linux
rubysitedir: /opt/puppetlabs/puppet/lib/ruby/site_ruby/{{.RubyLine}}
sshecdsakey: *ecdsa
sshed25519key: *ed25519
sshrsakey: *rsa
swapsize: 1.00 GiB
swapsize_mb: 1024.0
