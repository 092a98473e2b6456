// Package span implements lengths of time as Puppet's Timespan counts, prints
// and parses them. Unlike a time.Duration, a Span may be longer than 292 years.
package span

import (
	"cmp"
	"errors"
	"math"
	"math/big"
)

// Span is a number of nanoseconds.
type Span struct {
	Seconds int64 // rounded down
	Nanos   int32 // from 0 to 999,999,999
}

// The units, in nanoseconds.
const (
	Microsecond = 1000
	Millisecond = 1000 * Microsecond
	Second      = 1000 * Millisecond
	Minute      = 60 * Second
	Hour        = 60 * Minute
	Day         = 24 * Hour
)

// ErrRange is the error for a length whose seconds do not fit in 64 bits.
var ErrRange = errors.New("times beyond 64 bits of seconds")

// Of returns the span of so many nanoseconds.
func Of(nanos *big.Int) (Span, error) {
	seconds, rest := new(big.Int).DivMod(nanos, big.NewInt(Second), new(big.Int))
	if !seconds.IsInt64() {
		return Span{}, ErrRange
	}
	return Span{seconds.Int64(), int32(rest.Int64())}, nil
}

// Total returns the span in nanoseconds.
func (s Span) Total() *big.Int {
	total := Times(s.Seconds, Second)
	return total.Add(total, big.NewInt(int64(s.Nanos)))
}

// Times returns count units, in nanoseconds.
func Times(count, unit int64) *big.Int {
	return new(big.Int).Mul(big.NewInt(count), big.NewInt(unit))
}

// Truncate drops the fraction of a number of nanoseconds.
func Truncate(nanos float64) (*big.Int, error) {
	if math.IsNaN(nanos) || math.IsInf(nanos, 0) {
		return nil, errors.New("a time must be a finite number")
	}
	whole, _ := big.NewFloat(nanos).Int(nil)
	return whole, nil
}

// Float returns the span in seconds.
func (s Span) Float() float64 {
	seconds, _ := new(big.Rat).SetFrac(s.Total(), big.NewInt(Second)).Float64()
	return seconds
}

// Compare orders spans by length.
func (s Span) Compare(t Span) int {
	return cmp.Or(cmp.Compare(s.Seconds, t.Seconds), cmp.Compare(s.Nanos, t.Nanos))
}

func (s Span) String() string { return defaultLayouts()[0].Format(s) }
