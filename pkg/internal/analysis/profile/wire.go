package profile

import (
	"encoding/binary"
	"errors"
	"time"

	"troupe/pkg/internal/observe"
)

// A profile travels as a row of varints, since one dispatcher reads those of all the
// workers. A text is its length and its bytes. A shared text is 0 and a text the
// first time, and later the number, from 1, of the shared text that it repeats.
//
//	functions, lookups
//	count × (shared kind, name, shared file, line)
//	count × (parent + 1, frame, count, self in nanoseconds)
//	count × (shared file, first use in nanoseconds)

// MarshalBinary implements encoding.BinaryMarshaler.
func (p *Profile) MarshalBinary() ([]byte, error) {
	w := writer{out: make([]byte, 0, 48*len(p.Frames)+8*len(p.Calls)), known: map[string]int{}}
	w.numbers(p.Functions, p.Lookups, len(p.Frames))
	for _, frame := range p.Frames {
		w.shared(string(frame.Kind))
		w.text(frame.Name)
		w.shared(frame.File)
		w.numbers(frame.Line)
	}
	w.numbers(len(p.Calls))
	for _, call := range p.Calls {
		w.numbers(call.Parent+1, call.Frame, call.Count, int(call.Self))
	}
	w.numbers(len(p.FirstUse))
	for file, spent := range p.FirstUse {
		w.shared(file)
		w.numbers(int(spent))
	}
	return w.out, nil
}

type writer struct {
	out   []byte
	known map[string]int
}

func (w *writer) numbers(numbers ...int) {
	for _, number := range numbers {
		w.out = binary.AppendUvarint(w.out, uint64(number))
	}
}

func (w *writer) text(text string) {
	w.numbers(len(text))
	w.out = append(w.out, text...)
}

func (w *writer) shared(text string) {
	number := w.known[text]
	w.numbers(number)
	if number == 0 {
		w.text(text)
		w.known[text] = len(w.known) + 1
	}
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler. The profile's texts are parts
// of one string, so copy those that are to outlive it.
func (p *Profile) UnmarshalBinary(data []byte) error {
	const unbounded = 1 << 62
	r := reader{data: data, whole: string(data)}
	*p = Profile{Functions: r.below(unbounded), Lookups: r.below(unbounded)}
	p.Frames = make([]Frame, r.length())
	for i := range p.Frames {
		p.Frames[i] = Frame{observe.Kind(r.shared()), r.text(), r.shared(), r.below(unbounded)}
	}
	p.Calls = make([]Call, r.length())
	for i := range p.Calls {
		p.Calls[i] = Call{r.below(i+1) - 1, r.below(len(p.Frames)), r.below(unbounded), time.Duration(r.below(unbounded))}
	}
	for range r.length() {
		if p.FirstUse == nil {
			p.FirstUse = map[string]time.Duration{}
		}
		file := r.shared()
		p.FirstUse[file] = time.Duration(r.below(unbounded))
	}
	if r.broken {
		*p = Profile{}
		return errors.New("the profile is malformed")
	}
	return nil
}

// reader gives zeros once it is broken.
type reader struct {
	data   []byte
	whole  string
	at     int
	known  []string
	broken bool
}

func (r *reader) below(limit int) int {
	number, size := binary.Uvarint(r.data[r.at:])
	if r.broken = r.broken || size <= 0 || number >= uint64(limit); r.broken {
		return 0
	}
	r.at += size
	return int(number)
}

// length reads a count of things that each take a byte or more.
func (r *reader) length() int {
	count := r.below(len(r.data))
	if r.broken = r.broken || count > len(r.data)-r.at; r.broken {
		return 0
	}
	return count
}

func (r *reader) text() string {
	size := r.length()
	r.at += size
	return r.whole[r.at-size : r.at]
}

func (r *reader) shared() string {
	if number := r.below(len(r.known) + 1); number > 0 {
		return r.known[number-1]
	}
	r.known = append(r.known, r.text())
	return r.known[len(r.known)-1]
}
