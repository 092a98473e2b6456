package profile

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/report"
)

// randomProfile records a compile of few names, so that they repeat and recurse.
func randomProfile(random *rand.Rand) *Profile {
	r := NewRecorder()
	kinds := []observe.Kind{observe.Class, observe.Function, observe.Function, observe.Lookup, observe.Parse}
	depths := []int{r.Enter(observe.Step{Kind: observe.Phase, Name: "evaluate"})}
	for range random.IntN(200) {
		if len(depths) > 1 && random.IntN(2) == 0 {
			keep := 1 + random.IntN(len(depths)-1) // as a failure leaves several steps at once
			r.Leave(depths[keep])
			depths = depths[:keep]
			continue
		}
		name := fmt.Sprint("n", random.IntN(4))
		depths = append(depths, r.Enter(observe.Step{Kind: kinds[random.IntN(len(kinds))], Name: name, Pos: diag.Pos{File: name + ".pp", Line: 3}}))
	}
	return r.Finish()
}

func TestTimesAddUpAndSurviveTheWire(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 200 {
		sent, got := randomProfile(random), &Profile{}
		data, _ := sent.MarshalBinary()
		if err := got.UnmarshalBinary(data); err != nil || !reflect.DeepEqual(sent, got) {
			t.Fatalf("sent %+v, got %+v, %v", sent, got, err)
		}
		if err := new(Profile).UnmarshalBinary(data[:random.IntN(len(data))]); err == nil {
			t.Fatal("a profile that was cut short is accepted")
		}
		costs, totals := got.costs()
		var self time.Duration
		for _, c := range costs {
			if self += c.self; c.self < 0 || c.total < c.self || c.total > got.Total() {
				t.Fatalf("%+v in a compile of %v", c, got.Total())
			}
		}
		if self != got.Total() || totals[0] != self {
			t.Fatalf("self times add up to %v and the root to %v, of %v", self, totals[0], got.Total())
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	seed, _ := randomProfile(rand.New(rand.NewPCG(1, 2))).MarshalBinary()
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		var p Profile
		if p.UnmarshalBinary(data) != nil {
			return
		}
		var fleet Fleet
		fleet.Add(&p)
		if len(fleet.spots) > len(p.Frames) {
			t.Errorf("%d spots from %d frames", len(fleet.spots), len(p.Frames))
		}
		fleet.Describe(&report.Report{})
	})
}

func TestFirstUseIsApart(t *testing.T) {
	r := NewRecorder()
	r.Enter(observe.Step{Kind: observe.Class, Name: "a"})
	loading := r.Enter(observe.Step{Kind: observe.Parse, Name: "a.pp"})
	r.Leave(r.Enter(observe.Step{Kind: observe.Function, Name: "at_load"}))
	r.Count(observe.Function)
	r.clock.lost -= time.Hour
	r.Leave(loading)
	r.Count(observe.Lookup)
	p := r.Finish()
	if p.FirstUse["a.pp"] < time.Hour || p.Total() >= time.Hour || len(p.Frames) != 1 || p.Functions != 0 || p.Lookups != 1 {
		t.Errorf("got %+v", p)
	}
}

// flat is a compile whose one phase calls each frame once.
func flat(frames []Frame, times ...time.Duration) *Profile {
	p := &Profile{Frames: append([]Frame{{Kind: observe.Phase, Name: "evaluate"}}, frames...), Calls: []Call{{Parent: -1, Count: 1}}}
	for i, spent := range times {
		p.Calls = append(p.Calls, Call{Frame: i + 1, Count: 1, Self: spent})
	}
	return p
}

func TestARepeatLowersAllButTheHostsTime(t *testing.T) {
	frames := []Frame{{Kind: observe.Class}, {Kind: observe.Function}, {Kind: observe.Host}}
	p := flat(frames, 9, 2, 100)
	p.Refine(flat(frames[:2], 1, 1))
	p.Refine(flat(frames, 3, 7, 0))
	if want := flat(frames, 3, 2, 100); !reflect.DeepEqual(p, want) {
		t.Errorf("got %+v, want %+v", p, want)
	}
}

func TestMemoryDoesNotFollowTheNodes(t *testing.T) {
	var fleet Fleet
	shared := Frame{Kind: observe.Class, Name: "shared"}
	for range 1000 {
		fleet.Add(flat([]Frame{shared}, time.Microsecond))
	}
	if len(fleet.spots) != 2 || len(fleet.calls) != 2 {
		t.Fatalf("%d spots and %d calls for two frames", len(fleet.spots), len(fleet.calls))
	}
	const more = room + 20_000
	for node := range more {
		fleet.Add(flat([]Frame{{Kind: observe.Lookup, Name: fmt.Sprint("key.", node)}}, time.Microsecond))
	}
	fleet.Add(flat([]Frame{{Kind: observe.Function, Name: "late"}}, time.Second))
	if len(fleet.spots) > room+1 || len(fleet.calls) > room+1 {
		t.Errorf("%d spots and %d calls, with room for %d", len(fleet.spots), len(fleet.calls), room)
	}
	var r report.Report
	fleet.Describe(&r)
	if want := Milliseconds(time.Second + (1000+more)*time.Microsecond); r.Hotspots[0].Name != "late" || r.Profile.Flame[0].Total != want || r.Profile.Folded == 0 {
		t.Errorf("top %+v, total %v (want %v), folded %d", r.Hotspots[0], r.Profile.Flame[0].Total, want, r.Profile.Folded)
	}
}

func TestAComparisonSeesThroughMovedLinesAndJitter(t *testing.T) {
	at := func(line int) []Frame {
		return []Frame{{observe.Class, "moved", "a.pp", line}, {observe.Function, "worse", "b.pp", line}, {observe.Template, "new", "c.erb", 1}}
	}
	var c Comparison
	c.Add(flat(at(1)[:2], 10*time.Millisecond, time.Millisecond), flat(at(8), 12*time.Millisecond, 9*time.Millisecond, time.Microsecond), 4, 5)
	r := c.Report("main")
	if len(r.Slower) != 1 || r.Slower[0].Code != (report.Code{Kind: "function", Name: "worse", File: "b.pp", Line: 8}) {
		t.Errorf("slower: %+v", r.Slower)
	}
	if len(r.MoreCalls) != 1 || r.MoreCalls[0].Name != "new" || r.Before.Resources != 4 || r.After.Resources != 5 {
		t.Errorf("got %+v", r)
	}
}
