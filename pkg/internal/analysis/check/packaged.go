package check

import (
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/analysis/packed"
)

// The types that the agent's packages carry are in no folder of the code. So these are their rules,
// as far as they hold in all releases and on all systems. A copy on the module path runs instead.

func init() { maps.Copy(rules, packagedRules) }

var (
	presence = oneOf("present", "absent")
	anyText  = text(func(string) bool { return true }, "be a string")
	unspaced = text(func(word string) bool { return !hasSpace(word) }, "be a string with no white space")
	oneWord  = text(func(word string) bool { return word != "" && !hasSpace(word) }, "be one word")

	hostKeyTypes = strings.Fields(`ssh-ed25519 ssh-rsa ssh-dss ecdsa-sha2-nistp256 ecdsa-sha2-nistp384 ecdsa-sha2-nistp521
		sk-ecdsa-sha2-nistp256@openssh.com sk-ssh-ed25519@openssh.com ed25519 rsa dsa ecdsa-sk ed25519-sk`)
	userKeyType = rule{wants: "be a type of key, such as ssh-ed25519 or ssh-rsa", allows: func(v packed.Value) bool {
		plain, certified := strings.CutSuffix(v.Text(), "-cert-v01@openssh.com")
		return slices.Contains(hostKeyTypes, v.Text()) || certified && slices.Contains(hostKeyTypes[:6], plain)
	}}

	yumFlag   = orAbsent(`^(true|false|yes|no|0|1)$`, "be true, false, yes, no, 1 or 0")
	yumNumber = orAbsent(`^[0-9]+$`, "be a whole number")
	yumURL    = text(isYumURL, "be a file, http, https or ftp URL").hidden()
	yumURLs   = text(func(all string) bool {
		return all == "absent" || !slices.ContainsFunc(strings.Fields(all), func(url string) bool { return !isYumURL(url) })
	}, "be file, http, https or ftp URLs").hidden()
)

var packagedRules = map[string]map[string]rule{
	"Augeas": {"type_check": boolean, "show_diff": yesOrNo},
	"Cron": {
		"ensure": presence, "command": anyText.hidden(),
		"minute": cronField(0, 59, ""), "hour": cronField(0, 23, ""), "monthday": cronField(1, 31, ""),
		"weekday":     cronField(0, 7, "sunday monday tuesday wednesday thursday friday saturday"),
		"month":       cronField(1, 12, "january february march april may june july august september october november december"),
		"special":     oneOf("reboot", "yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly", "absent"),
		"environment": orAbsent(`^\s*\w+\s*=`, "have the form NAME=VALUE").hidden(),
	},
	"Host": {
		"ensure": presence, "ip": text(isAddress, "be an IPv4 or IPv6 address"), "host_aliases": oneWord,
		"name":    text(isHostName, "be a host's name"),
		"comment": text(func(comment string) bool { return !strings.ContainsAny(comment, "\r\n") }, "be one line"),
	},
	"Mount": {
		"ensure": oneOf("mounted", "unmounted", "present", "defined", "absent"), "fstype": oneWord, "options": oneWord.hidden(),
		"atboot": anyCase, "dump": matching(`[012]`, "be 0, 1 or 2"), "remounts": boolean,
		"blockdevice": {allows: func(v packed.Value) bool { return !hasSpace(v.Text()) }, wants: "have no white space"},
	},
	"Scheduled_task": {
		"ensure": presence, "enabled": boolean, "command": absolute.hidden(), "working_dir": absolute,
	},
	"Selboolean": {"value": oneOf("on", "off", "true", "false"), "persistent": boolean},
	"Selmodule":  {"ensure": presence, "syncversion": boolean},
	"Ssh_authorized_key": {
		"ensure": presence, "type": userKeyType, "key": unspaced.hidden(), "drop_privileges": yesOrNo,
		"options": text(regexp.MustCompile(`(?m)^[-\w]+(=".*")?$`).MatchString, `be one option, as no-pty or from="host", or an array of them`).hidden(),
	},
	"Sshkey": {
		"ensure": presence, "type": {allows: oneOf(hostKeyTypes...).allows, wants: userKeyType.wants},
		"name": text(isOneHost, "be one host's name"), "host_aliases": text(isOneHost, "be one name, or an array of them"),
	},
	"Yumrepo": {
		"ensure": presence, "baseurl": yumURLs, "gpgkey": yumURLs, "mirrorlist": yumURL, "metalink": yumURL, "include": yumURL, "gpgcakey": yumURL,
		"proxy":   text(func(url string) bool { return url == "" || url == "_none_" || isYumURL(url) }, "be _none_, or a file, http, https or ftp URL").hidden(),
		"enabled": yumFlag, "gpgcheck": yumFlag, "payload_gpgcheck": yumFlag, "repo_gpgcheck": yumFlag, "enablegroups": yumFlag,
		"module_hotfixes": yumFlag, "keepalive": yumFlag, "protect": yumFlag, "s3_enabled": yumFlag, "sslverify": yumFlag,
		"skip_if_unavailable": yumFlag, "assumeyes": yumFlag,
		"mirrorlist_expire": yumNumber, "retries": yumNumber, "timeout": yumNumber, "minrate": yumNumber, "cost": yumNumber,
		"deltarpm_percentage": yumNumber, "deltarpm_metadata_percentage": yumNumber,
		"priority":        orAbsent(`^-?[0-9]+$`, "be a whole number"),
		"failovermethod":  orAbsent(`^roundrobin|priority$`, "be roundrobin or priority"),
		"http_caching":    oneOf("all", "packages", "none", "absent"),
		"metadata_expire": orAbsent(`^(never|[0-9]+[dhm]?)$`, "be never, or a whole number with a unit of d, h or m or none"),
		"throttle":        orAbsent(`^[0-9]+[kMG%]?$`, "be a whole number with a unit of k, M, G or % or none"),
		"bandwidth":       orAbsent(`^[0-9]+[kMG]?$`, "be a whole number with a unit of k, M or G or none"),
	},
	"Zfs": {"ensure": presence},
	"Zone": {
		"ensure": oneOf("running", "installed", "configured", "absent"), "iptype": oneOf("shared", "exclusive"), "autoboot": boolean,
		"path": matching(`^/`, absolute.wants), "inherit": matching(`^/`, absolute.wants),
		"dataset": text(func(name string) bool { return !strings.HasPrefix(name, "/") }, "be the name of a ZFS file system"),
	},
	"Zpool": {"ensure": presence, "mirror": diskSet, "raidz": diskSet},
}

