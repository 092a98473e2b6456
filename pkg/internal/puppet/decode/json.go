// Package decode reads JSON, YAML and HOCON into Puppet values, as Ruby reads them.
package decode

import (
	"math/big"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/laxjson"
	"troupe/pkg/internal/puppet/value"
)

// JSON reads one value. Like Ruby, it allows comments and unknown escapes. The
// strings of the result are parts of text, and keep all of it alive. An error
// is a *diag.Error with a line and a column, and quotes nothing of the text.
func JSON(text string) (root value.Value, err error) {
	var fault *laxjson.Error
	if limit := diag.Catch(func() {
		root, fault = laxjson.Parse(text, laxjson.Options{MaxDepth: laxjson.MaxDepth}, puppetValues{})
	}); limit != nil {
		return nil, limit
	}
	if fault == nil {
		return root, nil
	}
	before := text[:fault.Offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return nil, diag.Errorf(diag.Compile, "%v", fault).At(diag.Pos{Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1})
}

type puppetValues struct{}

func (puppetValues) Null() value.Value              { return value.Undef }
func (puppetValues) Bool(b bool) value.Value        { return value.Bool(b) }
func (puppetValues) Int(n int64) value.Value        { return value.Int(n) }
func (puppetValues) BigInt(n *big.Int) value.Value  { return bigInteger(n) }
func (puppetValues) Float(x float64) value.Value    { return value.Float(x) }
func (puppetValues) String(text string) value.Value { return value.String(text) }
func (puppetValues) Key(text string) value.Value    { return value.String(text) }

func (puppetValues) Array(parts []value.Value) value.Value {
	items := make([]value.Value, len(parts))
	copy(items, parts)
	return value.NewArray(items...)
}

func (puppetValues) Object(parts []value.Value) value.Value {
	hash := value.NewHash(len(parts) / 2)
	for i := 0; i < len(parts); i += 2 {
		hash.Put(parts[i], parts[i+1])
	}
	return hash
}

func bigInteger(number *big.Int) value.Value {
	return &value.Opaque{Class: "Integer", Text: number.String(), Payload: number}
}
