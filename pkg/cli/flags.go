package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// A trait says how a flag's value is treated when a configuration file gives it.
type trait uint8

const (
	// readsPath marks a path that is read. It is relative to the file, and under
	// --sandbox a file that was only found cannot lead out of its folder with it.
	readsPath trait = 1 << iota
	// writesPath marks a path that is written. A file that was only found can never lead out with it.
	writesPath
	// pathList marks several paths with colons between.
	pathList
	// pairPath marks NAME=PATH, and wordOrPath a value that may be a path. Such a
	// path is relative to the file if it exists there, and otherwise stays as it is.
	pairPath
	wordOrPath
	// privileged marks a flag that grants host access, runs a command or names a
	// server. Only a file given as --config may set it.
	privileged
	// commandLineOnly marks a flag that no variable sets.
	commandLineOnly
)

// flagSet is a command's flags, in groups.
type flagSet struct {
	*pflag.FlagSet
	traits   map[string]trait
	headings map[int]string // by the index of the group's first flag
	config   string
}

func newFlagSet() *flagSet {
	f := &flagSet{FlagSet: pflag.NewFlagSet("", pflag.ContinueOnError), traits: map[string]trait{}, headings: map[int]string{0: "Flags"}}
	f.SortFlags, f.Usage = false, func() {}
	f.SetOutput(io.Discard)
	return f
}

// group starts a heading in the help.
func (f *flagSet) group(heading string) { f.headings[len(f.all())] = heading }

// mark gives traits to flags.
func (f *flagSet) mark(traits trait, names ...string) {
	for _, name := range names {
		f.traits[name] |= traits
	}
}

// configurable adds --config, and with it lets troupe.yaml set the command's flags.
func (f *flagSet) configurable() {
	f.StringVar(&f.config, "config", "", "read flags from this `FILE`, which is trusted, unlike a "+configName+" that is found")
}

func (f *flagSet) all() (flags []*pflag.Flag) {
	f.VisitAll(func(flag *pflag.Flag) { flags = append(flags, flag) })
	return flags
}

// choice declares a flag that takes one of some words. Its default is what target holds.
func choice[T ~string](f *flagSet, target *T, name, usage string, words ...T) {
	f.Var(&choiceValue[T]{target, words}, name, usage)
}

type choiceValue[T ~string] struct {
	target *T
	words  []T
}

func (c *choiceValue[T]) String() string { return string(*c.target) }

func (c *choiceValue[T]) Type() string {
	var words []string
	for _, word := range c.words {
		words = append(words, string(word))
	}
	return strings.Join(words, "|")
}

func (c *choiceValue[T]) Set(text string) error {
	if !slices.Contains(c.words, T(text)) {
		return fmt.Errorf("expected %s", strings.ReplaceAll(c.Type(), "|", " or "))
	}
	*c.target = T(text)
	return nil
}

// pairs is a repeatable flag of NAME=VALUE. A configuration file gives it as a hash.
type pairs map[string]string

func (p *pairs) isPairs() {}

func (p *pairs) Type() string { return "NAME=VALUE" }

func (p *pairs) String() string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(*p)) {
		texts = append(texts, name+"="+(*p)[name])
	}
	return strings.Join(texts, " ")
}

func (p *pairs) Set(text string) error {
	name, value, found := strings.Cut(text, "=")
	if !found || name == "" {
		return errors.New("expected NAME=VALUE")
	}
	if *p == nil {
		*p = pairs{}
	}
	(*p)[name] = value
	return nil
}

// byteSize is a flag such as 512MB or 2Gi. All of its units are powers of 1,024.
type byteSize int64

func (b *byteSize) Type() string   { return "SIZE" }
func (b *byteSize) String() string { return fmt.Sprintf("%dMB", *b>>20) }

func (b *byteSize) Set(text string) error {
	digits := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), "B"), "I")
	unit := 1.0
	if last := len(digits) - 1; last > 0 && strings.Contains("KMGT", digits[last:]) {
		digits, unit = digits[:last], math.Pow(1024, float64(1+strings.Index("KMGT", digits[last:])))
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if err != nil || !(number >= 0 && number*unit < 1<<62) {
		return errors.New("expected a size such as 512MB")
	}
	*b = byteSize(number * unit)
	return nil
}

func isRepeatable(flag *pflag.Flag) bool {
	_, isPairs := flag.Value.(interface{ isPairs() })
	_, isList := flag.Value.(pflag.SliceValue)
	return isPairs || isList
}

// explain adds a suggestion to the error for a flag that does not exist.
func (f *flagSet) explain(err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	for _, flag := range f.all() {
		names = append(names, "--"+flag.Name)
	}
	return fmt.Errorf("%w%s", err, suggest("--"+unknown.GetSpecifiedName(), names))
}

func (f *flagSet) describe(w io.Writer) {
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
