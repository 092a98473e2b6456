package doctor

// Which nodes a repository is for, where nothing else says.

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
)

// fleet is the nodes that the doctor has made up.
type fleet struct {
	entries map[string]*value.Hash // as in a file of nodes
	bodies  map[string]string      // of each node's block; equal for those that say the same
	roles   []string               // the variables that name a node's role
}

func (f *fleet) isRole(variable []string) bool { return slices.Contains(f.roles, factName(variable)) }

func (f *fleet) set(name string, path []string, v value.Value) {
	f.entries[name] = with(f.entries[name], path, v)
}

func (f *fleet) setRole(name string, variable []string, role string) {
	f.set(name, variable, value.String(role))
	f.roles = append(f.roles, factName(variable))
}

// findFleet makes up nodes that are more like the real ones than those that --os alone gives.
func (d *doctor) findFleet() {
	x, f := d.index, &d.fleet
	f.entries, f.bodies = map[string]*value.Hash{}, map[string]string{}
	o := Obstacle{Kind: Facts, Message: "nothing gives the nodes' facts", Advice: "name the systems that the fleet runs, or real facts with --facts or --puppetdb"}
	if d.given.Facts {
		o.Message, o.Advice = "the made-up nodes are too far from the real ones", "real facts come with --facts or --puppetdb"
	} else {
		o.Mends = []Mend{{Flag: "os", Value: x.usualSystem()}}
	}
	var names []string
	if !d.given.Fleet {
		blocks := x.nodeBlocks()
		names = d.nameBlocks(blocks)
		hasDefault := len(blocks) == 0 || slices.ContainsFunc(blocks, inventory.NodeBlock.IsDefault)
		if hasDefault {
			byHiera, byInclude := d.nodesFromHiera(blocks), d.nodesFromIncludes()
			if !byHiera && !byInclude {
				o.Mends = append(o.Mends, d.nodesFromRoles(names)...)
			}
		}
	}
	more := slices.DeleteFunc(slices.Collect(maps.Keys(f.entries)), func(name string) bool { return slices.Contains(names, name) })
	d.followSelectors(slices.Concat(names, more))
	for _, name := range slices.Sorted(maps.Keys(f.entries)) {
		if d.healthy[name] == nil {
			o.Mends = append(o.Mends, nodeMend(name, f.entries[name]))
		}
	}
	if len(o.Mends) > 0 {
		d.prescribe(o)
	}
}

func (x *index) nodeBlocks() []inventory.NodeBlock {
	if x.Settings == nil {
		return nil
	}
	return inventory.NodeBlocks(x.Snapshot, x.Settings.Manifest)
}

var hostName = regexp.MustCompile(`\b[a-z][a-z0-9-]*(\.[a-z0-9-]+)*\.[a-z]{2,}\b`)

// knownHosts lists the names of hosts that the repository's data has, those of the most frequent domain first.
func (x *index) knownHosts() []string {
	counts, domains := map[string]int{}, map[string]int{}
	domainOf := func(name string) string { return name[strings.Index(name, "."):] }
	for _, file := range x.dataFiles() {
		if !paths.Within(x.Options.Code, x.follow(file)) {
			continue // it may be private
		}
		for _, name := range hostName.FindAllString(strings.TrimSuffix(path.Base(file), path.Ext(file))+" "+x.text(file), -1) {
			counts[name]++
			domains[domainOf(name)]++
		}
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(domains[domainOf(b)]-domains[domainOf(a)], counts[b]-counts[a], strings.Compare(a, b))
	})
}

var literalStart = regexp.MustCompile(`^(?:\^([a-z]*))?`)

