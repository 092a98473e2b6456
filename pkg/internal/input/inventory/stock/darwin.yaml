kernel: Darwin
os:
  name: Darwin
  family: Darwin
  architecture: {{.Architecture}}
  hardware: {{.Hardware}}
  release: {full: "{{.Full}}", major: "{{.Major}}", minor: "{{.Minor}}"}
  macosx:
    build: {{.Build}}
    product: macOS
    version: {full: "{{.Product}}", major: &major "{{index .ProductParts 0}}", minor: &minor "{{index .ProductParts 1}}", patch: &patch "{{index .ProductParts 2}}"}
path: /usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin:/opt/puppetlabs/bin
identity: {gid: 0, group: wheel, privileged: true, uid: 0, user: root}
ruby: {platform: x86_64-darwin{{.Major}}, sitedir: /opt/puppetlabs/puppet/lib/ruby/site_ruby/{{.RubyLine}}, version: "{{.Ruby}}"}
dmi: {product: {name: &model "Macmini8,1"}}
filesystems: apfs,autofs,devfs
mountpoints:
  /: {available: 30.00 GiB, available_bytes: 32212254720, capacity: "25.00%", device: /dev/disk1s1, filesystem: apfs, options: [readonly, local, root, journaled], size: 40.00 GiB, size_bytes: 42949672960, used: 10.00 GiB, used_bytes: 10737418240}
system_profiler:
  boot_mode: Normal
  boot_volume: Macintosh HD
  computer_name: Mac mini
  cores: "2"
  hardware_uuid: 00000000-0000-4000-8000-000000000001
  kernel_version: Darwin {{.Kernel}}
  memory: 8 GB
  model_identifier: *model
  model_name: Mac mini
  processor_name: Virtual CPU
  processor_speed: 2 GHz
  processors: "1"
  secure_virtual_memory: Enabled
  serial_number: "0000000001"
  system_version: macOS {{.Product}} ({{.Build}})
  uptime: 1 day
  username: System Administrator (root)

# From stdlib.
root_home: /var/root
package_provider: pkgdmg
service_provider: launchd

# The legacy names.
gid: wheel
interfaces: en0,lo0
ipaddress_lo0: 127.0.0.1
macosx_buildversion: {{.Build}}
macosx_productname: macOS
macosx_productversion: "{{.Product}}"
macosx_productversion_major: *major
macosx_productversion_minor: *minor
macosx_productversion_patch: *patch
productname: *model
rubyplatform: x86_64-darwin{{.Major}}
sp_machine_model: *model
sp_serial_number: "0000000001"
