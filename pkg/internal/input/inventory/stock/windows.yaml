kernel: windows
os:
  name: windows
  family: windows
  architecture: {{.Architecture}}
  hardware: {{.Hardware}}
  release: {full: "{{.Full}}", major: "{{.Major}}"}
  windows:
{{- with .Product}}
    display_version: &update "{{.}}"
    edition_id: &edition Enterprise
    installation_type: &installation Client
    release_id: *update
{{- else}}
    edition_id: &edition ServerStandard
    installation_type: &installation Server
{{- end}}
    product_name: "{{.Description}}"
    system32: 'C:\Windows\system32'
path: 'C:\Program Files\Puppet Labs\Puppet\bin;C:\Windows\system32;C:\Windows;C:\Windows\System32\WindowsPowerShell\v1.0'
identity: {privileged: true, user: 'NT AUTHORITY\SYSTEM'}
ruby: {platform: x64-mingw32, sitedir: "C:/Program Files/Puppet Labs/Puppet/puppet/lib/ruby/site_ruby/{{.RubyLine}}", version: "{{.Ruby}}"}
env_windows_installdir: 'C:\Program Files\Puppet Labs\Puppet'

# From stdlib.
package_provider: windows
service_provider: windows
puppet_vardir: C:/ProgramData/PuppetLabs/puppet/cache
puppet_environmentpath: C:/ProgramData/PuppetLabs/code/environments

# The legacy names.
id: 'NT AUTHORITY\SYSTEM'
interfaces: Ethernet
rubyplatform: x64-mingw32
system32: 'C:\Windows\system32'
{{- if .Product}}
windows_display_version: *update
windows_release_id: *update
{{- end}}
windows_edition_id: *edition
windows_installation_type: *installation
windows_product_name: "{{.Description}}"
