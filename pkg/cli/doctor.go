package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/analysis/doctor"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/input/puppetfile"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/report"
)

func init() {
	register(&command{name: "doctor", summary: "say what stands between a repository and a clean compile", define: func(f *flagSet) body {
		d := &doctorCommand{}
		d.code.define(f)
		d.nodes.define(f)
		d.how.define(f)
		f.BoolVar(&d.write, "write", false, "add the lines that mend it to "+configName+", or to the file of --config")
		f.mark(commandLineOnly, "write")
		return d.run
	}})
}

// maxDoctorRounds bounds how many obstacles, one behind the other, are found for a node.
const maxDoctorRounds = 60

// doctorCommand compiles in rounds. A compile shows only its first fault, so each
// round tries the mends of the one before on the nodes that still fail.
type doctorCommand struct {
	code  codeFlags
	nodes nodeFlags
	how   runFlags
	write bool

	found []*obstacle
	tried []doctor.Mend
	// first is each node as it is, and last as it is with all that was tried.
	first, last map[string]*nodeResult
}

type obstacle struct {
	doctor.Diagnosis
	nodes []string
	all   bool // it blocks every node
}

func (d *doctorCommand) run(ctx context.Context, s *session) error {
	r, err := s.newRun(&d.how)
	if err != nil {
		return err
	}
	defer r.close() //nolint:errcheck // finish reports it
	given, stubs := d.givenFlags(s), maps.Clone(d.how.standIns.stubs.pairs)
	r.standIns.missing, d.last = map[string]puppetfile.Got{}, map[string]*nodeResult{}
	for round, changed := 0, true; changed && round < maxDoctorRounds; round++ {
		if changed, err = d.round(ctx, r); err != nil {
			return err
		}
		if round == 0 {
			d.first = maps.Clone(d.last)
		}
	}
	if d.write {
		if err := d.writeConfig(r, slices.Concat(given, d.tried)); err != nil {
			return err
		}
	}
	d.how.standIns.stubs.pairs = stubs
	for _, result := range d.first {
		r.record(result, result.status())
	}
	return r.finish(func(summary *report.Report) bool {
		summary.Doctor = d.describe()
		if s.flags.Lookup("report").Value.String() == "text" {
			summary.Errors, summary.Warnings, summary.Declined = nil, nil, nil // the obstacles say it all
		}
		return len(d.found) > 0
	})
}

// round compiles the nodes that still fail, and reports whether it found a mend to try.
func (d *doctorCommand) round(ctx context.Context, r *run) (changed bool, err error) {
	code, err := r.openCode(&d.code)
	if err != nil {
		return false, err
	}
	if len(d.last) == 0 {
		d.findNodes(r, code)
	}
	nodes, err := r.openNodes(ctx, &d.nodes, code)
	if err != nil {
		return false, err
	}
	if len(d.last) > 0 {
		nodes = inventory.Only(nodes, d.failing())
	}
	var mu sync.Mutex
	quiet := d.how.quiet
	defer func() { d.how.quiet = quiet }()
	d.how.quiet = quiet || len(d.last) > 0
	err = r.send(ctx, batch{
		verb: "examining", spec: job.Spec{Work: job.CompileWork, Engine: job.Native}, sides: []side{code}, nodes: nodes,
		handle: func(result *nodeResult) error {
			mu.Lock()
			defer mu.Unlock()
			d.last[result.name] = result
			return nil
		},
	})
	if err != nil {
		return false, err
	}
	for _, name := range slices.Sorted(maps.Keys(r.standIns.missing)) {
		d.add(r, missingModule(r.standIns.missing[name]))
		d.find(doctor.Module, name).all = true // no run can be made
	}
	// Missing data shows as missing keys, for which stand-ins would be the wrong mend.
	for _, diagnosis := range d.findData(code) {
		changed = d.add(r, diagnosis, d.failing()...) || changed
	}
	if !changed {
		changed = d.diagnoseFailures(r, code)
	}
	return changed && len(d.failing()) > 0, nil
}

func (d *doctorCommand) failing() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.last)), func(name string) bool { return d.last[name].Err == nil })
}

func (d *doctorCommand) diagnoseFailures(r *run, code side) (changed bool) {
	before := slices.Clone(d.tried)
	for _, name := range d.failing() {
		result := d.last[name]
		if better, ok := doctor.Retype(result.Err); ok && slices.ContainsFunc(before, func(m doctor.Mend) bool { return m.Flag == better.Flag && m.Key == better.Key && m != better }) {
			d.replace(r, better)
			changed = true
			continue
		}
		source, _ := code.code.ReadFile(result.Err.Pos.File) // it only helps to guess
		diagnosis := doctor.Diagnose(result.Err, result.AbsentFacts, string(source))
		if len(diagnosis.Mends) > 0 && slices.Contains(before, diagnosis.Mends[0]) {
			diagnosis = doctor.Diagnosis{Kind: doctor.Broken, Name: result.Err.Error(), Message: result.Err.Message, Pos: result.Err.Pos}
		}
		if diagnosis.Kind == doctor.Broken {
			diagnosis.Name = strings.ReplaceAll(diagnosis.Name, name, "")
			if first := d.first[name]; first != nil && first.Err.Error() != result.Err.Error() {
				diagnosis.Advice = "this shows only with the lines above, so a stand-in may need a truer value"
			}
		}
		changed = d.add(r, diagnosis, name) || changed
	}
	return changed
}

