package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/packed"
)

// addAutomatic adds the relationships that resources make by themselves.
func (x *index) addAutomatic() {
	for i := range x.resources {
		switch r := &x.resources[i]; {
		case r.container:
		case r.verdict != nil && (r.Type != "Mount" || !r.verdict.Searches): // the real mount reads all files for each of its resources
			x.automaticOfModule(r)
		default:
			x.automatic(r)
		}
	}
}

// automatic knows Puppet's own types, and those that the agent's packages carry.
func (x *index) automatic(r *resource) {
	switch r.Type {
	case "File":
		x.automaticOfFile(r)
	case "Exec":
		x.automaticOfExec(r)
	case "User":
		x.automaticOfUser(r)
	case "Package":
		x.require(r, x.find("File", r.get("responsefile").Text()))
		x.require(r, x.find("File", r.get("adminfile").Text()))
		if source := r.get("source").Text(); isAbsolute(source) {
			x.require(r, x.find("File", source))
		}
	case "Cron", "Ssh_authorized_key":
		x.require(r, x.find("User", r.first("user")))
	case "Selmodule":
		x.require(r, x.find("File", cmp.Or(r.first("selmodulepath"), cmp.Or(r.first("selmoduledir"), "/usr/share/selinux/targeted")+"/"+r.name+".pp")))
	case "Mount":
		x.automaticOfMount(r)
	case "Zfs":
		pool, _, _ := strings.Cut(r.name, "/")
		x.require(r, x.find("Zpool", pool))
		for above := parent(r.name); len(above) > len(pool); above = parent(above) {
			x.require(r, x.find("Zfs", above))
		}
	case "Zone":
		if root := r.first("path"); root != "" && !strings.Contains(root, "%s") {
			x.require(r, x.find("File", root))
			x.require(r, x.find("File", parent(tidyPath(root))))
		}
		for dataset := range r.get("dataset").Texts() {
			x.require(r, x.find("Zfs", dataset))
		}
	}
}

func (x *index) automaticOfMount(r *resource) {
	point := tidyPath(r.name)
	for folder := parent(point); folder != ""; folder = parent(folder) {
		x.require(r, x.find("Mount", folder))
	}
	if x.filesByPath == nil {
		x.filesByPath = slices.SortedFunc(slices.Values(x.all("File")), func(a, b *resource) int { return cmp.Compare(a.name, b.name) })
	}
	below := point + "/"
	first, _ := slices.BinarySearchFunc(x.filesByPath, below, func(file *resource, name string) int { return cmp.Compare(file.name, name) })
	for _, file := range x.filesByPath[first:] {
		if point == "" || !strings.HasPrefix(file.name, below) {
			break
		}
		x.order(r, file, byAutobefore)
	}
}

func (x *index) require(r, needed *resource) {
	if needed != nil {
		x.order(needed, r, byAutorequire)
	}
}

// order gives way to a direct relationship the other way round, as the agent does.
func (x *index) order(first, then *resource, why link) {
	if !x.graph.has(then.end(), first.start()) {
		x.graph.add(first.end(), then.start(), why)
	}
}

func (x *index) automaticOfFile(r *resource) {
	for folder := parent(r.name); folder != ""; folder = parent(folder) {
		if found := x.find("File", folder); found != nil {
			x.require(r, found)
			break
		}
	}
	if target := linkTarget(r); target != "" {
		x.require(r, x.find("File", target))
	}
	if owner := r.first("owner"); !isDigits(owner) {
		x.require(r, x.find("User", owner))
	}
	if group := r.first("group"); !isDigits(group) {
		x.require(r, x.find("Group", group))
	}
}

// linkTarget returns a file's target, which any unknown value of ensure is too.
func linkTarget(r *resource) string {
	switch ensure := r.first("ensure"); ensure {
	case "", "absent", "false", "file", "present", "directory", "link":
		return r.first("target")
	default:
		return cmp.Or(r.first("target"), ensure)
	}
}

func (x *index) automaticOfExec(r *resource) {
	x.require(r, x.find("File", r.get("cwd").Text()))
	command := cmp.Or(r.name, r.first("command"))
	x.requirePrograms(r, command)
	for rest := command; rest != ""; _, rest, _ = strings.Cut(rest, "\n") {
		if rest[0] != '"' {
			continue
		}
		if program, _, closed := strings.Cut(rest[1:], `"`); closed {
			x.require(r, x.find("File", program))
		}
	}
	for _, name := range [...]string{"onlyif", "unless"} {
		each(r.get(name), func(test packed.Value) { x.requirePrograms(r, firstItem(test).Text()) })
	}
	if user := r.get("user").Text(); !isDigits(user) {
		x.require(r, x.find("User", user))
	}
}

// requirePrograms requires the file with which each line of a command starts.
func (x *index) requirePrograms(r *resource, command string) {
	for line := range strings.Lines(command) {
		if end := strings.IndexAny(line, " \t\r\n\f\v"); end >= 0 {
			line = line[:end]
		}
		if len(line) > 1 && isAbsolute(line) {
			x.require(r, x.find("File", line))
		}
	}
}

func (x *index) automaticOfUser(r *resource) {
	each(r.get("gid"), func(gid packed.Value) {
		if name := word(gid); !isDigits(name) {
			x.require(r, x.find("Group", name))
			return
		}
		if x.groupsByID == nil {
			x.groupsByID = map[string]*resource{}
			for _, group := range slices.Backward(x.all("Group")) { // the first of an id counts
				x.groupsByID[word(firstItem(group.get("gid")))] = group
			}
		}
		x.require(r, x.groupsByID[word(gid)])
	})
	for group := range r.get("groups").Texts() {
		x.require(r, x.find("Group", group))
	}
}

// each visits the items of an array, or else a value that is there.
func each(v packed.Value, visit func(packed.Value)) {
	if !v.IsArray() && v != "" {
		visit(v)
	}
	for item := range v.Items() {
		visit(item)
	}
}

// word returns a string, a number or a boolean as text.
func word(v packed.Value) string {
	if v.IsText() || v == "" {
		return v.Text()
	}
	if truth, known := v.Bool(); known && truth {
		return "true"
	} else if known {
		return "false"
	}
	return fmt.Sprint(v.Decode())
}
