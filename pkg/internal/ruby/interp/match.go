package interp

import (
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/regex"
	"troupe/pkg/internal/rubyfmt"
)

// CompileRegexp is Regexp.new without the object.
func (vm *VM) CompileRegexp(source *String, flags regex.Flags) *regex.Regexp {
	if source.enc != UTF8 && !rubyfmt.IsASCII(source.text) {
		vm.Decline("a regular expression made of a binary string")
	}
	re, err := regex.Compile(source.text, flags)
	if err == nil {
		return re
	}
	failure := diag.From(diag.Internal, err)
	if failure.Kind == diag.Compile {
		Raise(RegexpError, "%s", failure.Message)
	}
	panic(failure)
}

// Match is the Data of a MatchData.
type Match struct {
	Regexp   *regex.Regexp
	Text     string
	Encoding Encoding
	Offsets  []int // as Regexp.Find gives them
}

// Group returns a new string of what a group has matched, or nil.
func (m *Match) Group(number int) Value {
	if text, took := regex.Group(m.Text, m.Offsets, number); took {
		return NewEncoded(text, m.Encoding)
	}
	return nil
}

// matchSlot holds a frame's $~. Most matches are never asked for, so each overwrites the last,
// and becomes a MatchData only on demand.
type matchSlot struct {
	found  Match
	object Value // nil until then
	room   [6]int
}

// RecordMatch sets $~ of the Ruby code that is running. The result holds until more Ruby code runs.
func (vm *VM) RecordMatch(re *regex.Regexp, text string, encoding Encoding, offsets []int) *Match {
	if vm.frame == nil {
		return &Match{re, text, encoding, append([]int(nil), offsets...)}
	}
	home := vm.frame.home
	if home.match == nil {
		home.match = new(matchSlot)
		home.match.found.Offsets = home.match.room[:0]
	}
	home.matched, home.matchedAt, home.match.object = true, vm.moment, nil
	m := &home.match.found
	m.Regexp, m.Text, m.Encoding, m.Offsets = re, text, encoding, append(m.Offsets[:0], offsets...)
	return m
}

// SetLastMatch sets $~ to nil or a MatchData.
func (vm *VM) SetLastMatch(match Value) {
	if vm.frame == nil {
		return
	}
	home := vm.frame.home
	home.matched, home.matchedAt = false, vm.moment
	if m, ok := DataOf[*Match](match); ok {
		vm.RecordMatch(m.Regexp, m.Text, m.Encoding, m.Offsets)
		home.match.object = match
	}
}

// LastMatch returns $~ of the Ruby code that is running.
func (vm *VM) LastMatch() Value {
	if vm.frame == nil || vm.frame.lastMatch() == nil {
		return nil
	}
	return vm.frame.home.matchValue()
}

// SaveLastMatch returns what puts $~ back as it is now. That is no read of it.
func (vm *VM) SaveLastMatch() (restore func()) {
	if vm.frame == nil {
		return func() {}
	}
	home := vm.frame.home
	slot, matched, at := home.match, home.matched, home.matchedAt
	if matched {
		kept := *slot
		kept.found.Offsets = slices.Clone(slot.found.Offsets)
		slot = &kept
	}
	return func() { home.match, home.matched, home.matchedAt = slot, matched, at }
}

// lastMatch returns $~, or nil. A block that outlives its file's top level shares that with its earlier calls.
func (f *frame) lastMatch() *matchSlot {
	vm, home := f.vm, f.home
	if home.done && home.matchedAt < vm.moment {
		vm.Entangle()
		if home.matchedAt < vm.calledAt {
			vm.Decline("reading $~ before a match, where an earlier call may have left one")
		}
	}
	if !home.matched {
		return nil
	}
	return home.match
}

// matchValue returns the $~ of a frame that is a home.
func (f *frame) matchValue() Value {
	if !f.matched {
		return nil
	}
	if f.match.object == nil {
		found := f.match.found
		found.Offsets = slices.Clone(found.Offsets)
		f.match.object = f.vm.NewObject(MatchDataClass, &found)
	}
	return f.match.object
}
