package types

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"time"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types/span"
	"troupe/pkg/internal/puppet/value"
)

type (
	// Timespan is a length of time.
	Timespan struct{ span.Span }
	// Timestamp is a moment.
	Timestamp struct {
		Since span.Span // the start of 1970
	}
)

// TimestampOf returns the moment t.
func TimestampOf(t time.Time) Timestamp {
	return Timestamp{span.Span{Seconds: t.Unix(), Nanos: int32(t.Nanosecond())}}
}

// Time returns the moment in UTC.
func (t Timestamp) Time() time.Time {
	const beyondGo = 1 << 55
	if t.Since.Seconds > beyondGo || t.Since.Seconds < -beyondGo {
		panic(diag.Decline("dates over a billion years away"))
	}
	return time.Unix(t.Since.Seconds, int64(t.Since.Nanos)).UTC()
}

func (t Timestamp) String() string {
	moment := t.Time()
	return fmt.Sprintf("%.4d", moment.Year()) + moment.Format("-01-02T15:04:05.000000000 UTC")
}

// Kind makes a Timespan a value.
func (Timespan) Kind() value.Kind { return value.KindRich }

// Kind makes a Timestamp a value.
func (Timestamp) Kind() value.Kind { return value.KindRich }

// TypeName returns "Timespan".
func (Timespan) TypeName() string { return "Timespan" }

// TypeName returns "Timestamp".
func (Timestamp) TypeName() string { return "Timestamp" }

// Equal reports whether other is the same length, or a number of as many seconds.
func (t Timespan) Equal(other value.Value) bool { return tied(Order(t, other)) }

// Equal reports whether other is the same moment, or a number of as many seconds.
func (t Timestamp) Equal(other value.Value) bool { return tied(Order(t, other)) }

func tied(order int, ok bool) bool { return ok && order == 0 }

func (t Timespan) dataType() *dataType {
	return &dataType{kind: kTimespan, rare: &rare{from: &t.Span, to: &t.Span}}
}

func (t Timestamp) dataType() *dataType {
	return &dataType{kind: kTimestamp, rare: &rare{from: &t.Since, to: &t.Since}}
}

func lengthOf(v value.Value) (span.Span, bool) {
	switch v := v.(type) {
	case Timespan:
		return v.Span, true
	case Timestamp:
		return v.Since, true
	}
	return span.Span{}, false
}

func orderBySeconds(length span.Span, number value.Value) (int, bool) {
	switch number := number.(type) {
	case value.Int:
		return cmp.Compare(length.Seconds, int64(number)), true
	case value.Float:
		return cmp.Compare(length.Float(), float64(number)), true
	}
	return 0, false
}

// inRange returns a span, and declines one that Ruby's unlimited integers could hold and we cannot.
func inRange(length span.Span, err error) span.Span {
	if err == span.ErrRange { //nolint:errorlint // never wrapped
		panic(diag.Decline("%v", err))
	}
	return must(length, err)
}

// nanosIn returns a number of seconds in nanoseconds, or nil if it is no number.
func nanosIn(seconds value.Value) *big.Int {
	switch seconds := seconds.(type) {
	case value.Int:
		return span.Times(int64(seconds), span.Second)
	case value.Float:
		return must(span.Truncate(float64(seconds) * span.Second))
	}
	return nil
}

// Negate returns -v for a Timespan. It reports false for anything else.
func Negate(v value.Value) (value.Value, bool) {
	length, ok := v.(Timespan)
	nanos := length.Total()
	return Timespan{inRange(span.Of(nanos.Neg(nanos)))}, ok
}