func (d *doctorCommand) find(kind, name string) *obstacle {
	if at := slices.IndexFunc(d.found, func(o *obstacle) bool { return o.Kind == kind && o.Name == name }); at >= 0 {
		return d.found[at]
	}
	return nil
}

// add notes an obstacle, and reports whether it is new and has a mend, which is now in force.
func (d *doctorCommand) add(r *run, diagnosis doctor.Diagnosis, nodes ...string) (changed bool) {
	if known := d.find(diagnosis.Kind, diagnosis.Name); known != nil {
		known.nodes = append(known.nodes, nodes...)
		return false
	}
	d.found = append(d.found, &obstacle{Diagnosis: diagnosis, nodes: nodes})
	for _, mend := range diagnosis.Mends {
		if !mend.Untried && !slices.Contains(d.tried, mend) && r.try(mend) {
			d.tried, changed = append(d.tried, mend), true
		}
	}
	return changed
}

// replace gives a mend that was tried another value.
func (d *doctorCommand) replace(r *run, better doctor.Mend) {
	lists := [][]doctor.Mend{d.tried}
	for _, o := range d.found {
		lists = append(lists, o.Mends)
	}
	for _, mends := range lists {
		for i := range mends {
			if mends[i].Flag == better.Flag && mends[i].Key == better.Key {
				mends[i] = better
			}
		}
	}
	r.try(better)
}

func (s *session) try(mend doctor.Mend) bool {
	if mend.Key != "" {
		mend.Value = mend.Key + "=" + mend.Value
	}
	return s.flags.set(s.flags.Lookup(mend.Flag), mend.Value) == nil
}

func (d *doctorCommand) describe() *report.Doctor {
	described := &report.Doctor{Obstacles: []report.Obstacle{}, Config: doctor.Lines(d.tried), Mended: len(d.last) - len(d.failing())}
	for _, o := range d.found {
		if o.all {
			o.nodes = slices.Collect(maps.Keys(d.last))
		}
		if o.Kind == doctor.Broken {
			o.Name = ""
		}
		described.Obstacles = append(described.Obstacles, report.Obstacle{
			Kind: o.Kind, Name: o.Name, Message: o.Message, File: o.Pos.File, Line: o.Pos.Line, Advice: o.Advice,
			Nodes: append([]string{}, slices.Compact(slices.Sorted(slices.Values(o.nodes)))...), Config: doctor.Lines(o.Mends),
		})
	}
	return described
}

// givenFlags returns what the command line said of the repository, for a draft to keep.
func (d *doctorCommand) givenFlags(s *session) (given []doctor.Mend) {
	for _, name := range []string{"code", "basemodulepath", "environment", "puppet", "hiera-config", "facts", "nodes", "os", "each-class"} {
		flag := s.flags.Lookup(name)
		value := flag.Value.String()
		if list, isList := flag.Value.(interface{ GetSlice() []string }); isList {
			value = strings.Join(list.GetSlice(), "\n")
		}
		if s.flags.traits[name]&(readsPath|pathList) == readsPath && !filepath.IsAbs(value) {
			value, _ = filepath.Rel(absolute(filepath.Dir(s.configFile())), absolute(value)) // both are absolute
		}
		if flag.Changed && s.config.section(name) == nil {
			given = append(given, doctor.Mend{Flag: name, Value: value})
		}
	}
	return given
}

func (s *session) configFile() string { return cmp.Or(s.flags.config, configName) }

func (d *doctorCommand) writeConfig(r *run, mends []doctor.Mend) error {
	file := r.configFile()
	if info, err := os.Lstat(file); err == nil && r.flags.sandbox && !info.Mode().IsRegular() {
		return fmt.Errorf("--write: %s is no plain file", file)
	} else if err != nil && !staysIn(filepath.Dir(file), file) {
		return fmt.Errorf("--write: %s is a link that leads nowhere", file)
	}
	existing, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--write: %w", err)
	}
	if len(mends) == 0 {
		return nil
	}
	text, err := doctor.Draft(existing, mends)
	if err == nil {
		err = os.WriteFile(file, text, 0o666)
	}
	if err != nil {
		return fmt.Errorf("--write: %s: %w", file, err)
	}
	r.Note("wrote " + file + "; check its stand-in values")
	return nil
}