// nameBlocks returns the nodes of the named blocks. For a pattern it prefers a name that the data knows, since code looks its node up there.
func (d *doctor) nameBlocks(blocks []inventory.NodeBlock) (names []string) {
	var hosts []string
	if slices.ContainsFunc(blocks, func(b inventory.NodeBlock) bool { return b.Pattern != nil }) {
		hosts = d.index.knownHosts()
	}
	for i, block := range blocks {
		name := block.Name
		if block.IsDefault() {
			continue
		}
		if block.Pattern != nil && d.healthy[name] == nil {
			candidates := slices.Clip(hosts)
			if start, completed := strings.CutSuffix(name, "."+inventory.StockDomain); completed {
				candidates = append(candidates, start+commonEnding(hosts, start[strings.LastIndex(start, ".")+1:]))
			}
			start := literalStart.FindStringSubmatch(block.Pattern.Source())[1] // to spare most of the matching
			at := slices.IndexFunc(candidates, func(host string) bool {
				return strings.HasPrefix(host, start[:max(0, len(start)-1)]) && block.Pattern.Match(host) && inventory.BlockOf(blocks, host) == i
			})
			if at >= 0 && candidates[at] != name {
				name = candidates[at]
				d.fleet.entries[name] = nil
			}
		}
		if name != "" {
			names, d.fleet.bodies[name] = append(names, name), gist(block.Body)
		}
	}
	return names
}

// commonEnding returns what most often follows a label in the hosts' names.
func commonEnding(hosts []string, label string) string {
	counts, best := map[string]int{}, "."+inventory.StockDomain
	for _, host := range hosts {
		if _, rest, found := strings.Cut(host, "."+label+"."); found {
			counts["."+rest]++
			if counts["."+rest] > counts[best] {
				best = "." + rest
			}
		}
	}
	return best
}

// gist is the same for bodies that differ only in their layout and comments.
func gist(body []syntax.Node) string {
	var text strings.Builder
	walkAll(body, func(node syntax.Node) { fmt.Fprintf(&text, "%T %s%s;", node, literalText(node), variableName(node)) })
	return text.String()
}

// classKeys lists the keys whose values the main manifest includes, or makes part of a class's name.
func (x *index) classKeys() (keys []string) {
	for _, file := range x.mainManifests() {
		if !strings.Contains(x.text(file), "include") && !strings.Contains(x.text(file), "contain") {
			continue
		}
		walk(x.tree(file), func(node syntax.Node) {
			if call, ok := node.(*syntax.Call); ok && isLookup(call) {
				key := literalText(call.Args[0])
				if options, ok := call.Args[0].(*syntax.Hash); ok {
					for _, entry := range options.Entries {
						if literalText(entry.Key) == "name" {
							key = literalText(entry.Value)
						}
					}
				}
				if literalText(call.Func) == "hiera_include" || namesClasses.MatchString(key) {
					keys = append(keys, key)
				}
			}
		})
	}
	return keys
}

var (
	namesClasses = regexp.MustCompile(`(?i)class|role|profile`)
	notInNames   = regexp.MustCompile(`[^a-z0-9-]+`)
)

func roleNode(role string) string {
	return strings.Trim(notInNames.ReplaceAllString("role-"+strings.ToLower(role), "-"), "-") + "." + inventory.StockDomain
}

// nodesFromHiera makes a node of each host's file and of each role's, where such files name classes. It reports whether there are any.
func (d *doctor) nodesFromHiera(blocks []inventory.NodeBlock) (found bool) {
	x := d.index
	holding := map[string]bool{}
	for _, key := range x.classKeys() {
		for _, file := range x.holders(key) {
			holding[file] = true
		}
	}
	if len(holding) == 0 {
		return false
	}
	// Of the levels that a site adds, the one with the most such files is the roles'.
	var roles *level
	count := func(l *level) int {
		return len(slices.DeleteFunc(slices.Clone(l.files), func(file string) bool { return !holding[file] }))
	}
	for _, l := range x.hierarchy() {
		switch {
		case len(l.variables) != 1 || isSystem(l.variables[0]) || count(l) == 0:
		case isIdentity(l.variables[0]):
			for _, file := range l.files {
				name := strings.ToLower(l.valuesIn(file)[0])
				if !strings.Contains(name, ".") {
					name += "." + inventory.StockDomain
				}
				if at := inventory.BlockOf(blocks, name); inventory.CheckName(name) == nil && !inventory.IsGlob(name) && (at < 0 || blocks[at].IsDefault()) {
					d.fleet.entries[name], found = nil, true
				}
			}
		case x.originOf(l.variables[0]) != nil && (roles == nil || count(l) > count(roles)):
			roles = l
		}
	}
	if roles != nil {
		for _, file := range roles.files {
			if role := roles.valuesIn(file)[0]; holding[file] {
				d.fleet.setRole(roleNode(role), x.originOf(roles.variables[0]), role)
				found = true
			}
		}
	}
	return found
}

