package settings

import (
	_ "embed"
	"strings"
	"sync"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/value"
)

//go:embed defaults.txt
var defaults string

// definition is a line of defaults.txt.
type definition struct {
	name, kind  string
	latest, in7 string // the defaults, in JSON
}

var definitions = sync.OnceValue(func() (all []definition) {
	for line := range strings.Lines(defaults) {
		if fields := strings.SplitN(strings.TrimSpace(line), " ", 3); fields[0] != "#" {
			latest, in7, differs := strings.Cut(fields[2], "\t")
			if !differs {
				in7 = latest
			}
			all = append(all, definition{fields[0], fields[1], latest, in7})
		}
	}
	return all
})

var kinds = sync.OnceValue(func() map[string]string {
	byName := map[string]string{}
	for _, setting := range definitions() {
		byName[setting.name] = setting.kind
	}
	return byName
})

// Defaults returns every setting of a major version of Puppet, before interpolation.
func Defaults(major int) *value.Hash {
	all := value.NewHash(len(definitions()))
	for _, setting := range definitions() {
		literal := setting.latest
		if major == 7 {
			literal = setting.in7
		}
		if literal != "-" {
			v, err := decode.JSON(literal)
			diag.Check(err)
			all.PutField(setting.name, v)
		}
	}
	return all
}
