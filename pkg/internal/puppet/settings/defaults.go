package settings

import (
	"cmp"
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
	name, kind string
	in         map[int]string // the defaults, in JSON: that of Puppet 8, and those of the versions that differ
}

var definitions = sync.OnceValue(func() (all []definition) {
	for line := range strings.Lines(defaults) {
		if fields := strings.SplitN(strings.TrimSpace(line), " ", 3); fields[0] != "#" {
			columns := strings.Split(fields[2], "\t")
			setting := definition{fields[0], fields[1], map[int]string{8: columns[0]}}
			for _, column := range columns[1:] {
				setting.in[int(column[0]-'0')] = column[len("7:"):]
			}
			all = append(all, setting)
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
		if literal := cmp.Or(setting.in[major], setting.in[8]); literal != "-" {
			v, err := decode.JSON(literal)
			diag.Check(err)
			all.PutField(setting.name, v)
		}
	}
	return all
}
