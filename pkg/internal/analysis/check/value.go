package check

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/report"
)

// A rule is what a type of Puppet's, or of the agent's packages, asks of one parameter. It judges each item of an array alone.
type rule struct {
	allows func(packed.Value) bool
	wants  string // completes "must"
	secret bool   // the value often holds a password
}

func oneOf(words ...string) rule {
	last := len(words) - 1
	return rule{
		allows: func(v packed.Value) bool { return slices.Contains(words, word(v)) },
		wants:  "be " + strings.Join(words[:last], ", ") + " or " + words[last],
	}
}

// matching takes numbers for their digits. Like Ruby's, the pattern's anchors are those of a line.
func matching(pattern, wants string) rule {
	compiled := regexp.MustCompile("(?m)" + pattern)
	return rule{allows: func(v packed.Value) bool { return compiled.MatchString(word(v)) }, wants: wants}
}

func text(allows func(string) bool, wants string) rule {
	return rule{allows: func(v packed.Value) bool { return v.IsText() && allows(v.Text()) }, wants: wants}
}

func (r rule) hidden() rule {
	r.secret = true
	return r
}

var (
	boolean  = oneOf("true", "false")
	yesOrNo  = oneOf("true", "false", "yes", "no")
	anyCase  = matching(`^(?i:true|false|yes|no)$`, yesOrNo.wants)
	absolute = text(isAbsolute, "be an absolute path")
	readOnly = rule{allows: func(packed.Value) bool { return false }, wants: "not be set: it can only be read"}
	members  = oneOf("inclusive", "minimum")
	natural  = matching(`^[0-9]+$`, "be a whole number")

	assignment = regexp.MustCompile(`\w=`)
	quotedWord = regexp.MustCompile(`(?m)^"([^"]+)"|^'([^']+)'`)
)

func isSource(source string) bool {
	scheme, rest, _ := strings.Cut(source, ":")
	return isAbsolute(source) || strings.HasPrefix(rest, "/") && slices.Contains([]string{"puppet", "file", "http", "https"}, strings.ToLower(scheme))
}

// metaRules hold for every type that has rules.
var metaRules = map[string]rule{
	"noop":     boolean,
	"loglevel": oneOf("debug", "info", "notice", "warning", "err", "alert", "emerg", "crit", "verbose"),
}

