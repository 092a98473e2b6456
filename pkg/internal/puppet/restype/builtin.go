package restype

import (
	"maps"
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/regex"
)

// Builtin returns the type of that name that is part of Puppet, or nil.
func Builtin(name string, release settings.Release) *Type {
	if name == "package" && release.Since(8, 26, 0) {
		return packageWithEnvironment
	}
	return builtin[name]
}

var packageWithEnvironment = func() *Type {
	t := *builtin["package"]
	t.Attributes = slices.Sorted(slices.Values(append(slices.Clone(t.Attributes), "environment")))
	return &t
}()

func byName(types ...*Type) map[string]*Type {
	table := make(map[string]*Type, len(types))
	for _, t := range types {
		table[t.Name] = t
	}
	return table
}

func title(source string, flags regex.Flags, attributes ...string) TitlePattern {
	return TitlePattern{regex.MustCompile(source, flags), attributes}
}

var builtin = byName(
	&Type{
		Name: "component", Namevars: []string{"name"},
		Attributes: strings.Fields(`name`),
	},
	&Type{
		Name: "exec", Namevars: []string{"command"}, NotIsomorphic: true,
		Attributes: strings.Fields(`command creates cwd environment group logoutput onlyif path provider refresh refreshonly
			returns timeout tries try_sleep umask unless user`),
	},
	&Type{
		Name: "file", Namevars: []string{"path"},
		Attributes: strings.Fields(`backup checksum checksum_value content ctime ensure force group ignore links max_files
			mode mtime owner path provider purge recurse recurselimit replace
			selinux_ignore_defaults selrange selrole seltype seluser show_diff source
			source_permissions sourceselect staging_location target type validate_cmd
			validate_replacement`),
		TitlePatterns: []TitlePattern{title(`^(\/|.+:\/|.*[^\/])\/*\Z`, regex.Multiline, "path")},
	},
	&Type{
		Name: "filebucket", Namevars: []string{"name"},
		Attributes: strings.Fields(`name path port server`),
	},
	&Type{
		Name: "group", Namevars: []string{"name"},
		Attributes: strings.Fields(`allowdupe attribute_membership attributes auth_membership ensure forcelocal gid
			ia_load_module members name provider system`),
	},
	&Type{
		Name: "notify", Namevars: []string{"name"},
		Attributes: strings.Fields(`message name withpath`),
	},
	&Type{
		Name: "package", Namevars: []string{"name", "provider", "command"},
		Attributes: strings.Fields(`adminfile allow_virtual allowcdrom category command configfiles description enable_only
			ensure flavor install_only install_options instance mark name package_settings platform
			provider reinstall_on_refresh responsefile root source status uninstall_options vendor`),
		TitlePatterns: []TitlePattern{title(`(.*)`, regex.Multiline, "name")},
	},
	&Type{
		Name: "resources", Namevars: []string{"name"},
		Attributes: strings.Fields(`name purge unless_system_user unless_uid`),
	},
	&Type{
		Name: "schedule", Namevars: []string{"name"},
		Attributes: strings.Fields(`name period periodmatch range repeat weekday`),
	},
	&Type{
		Name: "service", Namevars: []string{"name"},
		Attributes: strings.Fields(`binary control enable ensure flags hasrestart hasstatus logonaccount logonpassword
			manifest name path pattern provider restart start status stop timeout`),
	},
	&Type{
		Name: "stage", Namevars: []string{"name"},
		Attributes: strings.Fields(`name`),
	},
	&Type{
		Name: "tidy", Namevars: []string{"path"}, NotIsomorphic: true,
		Attributes: strings.Fields(`age backup matches max_files path recurse rmdirs size type`),
	},
	&Type{
		Name: "user", Namevars: []string{"name"},
		Attributes: strings.Fields(`allowdupe attribute_membership attributes auth_membership auths comment ensure expiry
			forcelocal gid groups home ia_load_module iterations key_membership keys loginclass
			managehome membership name password password_max_age password_min_age password_warn_days
			profile_membership profiles project provider purge_ssh_keys role_membership roles salt
			shell system uid`),
	},
	&Type{
		Name: "whit", Namevars: []string{"name"},
		Attributes: strings.Fields(`name`),
	},
)

// Names lists the types of Puppet itself, and those that its packages add.
func Names() (own, added []string) {
	return slices.Sorted(maps.Keys(builtin)), slices.Sorted(maps.Keys(bundled))
}
