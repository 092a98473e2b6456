// Package yaml reads YAML as Ruby's Psych does, into a small tree that knows
// neither Puppet nor our Ruby. It has a parser of its own because Go's
// libraries and Ruby's libyaml disagree on which documents are valid, and on what some mean.
package yaml

import (
	"math/big"
	"time"

	"troupe/pkg/internal/diag"
)

// MaxAliased is the most values that the aliases of one document may stand for.
const MaxAliased = 2 << 20

// Kind says which Ruby class a Value has, and so which of its fields are set.
type Kind uint8

// The kinds of value.
const (
	Null   Kind = iota
	Bool        // Bool
	Int         // Int
	BigInt      // Big; beyond 64 bits
	Float       // Float
	String      // Text
	Binary      // Text; a String in Ruby's ASCII-8BIT
	Symbol      // Text
	Date        // Time, at midnight UTC; Text as written
	Time        // Time, in timefmt.Local if no zone was written; Text as written
	Seq         // Items
	Map         // Pairs
	Object      // Class, with Text, Items or Pairs as written: anything under a !ruby/ tag
)

// Value is a node of a document. An alias is the very node that it names, so
// the tree may share nodes, but it has no cycles.
type Value struct {
	Kind         Kind
	Bool         bool
	Anchored     bool // aliases may lead here too
	Line, Column int
	Int          int64
	Float        float64
	Text         string
	Class        string
	Big          *big.Int
	Time         *time.Time
	Items        []*Value
	Pairs        []Pair // in order, with merges applied and no key twice
}

// Pair is one entry of a map.
type Pair struct{ Key, Value *Value }

// Get returns the entry whose key is the given string or symbol, or nil.
func (v *Value) Get(key string) *Value {
	for _, pair := range v.Pairs {
		if (pair.Key.Kind == String || pair.Key.Kind == Symbol) && pair.Key.Text == key {
			return pair.Value
		}
	}
	return nil
}

// Options are restrictions, such as those of Psych.safe_load. The zero value has none.
type Options struct {
	// Permit says whether values of a Ruby class, such as "Symbol", "Date" or
	// "Time", may be made. Nil permits all.
	Permit    func(class string) bool
	NoAliases bool
	// UniqueKeys refuses a map that has a key twice, which Psych never does.
	UniqueKeys bool
}

// Error is a document that Ruby refuses. It wraps a *diag.Error with the line
// and column. Limits and declines come as a bare *diag.Error instead.
type Error struct {
	Class string // the exception that Ruby raises, such as "Psych::SyntaxError"
	Cause *diag.Error
}

func (e *Error) Error() string { return e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

// Parse reads the first document of src and, as Ruby does, ignores the rest.
// It returns nil if there is no document.
func Parse(src []byte, options Options) (*Value, error) {
	documents, err := parse(src, options, true)
	if len(documents) == 0 {
		return nil, err
	}
	return documents[0], err
}

// ParseAll reads every document of src.
func ParseAll(src []byte, options Options) ([]*Value, error) { return parse(src, options, false) }

func parse(src []byte, options Options, firstOnly bool) (documents []*Value, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			documents, err = nil, cause
		case *diag.Error:
			documents, err = nil, cause
		default:
			panic(cause)
		}
	}()
	p := parser{scanner: newScanner(string(src))}
	for len(documents) == 0 || !firstOnly {
		root := p.document()
		if root == nil {
			break
		}
		b := builder{options: options, anchors: map[string]*anchor{}}
		documents = append(documents, b.value(root))
	}
	return documents, nil
}
