package doctor

// Which systems a site runs, by the words that its own code and data use.

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
)

// stock is a stock system, with the names of its release in lower case.
type stock struct {
	system, name, family, major, codename string
	facts                                 value.Value
}

// distribution is the releases of one, the likeliest first.
type distribution struct {
	releases []stock
	mentions int
}

var stocks = sync.OnceValue(func() (all []stock) {
	for _, system := range inventory.StockSystems() {
		facts := parse(string(inventory.StockFacts(system, settings.Latest8)))
		fact := func(path ...string) string {
			text, _ := at(facts, append([]string{"os"}, path...)).(value.String)
			return strings.ToLower(string(text))
		}
		s := stock{system: system, facts: facts, name: fact("name"), family: fact("family"), major: fact("release", "major")}
		if s.family == "debian" {
			s.codename = fact("distro", "codename")
		}
		all = append(all, s)
	}
	return all
})

// usualSystems break ties, between distributions and between their releases.
var usualSystems = []string{"debian-12", "ubuntu-22.04", "redhat-9", "rocky-9", "almalinux-9", "centos-9", "oraclelinux-9", "windows-2022", "macos-14"}

var word = regexp.MustCompile(`[a-z]+`)

// ownTexts are those that tell of the site, as a published module names every system.
func (x *index) ownTexts() (texts []string) {
	for _, file := range x.dataFiles() {
		texts = append(texts, strings.Repeat(x.shown(file)+" ", 10), x.text(file))
	}
	published := map[string]bool{}
	for _, module := range x.modules() {
		published[module] = x.isPublished(module)
	}
	for _, file := range x.allManifests() {
		if module, _, _ := strings.Cut(file, "/manifests/"); !published[module] {
			texts = append(texts, x.text(file))
		}
	}
	return texts
}

func (x *index) distributions() []distribution {
	if x.ranking != nil {
		return x.ranking
	}
	counts := map[string]int{}
	for _, text := range x.ownTexts() {
		for found := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return r < 'a' || r > 'z' }) {
			counts[found]++
		}
	}
	for _, usual := range usualSystems {
		var d distribution
		prefix, _, _ := strings.Cut(usual, "-")
		for _, s := range slices.Backward(stocks()) {
			if strings.HasPrefix(s.system, prefix+"-") {
				d.releases, d.mentions = append(d.releases, s), d.mentions+2*counts[s.codename]
			}
		}
		// Two names are also those of a family.
		if s := d.releases[0]; s.name == s.family && !slices.Contains([]string{"windows", "darwin"}, s.name) {
			d.mentions += counts[s.name]
		} else {
			d.mentions += 2 * counts[s.name]
		}
		rank := func(s stock) int {
			if s.system == usual {
				return 2*counts[s.codename] + 1
			}
			return 2 * counts[s.codename]
		}
		slices.SortStableFunc(d.releases, func(a, b stock) int { return rank(b) - rank(a) })
		x.ranking = append(x.ranking, d)
	}
	slices.SortStableFunc(x.ranking, func(a, b distribution) int { return b.mentions - a.mentions })
	return x.ranking
}

func (s stock) isLinux() bool { return s.family != "windows" && s.family != "darwin" }

// usualSystem is that of a node whose name says nothing. Nodes on other systems than Linux tend to say so.
func (x *index) usualSystem() string {
	const stray = 20 // so many mentions may be by chance
	ranking := x.distributions()
	if at := slices.IndexFunc(ranking, func(d distribution) bool {
		return d.releases[0].isLinux() && (d.mentions > 0 || ranking[0].mentions < stray)
	}); at >= 0 {
		return ranking[at].releases[0].system
	}
	return ranking[0].releases[0].system
}

var otherWords = map[string]string{
	"win": "windows", "iis": "windows", "mssql": "windows", "osx": "darwin", "mac": "darwin", "macos": "darwin",
	"rhel": "redhat", "alma": "almalinux", "deb": "debian",
}

