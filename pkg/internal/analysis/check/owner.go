package check

import (
	"slices"
	"strings"

	"troupe/pkg/internal/report"
)

// systemAccounts are the users and groups that a plain install of a common system has.
var systemAccounts = strings.Fields(`root daemon bin sys adm sync games man lp mail news uucp proxy www-data backup list irc
	nobody nogroup nfsnobody operator ftp halt shutdown tty disk kmem mem wheel dialout fax voice cdrom floppy tape sudo audio
	dip src shadow utmp video sasl plugdev staff users lock input kvm render crontab syslog messagebus dbus sshd ssh ssh_keys _ssh _apt
	systemd-journal systemd-network systemd-resolve systemd-timesync admin system administrator administrators everyone`)

// owners reports each account once, at its first file.
func (c *checker) owners() {
	seen := map[[2]string]bool{}
	warn := func(r *resource, parameter, name string) {
		if key := [2]string{parameter, name}; !seen[key] {
			seen[key] = true
			c.found(report.OwnerCheck, report.WarningLevel, r, "the "+parameter+c.shown(r, parameter, name)+" is no system account, and the catalog does not manage it")
		}
	}
	for _, r := range slices.Concat(c.all("File"), c.all("Concat_file")) {
		if r.first("ensure") == "absent" {
			continue
		}
		if owner := r.first("owner"); !c.exists(owner) && !c.manages("User", owner) {
			warn(r, "owner", owner)
		}
		if group := r.first("group"); !c.exists(group) && !c.manages("Group", group) && !c.comesWithUser(group) {
			warn(r, "group", group)
		}
	}
}

// exists takes a number, a Windows SID and a name in a domain on trust.
func (c *checker) exists(name string) bool {
	return name == "" || isDigits(name) || slices.Contains(systemAccounts, strings.ToLower(name)) || slices.Contains(c.Accounts, name) ||
		strings.HasPrefix(name, "S-1-") || strings.Contains(name, `\`) || strings.Contains(name, standIn)
}

func (c *checker) manages(typeName, name string) bool {
	r := c.find(typeName, name)
	return r != nil && r.first("ensure") != "absent"
}

// comesWithUser reports whether useradd makes the group, for a user who is given none.
func (c *checker) comesWithUser(group string) bool {
	return c.manages("User", group) && !c.find("User", group).has("gid")
}
