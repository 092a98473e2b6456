package command

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"

	"github.com/spf13/pflag"
)

// A Trait says how a flag's value is treated when a configuration file gives it.
type Trait uint8

const (
	// ReadsPath marks a path that is read. It is relative to the file, and under
	// --sandbox a file that was only found cannot lead out of its folder with it.
	ReadsPath Trait = 1 << iota
	// WritesPath marks a path that is written. A file that was only found can never lead out with it.
	WritesPath
	// PathList marks several paths with colons between.
	PathList
	// PairPath marks NAME=PATH, and WordOrPath a value that may be a path. Such a
	// path is relative to the file if it exists there, and otherwise stays as it is.
	// With WritesPath it always is, and the NAME may stand alone.
	PairPath
	WordOrPath
	// Privileged marks a flag that grants host access, runs a command or names a
	// server. Only a file given as --config may set it.
	Privileged
	// CommandLineOnly marks a flag that no variable sets.
	CommandLineOnly
	// ChoosesSide marks what a diff compares, which under --sandbox a file that was only found cannot choose.
	ChoosesSide
)

// Flags is a command's flags, in groups.
type Flags struct {
	*pflag.FlagSet
	traits   map[string]Trait
	headings map[int]string // by the index of the group's first flag
	// grants and links are set by PrivilegedIf and ReadsLinks.
	grants map[string]func(value string) bool
	links  map[string]func(path string) []string

	config      string
	findsConfig bool
	oldVersion  OldVersion // or nil
}

// NewFlags returns an empty set.
func NewFlags() *Flags {
	f := &Flags{
		FlagSet: pflag.NewFlagSet("", pflag.ContinueOnError), traits: map[string]Trait{}, headings: map[int]string{0: "Flags"},
		grants: map[string]func(string) bool{}, links: map[string]func(string) []string{},
	}
	f.SortFlags, f.Usage = false, func() {}
	f.SetOutput(io.Discard)
	return f
}

// Group starts a heading in the help.
func (f *Flags) Group(heading string) { f.headings[len(f.all())] = heading }

// Mark gives traits to flags.
func (f *Flags) Mark(traits Trait, names ...string) {
	for _, name := range names {
		f.traits[name] |= traits
	}
}

// Configurable adds --config, and with it lets troupe.yaml set the command's flags.
func (f *Flags) Configurable() {
	f.StringVar(&f.config, "config", "", "read flags from this `FILE`, which is trusted, unlike a "+ConfigName+" that is found")
}

// FindsConfig is Configurable, and without --config takes the current folder's file.
func (f *Flags) FindsConfig() {
	f.Configurable()
	f.findsConfig = true
}

// PrivilegedIf is the trait Privileged, for only some of a flag's values.
func (f *Flags) PrivilegedIf(name string, grants func(value string) bool) { f.grants[name] = grants }

// ReadsLinks says which links a flag's path brings in besides itself, for --sandbox to check.
func (f *Flags) ReadsLinks(name string, links func(path string) []string) { f.links[name] = links }

// Adopt adds another set's flags, hidden from the help, and returns their names. It leaves out those that are named.
func (f *Flags) Adopt(other *Flags, except ...string) (names []string) {
	for _, flag := range other.all() {
		if !slices.Contains(except, flag.Name) {
			flag.Hidden, names = true, append(names, flag.Name)
			f.AddFlag(flag)
		}
	}
	return names
}

// Has reports whether a flag has a trait.
func (f *Flags) Has(name string, wanted Trait) bool { return f.traits[name]&wanted != 0 }

// Keys lists the flags that a configuration file can set.
func (f *Flags) Keys() (keys []string) {
	for _, flag := range f.all() {
		if flag.Name != "config" && !f.Has(flag.Name, CommandLineOnly) {
			keys = append(keys, flag.Name)
		}
	}
	return keys
}

func (f *Flags) all() (flags []*pflag.Flag) {
	f.VisitAll(func(flag *pflag.Flag) { flags = append(flags, flag) })
	return flags
}

// explain adds a suggestion to the error for a flag that does not exist.
func (f *Flags) explain(err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	for _, flag := range f.all() {
		names = append(names, "--"+flag.Name)
	}
	return fmt.Errorf("%w%s", err, diag.DidYouMean("--"+unknown.GetSpecifiedName(), names))
}

func (f *Flags) describe(w io.Writer) {
	for index, flag := range f.all() {
		if heading, starts := f.headings[index]; starts {
			fmt.Fprintf(w, "\n%s:\n", heading)
		}
		if flag.Hidden {
			continue
		}
		placeholder, usage := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		fmt.Fprintf(w, "  %-29s %s\n", strings.TrimSpace("--"+flag.Name+" "+placeholder), usage)
	}
	if f.Lookup("config") != nil {
		fmt.Fprint(w, "\nEvery flag can also be a variable, such as TROUPE_CACHE_SIZE, or a key of the configuration file.\n")
	}
}
