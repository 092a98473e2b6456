package fleet

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/analysis/doctor"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/input/puppetfile"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/report"
)

// maxDoctorRounds bounds how many obstacles, one behind the other, are found for a node.
const maxDoctorRounds = 60

// examination compiles in rounds. A compile shows only its first fault, so each
// round tries the mends of the one before on the nodes that still fail.
type examination struct {
	request *Request // the run's, with all that was tried
	found   []*obstacle
	tried   []doctor.Mend
	// first is each node as it is, and last as it is with all that was tried.
	first, last map[string]*nodeResult
}

type obstacle struct {
	doctor.Diagnosis
	nodes []string
	all   bool // it blocks every node
}

// Doctor says what stands between a repository and a clean compile. The mends are
// those that it tried, on its own copy of the request.
func (s *Session) Doctor(ctx context.Context, request Request) (*report.Report, []doctor.Mend, error) {
	r, err := s.newRun(request)
	if err != nil {
		return nil, nil, err
	}
	defer r.close()
	r.opener.Version, r.opener.Missing = r.configVersion, map[string]puppetfile.Got{}
	d := &examination{request: &r.request, last: map[string]*nodeResult{}}
	for round, changed := 0, true; changed && round < maxDoctorRounds; round++ {
		if changed, err = d.round(ctx, r); err != nil {
			return nil, nil, err
		}
		if round == 0 {
			d.first = maps.Clone(d.last)
		}
	}
	r.request.StandIns.Stubs = request.StandIns.Stubs // the report is of the nodes as they are
	for _, result := range d.first {
		r.record(result, result.status())
	}
	summary, err := r.finish("doctor", func(summary *report.Report) { summary.Doctor = d.describe() })
	return summary, d.tried, err
}

// round compiles the nodes that still fail, and reports whether it found a mend to try.
func (d *examination) round(ctx context.Context, r *run) (changed bool, err error) {
	side, err := r.opener.Open(ctx, d.request.Code)
	if err != nil {
		return false, err
	}
	if len(d.last) == 0 {
		d.findNodes(side)
	}
	nodes, err := r.openNodes(ctx, &d.request.Nodes, side)
	if err != nil {
		return false, err
	}
	verb := "examining"
	if len(d.last) > 0 {
		verb, nodes = "", inventory.Only(nodes, d.failing())
	}
	var mu sync.Mutex
	err = r.send(ctx, batch{
		verb: verb, spec: job.Spec{Work: job.CompileWork, Engine: job.Native}, sides: []code.Side{side}, nodes: nodes,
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
	for _, name := range slices.Sorted(maps.Keys(r.opener.Missing)) {
		d.add(missingModule(r.opener.Missing[name]))
		d.find(doctor.Module, name).all = true // no run can be made
	}
	// Missing data shows as missing keys, for which stand-ins would be the wrong mend.
	for _, diagnosis := range d.findData(side) {
		changed = d.add(diagnosis, d.failing()...) || changed
	}
	if !changed {
		changed = d.diagnoseFailures(side)
	}
	return changed && len(d.failing()) > 0, nil
}

func (d *examination) failing() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.last)), func(name string) bool { return d.last[name].Err == nil })
}

func (d *examination) diagnoseFailures(side code.Side) (changed bool) {
	before := slices.Clone(d.tried)
	for _, name := range d.failing() {
		result := d.last[name]
		if better, ok := doctor.Retype(result.Err); ok && slices.ContainsFunc(before, func(m doctor.Mend) bool { return m.Flag == better.Flag && m.Key == better.Key && m != better }) {
			d.replace(better)
			changed = true
			continue
		}
		source, _ := side.Snapshot.ReadFile(result.Err.Pos.File) // it only helps to guess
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
		changed = d.add(diagnosis, name) || changed
	}
	return changed
}

func (d *examination) find(kind, name string) *obstacle {
	if at := slices.IndexFunc(d.found, func(o *obstacle) bool { return o.Kind == kind && o.Name == name }); at >= 0 {
		return d.found[at]
	}
	return nil
}

// add notes an obstacle, and reports whether it is new and has a mend, which is now in force.
func (d *examination) add(diagnosis doctor.Diagnosis, nodes ...string) (changed bool) {
	if known := d.find(diagnosis.Kind, diagnosis.Name); known != nil {
		known.nodes = append(known.nodes, nodes...)
		return false
	}
	d.found = append(d.found, &obstacle{Diagnosis: diagnosis, nodes: nodes})
	for _, mend := range diagnosis.Mends {
		if !mend.Untried && !slices.Contains(d.tried, mend) && d.request.try(mend) {
			d.tried, changed = append(d.tried, mend), true
		}
	}
	return changed
}

// replace gives a mend that was tried another value.
func (d *examination) replace(better doctor.Mend) {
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
	d.request.try(better)
}

func (d *examination) describe() *report.Doctor {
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