var diskSet = text(func(disks string) bool { return !strings.Contains(disks, ",") }, "part its disks with spaces")

func orAbsent(pattern, wants string) rule { return matching(pattern+`|\Aabsent\z`, wants) }

func hasSpace(text string) bool { return strings.ContainsAny(text, " \t\r\n\f\v") }

func isOneHost(name string) bool { return !hasSpace(name) && !strings.Contains(name, ",") }

func isYumURL(url string) bool {
	scheme, _, found := strings.Cut(url, ":")
	return url == "absent" || found && slices.Contains([]string{"file", "http", "https", "ftp"}, strings.ToLower(scheme))
}

var (
	dottedQuad = regexp.MustCompile(`^(([01]?\d?\d|2[0-4]\d|25[0-5])\.){4}$`)
	hostLabel  = regexp.MustCompile(`^\w([-\w]*\w)?$`)
	// cronSteps are the forms whose numbers the agent does not look at.
	cronSteps = orAbsent(`\A\*\z|^(\*/\d+|\d+-\d+(/\d+)?)$`, "")
)

func isAddress(text string) bool {
	address, err := netip.ParseAddr(strings.TrimSpace(text))
	return dottedQuad.MatchString(text+".") || err == nil && address.Is6()
}

func isHostName(name string) bool {
	name = strings.TrimRight(name, ".")
	return name == "" || !slices.ContainsFunc(strings.Split(name, "."), func(label string) bool { return !hostLabel.MatchString(label) })
}

func cronField(least, most int, names string) rule {
	wants := "be from " + strconv.Itoa(least) + " to " + strconv.Itoa(most)
	if names != "" {
		wants += ", a name"
	}
	return rule{wants: wants + ", a range, a step as */5, or an array of them", allows: func(v packed.Value) bool {
		given := strings.ToLower(word(v))
		if number, err := strconv.Atoi(given); err == nil && isDigits(given) {
			return least <= number && number <= most
		}
		return cronSteps.allows(v) || strings.Contains(given, "\n") ||
			slices.ContainsFunc(strings.Fields(names), func(name string) bool { return given == name || given == name[:3] })
	}}
}

// packaged applies the rules that span several parameters.
func (c *checker) packaged(r *resource) {
	switch r.Type {
	case "Augeas":
		if r.has("lens") != r.has("incl") {
			c.refuse(r, "lens and incl need each other")
		}
	case "Cron":
		isSet := func(name string) bool {
			first := firstItem(r.get(name))
			return first != "" && !first.IsArray() && !unknown(first) && first.Text() != "absent" && first.Text() != "*"
		}
		fields := []string{"minute", "hour", "monthday", "month", "weekday"}
		if at := slices.IndexFunc(fields, isSet); at >= 0 && isSet("special") {
			c.refuse(r, "special rules out "+fields[at])
		}
	case "Host":
		if !r.has("name") && !isHostName(r.Title) && !strings.Contains(r.Title, standIn) {
			c.refuse(r, "the title must be a host's name")
		}
	case "Ssh_authorized_key":
		if !r.has("user") && !r.has("target") {
			c.refuse(r, "it needs a user or a target")
		}
	case "Zpool":
		given := slices.DeleteFunc([]string{"disk", "mirror", "raidz"}, func(name string) bool { return !r.has(name) })
		if len(given) > 1 {
			c.refuse(r, given[0]+" and "+given[1]+" rule each other out")
		}
	}
}
