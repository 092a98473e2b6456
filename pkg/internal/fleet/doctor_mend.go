package fleet

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"troupe/pkg/internal/analysis/doctor"
	"troupe/pkg/internal/host/recording"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/inventory"
)

// try puts a mend in force. It changes no map or slice in place, as the caller shares those.
func (r *run) try(mend doctor.Mend) error {
	request := &r.request
	pairs := map[string]*map[string]string{
		"set": &request.Code.Settings, "module": &request.StandIns.Modules, "mount": &request.StandIns.Mounts,
		"stand-in-file": &request.StandIns.Files, "stub": &request.StandIns.Stubs,
	}
	lists := map[string]*[]string{"os": &request.Nodes.Systems, "each-class": &request.Nodes.ClassGlobs}
	texts := map[string]*string{"code": &request.Code.Folder, "hiera-config": &request.Code.HieraConfig, "puppet": &request.Code.Puppet}
	switch name := mend.Flag; {
	case pairs[name] != nil:
		*pairs[name] = with(*pairs[name], mend.Key, mend.Value)
	case lists[name] != nil:
		*lists[name] = append(slices.Clip(*lists[name]), mend.Value)
	case texts[name] != nil:
		*texts[name] = mend.Value
	case name == "basemodulepath":
		request.Code.BaseModulePath += string(filepath.ListSeparator) + mend.Value
	case name == "eyaml":
		request.Code.Eyaml = code.Eyaml(mend.Value)
	case name == doctor.NodeEntry:
		request.Nodes.proposed = append(request.Nodes.proposed, inventory.Amendment{Glob: mend.Key, JSON: mend.Value})
	case name == doctor.RecordingEntry:
		reads, err := recording.Parse(name, []byte("["+mend.Value+"]"))
		r.standIns.replayed = slices.Concat(r.standIns.replayed, reads)
		return err
	default:
		return errors.New("it is no mend")
	}
	return nil
}

// with returns a copy of a map, which may be nil, with one more entry.
func with(entries map[string]string, key, value string) map[string]string {
	more := make(map[string]string, len(entries)+1)
	maps.Copy(more, entries)
	more[key] = value
	return more
}
