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
ruby: {platform: x86_64-linux, sitedir: /opt/puppetlabs/puppet/lib/ruby/site_ruby/{{.RubyLine}}, version: "{{.Ruby}}"}
filesystems: ext4,xfs
disks:
  sda: {model: Virtual disk, size: 40.00 GiB, size_bytes: 42949672960, type: ssd, vendor: QEMU}
partitions:
  /dev/sda1: {filesystem: ext4, mount: /, size: 40.00 GiB, size_bytes: 42949672960}
mountpoints:
  /: {available: 30.00 GiB, available_bytes: 32212254720, capacity: "25.00%", device: /dev/sda1, filesystem: ext4, options: [rw, relatime], size: 40.00 GiB, size_bytes: 42949672960, used: 10.00 GiB, used_bytes: 10737418240}

# From stdlib.
root_home: /root
service_provider: systemd

# The legacy names.
blockdevices: sda
gid: root
interfaces: eth0,lo
ipaddress_lo: 127.0.0.1
rubyplatform: x86_64-linux
