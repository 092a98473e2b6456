package fleet

import (
	"maps"
	"slices"

	"troupe/pkg/internal/analysis/doctor"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/yaml"
)

// try puts a mend in force, and reports whether it could. It changes no map or slice in place, as the caller shares those.
func (r *Request) try(mend doctor.Mend) bool {
	texts := map[string]*map[string]string{
		"set": &r.Code.Settings, "module": &r.StandIns.Modules, "mount": &r.StandIns.Mounts, "stand-in-file": &r.StandIns.Files,
	}
	values := map[string]*map[string]string{"stand-in-data": &r.StandIns.Data, "stub": &r.StandIns.Stubs, "fact": &r.Nodes.Added}
	lists := map[string]*[]string{"os": &r.Nodes.Systems, "each-class": &r.Nodes.ClassGlobs}
	switch name := mend.Flag; {
	case texts[name] != nil:
		*texts[name] = with(*texts[name], mend.Key, mend.Value)
	case values[name] != nil:
		value, err := yaml.Parse([]byte(mend.Value), yaml.Options{})
		if err != nil {
			return false
		}
		*values[name] = with(*values[name], mend.Key, value.JSON())
	case lists[name] != nil:
		*lists[name] = append(slices.Clip(*lists[name]), mend.Value)
	case name == "eyaml":
		r.Code.Eyaml = code.Eyaml(mend.Value)
	case name == "hiera-config":
		r.Code.HieraConfig = mend.Value
	default:
		return false
	}
	return true
}

// with returns a copy of a map, which may be nil, with one more entry.
func with(entries map[string]string, key, value string) map[string]string {
	more := make(map[string]string, len(entries)+1)
	maps.Copy(more, entries)
	more[key] = value
	return more
}