// Arithmetic applies one of + - * / % << >> where an operand is a Timespan or a
// Timestamp, or + to a URI. It reports false for other operands, and unwinds if they do not go together.
func Arithmetic(operator string, a, b value.Value) (value.Value, bool) {
	if base, ok := a.(URI); ok && operator == "+" {
		return base.join(b), true
	}
	_, leftIsTime := lengthOf(a)
	_, rightIsTime := lengthOf(b)
	if !leftIsTime && !rightIsTime {
		return nil, false
	}
	left, right := a, b
	switch {
	case leftIsTime || nanosIn(a) == nil:
	case operator == "+" || operator == "*":
		left, right = b, a
	case operator == "-" && b.(value.Rich).TypeName() == "Timespan":
		left = Timespan{inRange(span.Of(nanosIn(a)))}
	}
	var result value.Value
	if length, isSpan := left.(Timespan); operator == "+" || operator == "-" {
		result = addTimes(left, right, operator == "-")
	} else if isSpan {
		result = length.scale(operator, right)
	}
	if result == nil {
		diag.Failf("the operator %s does not apply to %s and %s", operator, value.TypeName(a), value.TypeName(b))
	}
	return result, true
}

func addTimes(a, b value.Value, subtract bool) value.Value {
	left, ok := lengthOf(a)
	right := nanosIn(b)
	if length, isTime := lengthOf(b); isTime {
		right = length.Total()
	}
	if !ok || right == nil {
		return nil
	}
	// The result counts moments: one is a Timestamp, none a Timespan, and any other number nonsense.
	moments := 0
	if _, is := b.(Timestamp); is {
		moments = 1
	}
	if subtract {
		moments = -moments
		right.Neg(right)
	}
	if _, is := a.(Timestamp); is {
		moments++
	}
	switch sum := inRange(span.Of(right.Add(right, left.Total()))); moments {
	case 0:
		return Timespan{sum}
	case 1:
		return Timestamp{sum}
	}
	return nil
}

func (t Timespan) scale(operator string, by value.Value) value.Value {
	nanos := t.Total()
	approximate, _ := new(big.Float).SetInt(nanos).Float64()
	if zero, _ := value.AsFloat(by); operator != "*" && isNumber(by) && zero == 0 {
		diag.Failf("division by zero")
	}
	switch by := by.(type) {
	case Timespan:
		if operator != "/" {
			return nil
		} else if by.Span == (span.Span{}) {
			diag.Failf("division by zero")
		}
		ratio, _ := new(big.Rat).SetFrac(nanos, by.Total()).Float64()
		return value.Float(ratio)
	case value.Int:
		switch factor := big.NewInt(int64(by)); operator {
		case "*":
			return Timespan{inRange(span.Of(nanos.Mul(nanos, factor)))}
		case "/":
			if by < 0 {
				nanos.Neg(nanos)
			}
			return Timespan{inRange(span.Of(nanos.Div(nanos, factor.Abs(factor))))}
		case "%":
			return (value.Int(t.Seconds)%by + by) % by
		}
	case value.Float:
		switch operator {
		case "*":
			return Timespan{inRange(span.Of(must(span.Truncate(approximate * float64(by)))))}
		case "/":
			return Timespan{inRange(span.Of(must(span.Truncate(math.Floor(approximate / float64(by))))))}
		}
	}
	return nil
}

func (a arguments) timeRange() *dataType {
	a.need(0, 2)
	var ends [2]*span.Span
	for i, v := range a.list {
		if value.IsDefault(v) || value.IsUndef(v) {
			continue
		} else if a.base.kind == kTimespan && (v.Kind() == value.KindFloat || v.Kind() == value.KindHash && !a.base.constructs(v)) {
			panic(diag.Decline("this %s as a limit of Timespan[]", value.TypeName(v))) // Puppet does not convert it as new() does
		}
		length, _ := lengthOf(Env{}.convert(bare[a.base.kind], []value.Value{v}))
		ends[i] = &length
	}
	a.ordered(ends[0] == nil || ends[1] == nil || ends[0].Compare(*ends[1]) <= 0)
	return &dataType{kind: a.base.kind, rare: &rare{from: ends[0], to: ends[1]}}
}