// systemsNamedIn returns the releases of the distribution that a text names, those that it names too first.
func (x *index) systemsNamedIn(text string) (systems []string) {
	text = strings.ToLower(text)
	host, _, _ := strings.Cut(text, ".")
	words := word.FindAllString(host, -1)
	for i, found := range words {
		words[i] = cmp.Or(otherWords[found], found)
	}
	for _, d := range x.distributions() {
		named := func(s stock) int {
			_, release, _ := strings.Cut(s.system, "-")
			if slices.Contains(words, s.codename) || strings.Contains(text, release) && len(release) > 2 ||
				regexp.MustCompile(`[a-z_-]`+strings.ReplaceAll(release, ".", "")).MatchString(host) && (!s.isLinux() || len(release) > 2) {
				return 1
			}
			return 0
		}
		if slices.Contains(words, d.releases[0].name) || slices.ContainsFunc(d.releases, func(s stock) bool { return slices.Contains(words, s.codename) }) ||
			slices.Contains(words, "linux") && d.releases[0].system == x.usualSystem() {
			for _, s := range slices.SortedStableFunc(slices.Values(d.releases), func(a, b stock) int { return named(b) - named(a) }) {
				systems = append(systems, s.system)
			}
			return systems
		}
	}
	return nil
}

var systemFacts = regexp.MustCompile(`(?i)[$@:'"{.](os|osfamily|operatingsystem\w*|lsb\w+|kernel|macosx\w+)\b|codename`)

// turnsOnSystem reports whether the lines that lead to a failure ask for the system.
func (x *index) turnsOnSystem(failure *diag.Error) bool {
	const before = 8
	for _, place := range slices.Concat([]diag.Note{{Pos: failure.Pos}}, failure.Stack[:min(1, len(failure.Stack))]) {
		if failure.Code != diag.WrongType && systemFacts.MatchString(x.lines(place.Pos.File, place.Pos.Line-before, place.Pos.Line)) {
			return true
		}
	}
	return false
}

func systemTrial(system string, failure *diag.Error) *trial {
	o := obstacleOf(System, system, failure, Mend{Flag: NodeEntry, Key: "NODE", Value: `{"os": ` + quote(system) + "}"})
	return &trial{Obstacle: o, system: system}
}

// otherSystems lists what else a patient might run: the other releases of its own, and what else the site names.
func (d *doctor) otherSystems(p *patient) (trials []*trial) {
	if p.system == "" {
		return nil
	}
	failure := p.best.Err
	asked, named := d.index.turnsOnSystem(failure), d.index.systemsNamedIn(p.name)
	if len(named) > 0 && !strings.HasPrefix(named[0], "windows") && !strings.HasPrefix(named[0], "macos") {
		named = nil // one Linux may well be named after another
	}
	var releases, others []string
	for _, dist := range d.index.distributions() {
		if slices.ContainsFunc(dist.releases, func(s stock) bool { return s.system == p.system }) {
			for _, s := range dist.releases {
				releases = append(releases, s.system)
			}
		} else if s := dist.releases[0]; named != nil && !slices.Contains(named, s.system) {
			continue
		} else if dist.mentions > 0 && dist.mentions*50 >= d.index.distributions()[0].mentions || asked && s.name == s.family {
			others = append(others, s.system)
		}
	}
	releases = slices.DeleteFunc(releases, func(system string) bool { return system == p.system })
	switch {
	case asked:
		releases = releases[:min(len(releases), 3)]
	case systemFacts.MatchString(d.index.text(failure.Pos.File)):
		releases = releases[:min(len(releases), 2)]
	default:
		releases = nil
	}
	for _, system := range slices.Concat(releases, others[:min(len(others), 5)]) {
		trials = append(trials, systemTrial(system, failure))
	}
	return trials
}

// systemFor returns the trial of a system that has a value among its facts, such as "Darwin" or "bookworm"; or nil.
func (d *doctor) systemFor(p *patient, text string) *trial {
	text = strings.ToLower(text)
	named := d.index.systemsNamedIn(p.name)
	for _, dist := range d.index.distributions() {
		for _, s := range dist.releases {
			if slices.Contains([]string{s.name, s.family, s.codename, s.major}, text) && (named == nil || slices.Contains(named, s.system)) {
				return systemTrial(s.system, &diag.Error{Message: "which is for another system"})
			}
		}
	}
	return nil
}
