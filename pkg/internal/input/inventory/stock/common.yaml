# What Facter and stdlib say of any small virtual machine. Addresses are those reserved for documentation.
aio_agent_version: "{{.Puppet}}"
clientversion: "{{.Puppet}}"
puppetversion: "{{.Puppet}}"
facterversion: "4.10.0"
is_virtual: true
virtual: kvm
timezone: UTC
kernelrelease: "{{.Kernel}}"
kernelversion: "{{.KernelVersion}}"
kernelmajversion: "{{.KernelMajor}}"
{{- if ne .Family "Darwin"}}
hypervisors: {kvm: {}}
fips_enabled: false
dmi:
  manufacturer: QEMU
  bios: {vendor: SeaBIOS, version: "1.16.0", release_date: "04/01/2014"}
  chassis: {type: Other}
  product: {name: Standard PC, serial_number: "0000000001", uuid: 00000000-0000-4000-8000-000000000001}
{{- end}}
memory:
  system: {available: 6.00 GiB, available_bytes: 6442450944, capacity: "25.00%", total: 8.00 GiB, total_bytes: 8589934592, used: 2.00 GiB, used_bytes: 2147483648}
  swap: {available: 1.00 GiB, available_bytes: 1073741824, capacity: "0.00%", total: 1.00 GiB, total_bytes: 1073741824, used: 0 bytes, used_bytes: 0}
processors: {cores: 2, count: 2, isa: {{if eq .Family "Darwin"}}i386{{else}}x86_64{{end}}, models: [Virtual CPU, Virtual CPU], physicalcount: 1, speed: 2.00 GHz, threads: 1}
system_uptime: {days: 1, hours: 24, seconds: 86400, uptime: 1 day}
networking:
  primary: {{.Interface}}
  <<: &primary
    ip: 192.0.2.10
    ip6: "2001:db8::10"
    mac: "00:00:5e:00:53:10"
    mtu: 1500
    netmask: 255.255.255.0
    netmask6: "ffff:ffff:ffff:ffff::"
    network: 192.0.2.0
    network6: "2001:db8::"
    scope6: global
  interfaces:
    {{.Interface}}:
      <<: *primary
      bindings: [{address: 192.0.2.10, netmask: 255.255.255.0, network: 192.0.2.0}]
      bindings6: [{address: "2001:db8::10", netmask: "ffff:ffff:ffff:ffff::", network: "2001:db8::", scope6: global}]
{{- if ne .Family "windows"}}
    {{.Loopback}}:
      ip: 127.0.0.1
      ip6: "::1"
      mtu: 65536
      netmask: 255.0.0.0
      network: 127.0.0.0
      bindings: [{address: 127.0.0.1, netmask: 255.0.0.0, network: 127.0.0.0}]
      bindings6: [{address: "::1", netmask: "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff", network: "::1", scope6: host}]
{{- end}}

# From stdlib.
is_pe: false
puppet_server: puppet

# The legacy names.
architecture: {{.Architecture}}
hardwareisa: {{if eq .Family "Darwin"}}i386{{else}}x86_64{{end}}
hardwaremodel: {{.Hardware}}
operatingsystem: {{.Name}}
operatingsystemmajrelease: "{{.Major}}"
operatingsystemrelease: "{{.Full}}"
osfamily: {{.Family}}
ipaddress: 192.0.2.10
ipaddress6: "2001:db8::10"
ipaddress_{{.Interface}}: 192.0.2.10
ipaddress6_{{.Interface}}: "2001:db8::10"
macaddress: "00:00:5e:00:53:10"
macaddress_{{.Interface}}: "00:00:5e:00:53:10"
mtu_{{.Interface}}: 1500
netmask: 255.255.255.0
netmask_{{.Interface}}: 255.255.255.0
network: 192.0.2.0
network_{{.Interface}}: 192.0.2.0
{{- if ne .Family "Darwin"}}
manufacturer: QEMU
productname: Standard PC
serialnumber: "0000000001"
uuid: 00000000-0000-4000-8000-000000000001
{{- end}}
memoryfree: 6.00 GiB
memoryfree_mb: 6144.0
memorysize: 8.00 GiB
memorysize_mb: 8192.0
physicalprocessorcount: 1
processorcount: 2
processor0: Virtual CPU
processor1: Virtual CPU
rubyversion: "{{.Ruby}}"
uptime: 1 day
uptime_days: 1
uptime_hours: 24
uptime_seconds: 86400
