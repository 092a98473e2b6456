package profile

import (
	"io"

	pprof "github.com/google/pprof/profile"
)

// WritePprof writes the call tree for go tool pprof, with Puppet's code as the frames.
func (f *Fleet) WritePprof(w io.Writer) error {
	// The mapping says that all is known, or pprof would look for a program to read symbols from.
	mapping := &pprof.Mapping{ID: 1, File: "puppet", HasFunctions: true, HasFilenames: true, HasLineNumbers: true}
	out := &pprof.Profile{
		SampleType:        []*pprof.ValueType{{Type: "calls", Unit: "count"}, {Type: "time", Unit: "nanoseconds"}},
		DefaultSampleType: "time", Mapping: []*pprof.Mapping{mapping},
	}
	for i, s := range f.spots {
		// With a system name pprof would take "a::b" for C++, and shorten it.
		function := &pprof.Function{ID: uint64(i + 1), Name: string(s.Kind) + " " + s.Name, Filename: s.File, StartLine: int64(s.Line)}
		out.Function = append(out.Function, function)
		out.Location = append(out.Location, &pprof.Location{ID: function.ID, Mapping: mapping, Line: []pprof.Line{{Function: function, Line: int64(s.Line)}}})
	}
	for i, call := range f.calls {
		sample := &pprof.Sample{Value: []int64{int64(call.Count), int64(call.Self)}}
		for at := i; at >= 0; at = f.calls[at].Parent {
			sample.Location = append(sample.Location, out.Location[f.calls[at].Frame])
		}
		out.Sample = append(out.Sample, sample)
	}
	return out.Write(w)
}
