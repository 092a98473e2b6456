package profile

import (
	"strings"
	"time"
)

// room is how many frames, calls or files a Fleet takes in before it asks what they cost.
const room = 100_000

// Fleet is the sum of profiles. The zero Fleet is empty.
//
// Its size follows the code, not the number of nodes. Only names that hold a node's
// own, as a Hiera key may, could make it grow for ever; see admits.
type Fleet struct {
	spots     []spot
	spotIndex map[Frame]int
	calls     []Call // their frames are spots
	callIndex map[[2]int32]int
	firstUse  map[string]time.Duration

	nodes, functions, lookups int
	folded                    int // calls that were counted as part of their callers
}

// spot is a frame with its cost over the fleet.
type spot struct {
	Frame
	cost
	nodes int
}

// admits reports whether a table has a place for something new. Beyond its room
// the price doubles with each thousand entries, so a late culprit still gets in.
func admits(entries int, spent time.Duration) bool {
	return entries < room || spent>>((entries-room)/1000) >= time.Millisecond
}

// Add takes in one node.
func (f *Fleet) Add(p *Profile) {
	if f.spotIndex == nil {
		f.spotIndex, f.callIndex, f.firstUse = map[Frame]int{}, map[[2]int32]int{}, map[string]time.Duration{}
	}
	f.nodes, f.functions, f.lookups = f.nodes+1, f.functions+p.Functions, f.lookups+p.Lookups
	costs, totals := p.costs()
	spots := make([]int, len(p.Frames))
	for i, frame := range p.Frames {
		spots[i] = f.addSpot(frame, costs[i])
	}
	places, folded := make([]int, len(p.Calls)), make([]bool, len(p.Calls))
	for i, call := range p.Calls {
		parent := -1
		if call.Parent >= 0 {
			parent, folded[i] = places[call.Parent], folded[call.Parent]
		}
		if !folded[i] {
			places[i] = f.place(parent, spots[call.Frame], totals[i])
		}
		if folded[i] = folded[i] || places[i] < 0; folded[i] {
			places[i], f.folded = parent, f.folded+call.Count
		} else {
			f.calls[places[i]].Count += call.Count
		}
		if places[i] >= 0 {
			f.calls[places[i]].Self += call.Self
		}
	}
	for file, spent := range p.FirstUse {
		if _, known := f.firstUse[file]; !known && !admits(len(f.firstUse), spent) {
			file = ""
		}
		f.firstUse[strings.Clone(file)] += spent
	}
}

// addSpot returns the index of the frame's spot, or -1.
func (f *Fleet) addSpot(frame Frame, more cost) int {
	index, known := f.spotIndex[frame]
	if !known {
		if !admits(len(f.spots), more.total) {
			return -1
		}
		frame, index = frame.clone(), len(f.spots)
		f.spotIndex[frame], f.spots = index, append(f.spots, spot{Frame: frame})
	}
	s := &f.spots[index]
	s.nodes, s.calls, s.self, s.total = s.nodes+1, s.calls+more.calls, s.self+more.self, s.total+more.total
	return index
}

// place returns the index of a call in the fleet's tree, or -1.
func (f *Fleet) place(parent, spot int, spent time.Duration) int {
	key := [2]int32{int32(parent), int32(spot)}
	index, known := f.callIndex[key]
	if !known {
		if spot < 0 || !admits(len(f.calls), spent) {
			return -1
		}
		index = len(f.calls)
		f.callIndex[key], f.calls = index, append(f.calls, Call{Parent: parent, Frame: spot})
	}
	return index
}

func (f Frame) clone() Frame {
	return Frame{clone(f.Kind), clone(f.Name), clone(f.File), f.Line}
}

func clone[T ~string](text T) T { return T(strings.Clone(string(text))) }