// nodesFromIncludes serves a main manifest that includes "role::${variable}". It reports whether it does.
func (d *doctor) nodesFromIncludes() (found bool) {
	x := d.index
	for _, file := range x.mainManifests() {
		walk(x.tree(file), func(node syntax.Node) {
			name, ok := node.(*syntax.Interpolation)
			if !ok || len(name.Parts) != 2 || !strings.HasSuffix(literalText(name.Parts[0]), "::") {
				return
			}
			prefix, variable := strings.TrimPrefix(literalText(name.Parts[0]), "::"), x.originOf(sourceOf(name.Parts[1]))
			for _, class := range inventory.Classes(x.Snapshot, x.modulePath(), prefix+"*") {
				if role := strings.TrimPrefix(class, prefix); variable != nil && !isSystem(variable) && !isIdentity(variable) {
					d.fleet.setRole(roleNode(role), variable, role)
					d.setRoleVariables(roleNode(role), class)
					found = true
				}
			}
		})
	}
	return found
}

// classesOfKind returns the glob that finds the most classes that are named as a kind, such as "role", with those and the mend that puts them on the path.
func (x *index) classesOfKind(kind string) (glob string, classes []string, mends []Mend) {
	for _, folder := range slices.Concat(x.modulePath(), x.strayFolders()) {
		for _, module := range x.folders(folder) {
			name := path.Base(module)
			globs := []string{name + "::" + kind + "::*", name + "::" + kind + "s::*"}
			hasFolder := x.exists(module+"/manifests/"+kind) || x.exists(module+"/manifests/"+kind+"s")
			if strings.Contains(name, kind) && !hasFolder {
				globs = []string{name + "::*"}
			} else if !hasFolder || x.isPublished(module) {
				continue
			}
			for _, candidate := range globs {
				if found := inventory.Classes(x.Snapshot, []string{folder}, candidate); len(found) > len(classes) {
					glob, classes, mends = candidate, found, nil
					if !slices.Contains(x.modulePath(), folder) {
						mends = []Mend{x.onPath(folder)}
					}
				}
			}
		}
	}
	return glob, classes, mends
}

// mainDeclares reports whether the main manifest declares any class.
func (x *index) mainDeclares() (found bool) {
	declares := func(name string) bool {
		return slices.Contains([]string{"class", "include", "contain", "require", "hiera_include"}, name)
	}
	for _, file := range x.mainManifests() {
		walk(x.tree(file), func(node syntax.Node) {
			switch node := node.(type) {
			case *syntax.Call:
				found = found || declares(literalText(node.Func))
			case *syntax.MethodCall:
				found = found || declares(node.Name)
			case *syntax.Resource:
				found = found || declares(literalText(node.Type))
			}
		})
	}
	return found
}

// nodesFromRoles makes a node of each role class, unless most have a block already. Named are the blocks' nodes.
func (d *doctor) nodesFromRoles(named []string) []Mend {
	x := d.index
	glob, classes, mends := x.classesOfKind("role")
	if len(classes) == 0 && len(named) == 0 && !x.mainDeclares() { // a classifier assigns the profiles
		glob, classes, mends = x.classesOfKind("profile")
	}
	if len(classes) == 0 {
		return nil
	}
	if len(named) == 0 {
		for _, class := range classes {
			d.setRoleVariables(inventory.ClassNode(class), class)
		}
		return append(mends, Mend{Flag: "each-class", Value: glob})
	}
	var main strings.Builder
	for _, file := range x.mainManifests() {
		main.WriteString(x.text(file))
	}
	unused := slices.DeleteFunc(slices.Clone(classes), func(class string) bool {
		return regexp.MustCompile(`\b` + regexp.QuoteMeta(strings.TrimPrefix(class, strings.TrimSuffix(glob, "*"))) + `\b`).MatchString(main.String())
	})
	if len(unused) <= max(len(named), len(classes)/2) {
		return nil
	}
	for _, class := range unused {
		d.fleet.set(inventory.ClassNode(class), []string{"classes"}, value.NewArray(value.String(class)))
		d.setRoleVariables(inventory.ClassNode(class), class)
	}
	return mends
}

