package restype

import "strings"

// Bundled returns the type of that name from the modules that Puppet's agent
// packages carry, or nil.
func Bundled(name string, _ int) *Type { return bundled[name] }

var bundled = byName(
	&Type{
		Name: "augeas", Namevars: []string{"name"},
		Attributes: strings.Fields(`changes context force incl lens load_path name onlyif provider returns root show_diff
			type_check`),
	},
	&Type{
		Name: "cron", Namevars: []string{"name"},
		Attributes: strings.Fields(`command ensure environment hour minute month monthday name provider special target user
			weekday`),
	},
	&Type{
		Name: "host", Namevars: []string{"name"},
		Attributes: strings.Fields(`comment ensure host_aliases ip name provider target`),
	},
	&Type{
		Name: "mount", Namevars: []string{"name"},
		Attributes: strings.Fields(`atboot blockdevice device dump ensure fstype name options pass provider remounts target`),
	},
	&Type{
		Name: "scheduled_task", Namevars: []string{"name"},
		Attributes: strings.Fields(`arguments command compatibility description enabled ensure name password provider
			trigger user working_dir`),
	},
	&Type{
		Name: "selboolean", Namevars: []string{"name"},
		Attributes: strings.Fields(`name persistent provider value`),
	},
	&Type{
		Name: "selmodule", Namevars: []string{"name"},
		Attributes: strings.Fields(`ensure name provider selmoduledir selmodulepath syncversion`),
	},
	&Type{
		Name: "ssh_authorized_key", Namevars: []string{"name"},
		Attributes: strings.Fields(`drop_privileges ensure key name options provider target type user`),
	},
	&Type{
		Name: "sshkey", Namevars: []string{"type", "name"},
		Attributes:    strings.Fields(`ensure host_aliases key name provider target type`),
		TitlePatterns: []TitlePattern{title(`^(.*?)@(.*)$`, 0, "name", "type"), title(`^([^@]+)$`, 0, "name")},
	},
	&Type{
		Name: "yumrepo", Namevars: []string{"name"},
		Attributes: strings.Fields(`assumeyes bandwidth baseurl cost deltarpm_metadata_percentage deltarpm_percentage descr
			enabled enablegroups ensure exclude failovermethod gpgcakey gpgcheck gpgkey http_caching
			include includepkgs keepalive metadata_expire metalink minrate mirrorlist
			mirrorlist_expire module_hotfixes name password payload_gpgcheck priority protect
			provider proxy proxy_password proxy_username repo_gpgcheck retries s3_enabled
			skip_if_unavailable sslcacert sslclientcert sslclientkey sslverify target throttle
			timeout username`),
	},
	&Type{
		Name: "zfs", Namevars: []string{"name"},
		Attributes: strings.Fields(`aclinherit aclmode acltype atime canmount checksum compression copies dedup
			defaultuserquota devices ensure exec logbias mountpoint name nbmand overlay primarycache
			provider quota readonly recordsize refquota refreservation relatime reservation
			secondarycache setuid shareiscsi sharenfs sharesmb snapdir sync version volsize vscan
			xattr zoned`),
	},
	&Type{
		Name: "zone", Namevars: []string{"name"},
		Attributes: strings.Fields(`autoboot clone create_args dataset ensure id inherit install_args ip iptype name path
			pool provider realhostname shares sysidcfg`),
	},
	&Type{
		Name: "zpool", Namevars: []string{"pool"},
		Attributes: strings.Fields(`ashift autoexpand cache disk ensure failmode log mirror pool provider raid_parity raidz
			spare`),
	},
)