// rules leave out the parameters that an agent ignores when its provider lacks a feature.
var rules = map[string]map[string]rule{
	"File": {
		"mode":    text(restype.IsFileMode, restype.FileModeWanted),
		"source":  text(isSource, "be an absolute path, or a puppet, file, http or https URL").hidden(),
		"content": {allows: packed.Value.IsText, wants: "be a string", secret: true},
		"ensure":  {allows: func(v packed.Value) bool { return word(v) != "" }, wants: "not be empty"},
		"target":  {allows: func(v packed.Value) bool { return word(v) != "" }, wants: "not be empty"},
		"group":   {allows: func(v packed.Value) bool { return word(v) != "" && (v.IsText() || word(v) != "false") }, wants: "be a name or a number"},
		"recurse": oneOf("true", "false", "remote"), "recurselimit": natural, "max_files": matching(`^([0-9]+|-1)$`, "be a whole number or -1"),
		"replace": yesOrNo, "force": yesOrNo, "purge": yesOrNo, "show_diff": yesOrNo, "selinux_ignore_defaults": boolean,
		"links": oneOf("follow", "manage"), "sourceselect": oneOf("first", "all"), "staging_location": absolute,
		"source_permissions": oneOf("use", "use_when_creating", "ignore"),
		"ctime":              readOnly, "mtime": readOnly, "type": readOnly,
	},
	"Exec": {
		"cwd": absolute, "creates": absolute, "refreshonly": boolean, "logoutput": oneOf("true", "false", "on_failure"),
		"environment": text(assignment.MatchString, "have the form NAME=VALUE").hidden(),
		"umask":       text(restype.IsOctalMode, "be a string in octal, as '022'"),
		"tries":       {allows: func(v packed.Value) bool { return atLeast(v, 1) && (!v.IsText() || natural.allows(v)) }, wants: "be a whole number from 1"},
		"try_sleep":   {allows: func(v packed.Value) bool { return atLeast(v, 0) }, wants: "be a number from 0"},
		"timeout":     matching(`^\s*[-+]?\.?[0-9][-+.\w]*\s*$`, "be a number"),
	},
	"Service": {"ensure": oneOf("running", "stopped", "true", "false"), "hasstatus": boolean, "hasrestart": boolean},
	"Package": {
		"ensure":      {allows: func(v packed.Value) bool { return word(v) != "" }, wants: "not be empty"},
		"name":        {allows: packed.Value.IsText, wants: "be a string"},
		"configfiles": oneOf("keep", "replace"), "allowcdrom": boolean, "reinstall_on_refresh": boolean, "enable_only": anyCase,
	},
	"User": {
		"ensure": oneOf("present", "absent", "role"), "system": yesOrNo, "allowdupe": yesOrNo, "managehome": anyCase,
		"membership": members, "role_membership": members, "auth_membership": members, "profile_membership": members,
		"key_membership": members, "attribute_membership": members,
		"groups": text(func(group string) bool { return group != "" && !isDigits(group) && !strings.Contains(group, ",") },
			"be the name of one group, or an array of them"),
		"purge_ssh_keys": {allows: func(v packed.Value) bool {
			return boolean.allows(v) || isAbsolute(v.Text()) || strings.HasPrefix(v.Text(), "~/") || strings.HasPrefix(v.Text(), "%h/")
		}, wants: "be true, false, or paths that start with /, ~/ or %h/"},
	},
	"Group": {
		"ensure": oneOf("present", "absent"), "system": yesOrNo, "allowdupe": yesOrNo, "auth_membership": yesOrNo, "attribute_membership": members,
		"gid": {allows: func(v packed.Value) bool { return !v.IsText() || isDigits(strings.TrimPrefix(v.Text(), "-")) }, wants: "be a number"},
	},
	"Notify": {"withpath": boolean},
	"Tidy": {
		"recurse": matching(`^(true|false|inf|-?[0-9]+)$`, "be true, false, inf or a whole number"), "max_files": natural,
		"age":  text(regexp.MustCompile(`(?m)^[0-9]+((?i:[smhdw])\w*)?$`).MatchString, "be a string: a number with a unit of s, m, h, d or w"),
		"size": text(regexp.MustCompile(`(?m)^[0-9]+((?i:[bkmgt])\w*)?$`).MatchString, "be a string: a number with a unit of b, k, m, g or t"),
		"type": oneOf("atime", "mtime", "ctime"), "rmdirs": yesOrNo,
	},
	"Schedule": {
		"period": oneOf("hourly", "daily", "weekly", "monthly", "never"), "periodmatch": oneOf("number", "distance"), "repeat": matching(`^-?[0-9]+$`, "be a whole number"),
		"range":   matching(`\d+(:\d+){0,2}\s*-\s*\d+(:\d+){0,2}`, "be two times, as '2:00 - 4:30'"),
		"weekday": matching(`^([0-6]|(?i:(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?))$`, "be the name of a day, or 0 to 6"),
	},
	"Resources":  {"purge": anyCase, "unless_system_user": matching(`^(true|false|[0-9]+)$`, "be true, false or a whole number")},
	"Filebucket": {"path": {allows: func(v packed.Value) bool { return !v.IsText() || isAbsolute(v.Text()) }, wants: "be an absolute path, or false"}},
}

var (
	checksums = oneOf("sha256", "sha256lite", "md5", "md5lite", "sha1", "sha1lite", "sha512", "sha384", "sha224", "mtime", "ctime", "none")
	enable    = oneOf("true", "false", "manual", "mask", "delayed")
)

func atLeast(v packed.Value, least float64) bool {
	number, err := strconv.ParseFloat(word(v), 64)
	return err == nil && number >= least
}

func (c *checker) refuse(r *resource, message string) {
	c.found(report.ValueCheck, report.ErrorLevel, r, message)
}

func (c *checker) values() {
	for i := range c.resources {
		switch r := &c.resources[i]; {
		case r.container:
		case r.verdict != nil:
			c.refusal(r)
			for _, name := range [...]string{"noop", "loglevel"} {
				if v := r.get(name); v != "" && !metaRules[name].allows(v) && !r.table.judge.Has(name) {
					c.judge(r, name, v, metaRules[name])
				}
			}
		default:
			c.applyRules(r)
		}
	}
	for _, clash := range c.clashes {
		name := "name"
		if clash[0].Type == "File" {
			name = "path"
		}
		c.refuse(clash[0], "its "+name+" is also that of "+clash[1].Ref())
	}
}