// setRoleVariables leads a node to the Hiera files that are named after its class.
func (d *doctor) setRoleVariables(node, class string) {
	words := strings.Split(class, "::")
	for _, l := range d.index.hierarchy() {
		if len(l.variables) != 1 || d.index.originOf(l.variables[0]) == nil || isIdentity(l.variables[0]) || isSystem(l.variables[0]) {
			continue
		}
		for _, file := range l.files {
			role := l.valuesIn(file)[0]
			for start := range words {
				if slices.ContainsFunc([]string{"::", "/", "_", "-"}, func(joint string) bool { return role == strings.Join(words[start:], joint) }) &&
					(namesClasses.MatchString(factName(l.variables[0])) || namesClasses.MatchString(d.index.shown(l.datadir))) {
					d.fleet.setRole(node, d.index.originOf(l.variables[0]), role)
				}
			}
		}
	}
}

// assignment returns what the main manifest first assigns to a variable, or nil.
func (x *index) assignment(variable []string) syntax.Node {
	if len(variable) != 2 || variable[0] != "facts" {
		return nil
	}
	if x.assigned == nil {
		x.assigned = map[string]syntax.Node{}
		for _, file := range x.mainManifests() {
			walk(x.tree(file), func(node syntax.Node) {
				if assign, ok := node.(*syntax.Assign); ok && x.assigned[variableName(assign.Target)] == nil {
					x.assigned[variableName(assign.Target)] = assign.Value
				}
			})
		}
	}
	return x.assigned[variable[1]]
}

// originOf returns the fact to set for a variable to have a value: itself, or the one that the main manifest takes it from. It may be nil.
func (x *index) originOf(variable []string) []string {
	assigned := x.assignment(variable)
	if len(variable) < 2 || variable[1] == "environment" {
		return nil
	} else if assigned == nil {
		return variable
	}
	if call, ok := assigned.(*syntax.Call); ok && literalText(call.Func) == "pick" && len(call.Args) > 0 {
		assigned = call.Args[0]
	}
	if source := sourceOf(assigned); len(source) > 1 {
		return source
	}
	return nil
}

// followSelectors gives nodes the fact by which the main manifest selects a variable of the hierarchy, such as a site by an address.
func (d *doctor) followSelectors(names []string) {
	done := map[string]bool{}
	for _, l := range d.index.hierarchy() {
		for _, variable := range l.variables {
			selector, ok := d.index.assignment(variable).(*syntax.Selector)
			if !ok || done[factName(variable)] {
				continue
			}
			done[factName(variable)] = true
			fact := sourceOf(selector.Test)
			if len(fact) < 2 || isIdentity(fact) || isSystem(fact) || fact[len(fact)-1] == "domain" {
				continue
			}
			options := slices.DeleteFunc(slices.Clone(selector.Options), func(e *syntax.Entry) bool { return literalText(e.Value) == "" || matching(e.Key, 0) == "" })
			for i, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
				if at := slices.IndexFunc(options, func(e *syntax.Entry) bool { return strings.Contains(name, literalText(e.Value)) }); len(options) > 0 {
					text := value.String(matching(options[max(at, 0)].Key, i))
					d.fleet.set(name, fact, text)
					if last := fact[len(fact)-1]; last == "ip" || last == "ipaddress" {
						d.fleet.set(name, []string{"facts", "ipaddress"}, text)
						d.fleet.set(name, []string{"facts", "networking", "ip"}, text)
						d.fleet.set(name, []string{"facts", "networking", "interfaces", "eth0", "ip"}, text)
					}
				}
			}
		}
	}
}

// matching returns a text that an option of a selector matches, or "". The beginning of an address is completed by a number.
func matching(option syntax.Node, number int) string {
	pattern, ok := option.(*syntax.Regexp)
	if !ok {
		return literalText(option)
	}
	text := regex.Example(pattern.Source)
	for _, ending := range []string{fmt.Sprint(2 + number%250), fmt.Sprintf("%d.%d", number/250%250, 2+number%250), fmt.Sprintf("0.%d.%d", number/250%250, 2+number%250)} {
		if _, err := netip.ParseAddr(text + ending); err == nil && strings.HasSuffix(text, ".") {
			return text + ending
		}
	}
	return text
}