// applyRules judges a resource whose type no module has.
func (c *checker) applyRules(r *resource) {
	own := rules[r.Type]
	if own == nil {
		return
	}
	for _, p := range r.parameters {
		if rule, found := own[p.name]; found {
			c.judge(r, p.name, p.value, rule)
		} else if p.name == "noop" || p.name == "loglevel" {
			c.judge(r, p.name, p.value, metaRules[p.name])
		} else if p.name == "provider" && c.agent != nil {
			c.provider(r)
		}
	}
	switch r.Type {
	case "File":
		c.file(r)
	case "Exec":
		c.exec(r)
	case "Service":
		if provider := r.get("provider"); provider == "" || provider.Text() == "systemd" {
			c.judge(r, "enable", r.get("enable"), enable)
		}
	case "Resources":
		if c.agent != nil {
			c.purged(r)
		}
	case "Tidy":
		if recurse := word(r.get("recurse")); r.has("matches") && (recurse == "" || recurse == "false") {
			c.refuse(r, "matches needs recurse")
		}
	default:
		c.packaged(r)
	}
}

const standIn = restype.StandIn

// unknown reports whether only the agent has a value: a Deferred or other rich value, or a secret.
func unknown(v packed.Value) bool { return v.IsHash() || strings.Contains(v.Text(), standIn) }

func (c *checker) judge(r *resource, name string, value packed.Value, rule rule) {
	reported := false
	each(value, func(v packed.Value) {
		if reported || v.IsArray() || v.IsHash() || rule.allows(v) || unknown(v) {
			return
		}
		shown := ""
		if !rule.secret || c.ShowValues {
			shown = c.shown(r, name, word(v))
		}
		if !v.IsText() {
			shown = strings.ReplaceAll(shown, "'", "")
		}
		reported = true
		c.refuse(r, name+shown+" must "+rule.wants)
	})
}

func (c *checker) file(r *resource) {
	if r.name != "" && !isAbsolute(r.name) && !strings.Contains(r.name, standIn) {
		c.refuse(r, "the path must be absolute")
	}
	given := firstItem(r.get("content"))
	if given.IsHash() && given.Get("__ptype") == "" {
		c.refuse(r, "content must be a string")
	}
	content := given.IsText() || given.Get("__ptype").Text() == "Binary"
	source, target := r.has("source") && !unknown(r.get("source")), linkTarget(r) != ""
	switch {
	case content && source:
		c.refuse(r, "content and source rule each other out")
	case target && content:
		c.refuse(r, "content rules out a link's target")
	case target && source:
		c.refuse(r, "source rules out a link's target")
	}
	if r.first("recurse") == "remote" && !r.has("source") {
		c.refuse(r, "recurse => remote needs a source")
	}
	switch checksum := r.first("checksum"); {
	case checksum == "none" && source:
		c.refuse(r, "checksum => none rules out a source")
	case content && (checksum == "none" || checksum == "ctime" || checksum == "mtime"):
		c.refuse(r, "checksum => "+checksum+" rules out content")
	case content:
		c.judge(r, "checksum", r.get("checksum"), checksums)
	}
	switch backup := r.first("backup"); {
	case backup == "", backup == "puppet", backup == "true", backup == "false", backup[0] == '.', unknown(r.get("backup")):
	case c.find("Filebucket", backup) == nil:
		c.refuse(r, "backup"+c.shown(r, "backup", backup)+" must name a filebucket of the catalog, or start with a dot")
	}
}

func (c *checker) exec(r *resource) {
	if provider := r.get("provider"); r.has("path") || provider != "" && provider.Text() != "posix" {
		return
	}
	qualified := func(name, command string, whole bool) {
		program := command
		if match := quotedWord.FindStringSubmatch(command); match != nil && !whole {
			program = match[1] + match[2]
		}
		if !isAbsolute(program) && !strings.Contains(command, standIn) {
			c.refuse(r, name+" must start with an absolute path, as the exec has no path")
		}
	}
	judge := func(name string, command packed.Value) {
		if first := firstItem(command); first.IsText() {
			qualified(name, first.Text(), command.IsArray())
		}
	}
	if r.name != "" {
		qualified("command", r.name, false)
	} else {
		judge("command", r.get("command"))
	}
	judge("refresh", r.get("refresh"))
	for _, name := range [...]string{"onlyif", "unless"} {
		each(r.get(name), func(command packed.Value) { judge(name, command) })
	}
}
