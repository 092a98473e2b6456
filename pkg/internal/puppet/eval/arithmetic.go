package eval

import (
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

func (o *operation) calculate(f *frame, a, b value.Value) value.Value {
	if result := o.onCollection(f.c, a, b); result != nil {
		return result
	}
	a, b = f.c.number(a, o.left), f.c.number(b, o.right)
	if result, ok := types.Arithmetic(o.op.String(), a, b); ok {
		return result
	}
	x, aWhole := a.(value.Int)
	y, bWhole := b.(value.Int)
	if aWhole && bWhole {
		return o.onIntegers(int64(x), int64(y))
	}
	if shift, ok := b.(value.Float); ok && aWhole && (o.op == syntax.ShiftLeft || o.op == syntax.ShiftRight) {
		return o.onIntegers(int64(x), int64(shift))
	}
	return o.onFloats(a, b)
}

func (o *operation) onIntegers(a, b int64) value.Value {
	const small = 1 << 31
	if o.op == syntax.Divide || o.op == syntax.Modulo {
		return o.divide(a, b)
	}
	if -small < a && a < small && -small < b && b < small {
		switch o.op {
		case syntax.Add:
			return value.Int(a + b)
		case syntax.Subtract:
			return value.Int(a - b)
		case syntax.Multiply:
			return value.Int(a * b)
		}
	}
	exact := big.NewInt(a)
	switch o.op {
	case syntax.Add:
		exact.Add(exact, big.NewInt(b))
	case syntax.Subtract:
		exact.Sub(exact, big.NewInt(b))
	case syntax.Multiply:
		exact.Mul(exact, big.NewInt(b))
	default:
		// Beyond 64 places, a longer shift changes nothing.
		places := uint(max(min(b, 64), -min(max(b, -64), 0)))
		if (o.op == syntax.ShiftLeft) == (b >= 0) {
			exact.Lsh(exact, places)
		} else {
			exact.Rsh(exact, places)
		}
	}
	if !exact.IsInt64() {
		o.at.failf("the result of '%s' is too large for an Integer", o.op)
	}
	return value.Int(exact.Int64())
}

// divide rounds down, as Ruby does.
func (o *operation) divide(a, b int64) value.Value {
	if b == 0 {
		o.right.failf("division by zero")
	}
	quotient, remainder := a/b, a%b
	if remainder != 0 && (remainder < 0) != (b < 0) {
		quotient, remainder = quotient-1, remainder+b
	}
	if o.op == syntax.Modulo {
		return value.Int(remainder)
	}
	if a == math.MinInt64 && b == -1 {
		o.at.failf("the result of '/' is too large for an Integer")
	}
	return value.Int(quotient)
}

func (o *operation) onFloats(a, b value.Value) value.Value {
	x, _ := value.AsFloat(a)
	y, _ := value.AsFloat(b)
	switch o.op {
	case syntax.Add:
		x += y
	case syntax.Subtract:
		x -= y
	case syntax.Multiply:
		x *= y
	case syntax.Divide:
		x /= y
	default:
		o.left.failf("'%s' does not apply to a Float", o.op)
	}
	if math.IsInf(x, 0) {
		o.left.failf("the result of '%s' is infinite", o.op)
	}
	return value.Float(x)
}

func negate(v value.Value) value.Value {
	switch v := v.(type) {
	case value.Int:
		if v == math.MinInt64 {
			return types.Abs(v)
		}
		return -v
	case value.Float:
		return -v
	}
	negated, ok := types.Negate(v)
	if !ok {
		diag.Failf("a %s cannot be negated", value.TypeName(v))
	}
	return negated
}

// number returns v for arithmetic. A string that reads as a number is one, unless Puppet is strict.
func (c *compile) number(v value.Value, at *place) value.Value {
	switch v := v.(type) {
	case value.Int, value.Float, types.Timespan, types.Timestamp:
		return v
	case value.String:
		if parsed := parseNumber(string(v)); parsed != nil {
			c.strictly(at, "the String %s is used as a number", describe(v))
			return parsed
		}
	}
	declineOpaque(v)
	panic(at.errorf("expected a number, got %s", describe(v)))
}

var numeral = regexp.MustCompile(`^[ \t]*([-+]?)[ \t]*(?:(0[xX][0-9A-Fa-f]+)|(\d+)((?:\.\d+)?(?:[eE]-?\d+)?))[ \t]*$`)

// parseNumber reads a number as Puppet writes them, or gives nil.
func parseNumber(text string) value.Value {
	parts := numeral.FindStringSubmatch(strings.TrimPrefix(text, "::"))
	if parts == nil {
		return nil
	}
	sign, hex, whole, fraction := parts[1], parts[2], parts[3], parts[4]
	if fraction == "" {
		number, ok := new(big.Int).SetString(sign+hex+whole, 0)
		if !ok {
			return nil
		}
		if !number.IsInt64() {
			panic(diag.Decline("arithmetic beyond 64 bits"))
		}
		return value.Int(number.Int64())
	}
	number, err := strconv.ParseFloat(sign+whole+fraction, 64)
	if err != nil || number == 0 && strings.ContainsAny(fraction, "eE") || whole[0] == '0' && strings.ContainsAny(whole, "89") {
		return nil
	}
	return value.Float(number)
}

// onCollection applies +, - and << where the left operand is no number. It gives nil for other cases.
func (o *operation) onCollection(c *compile, a, b value.Value) value.Value {
	switch a := a.(type) {
	case *value.Array:
		switch o.op {
		case syntax.Add:
			return c.concatenate(a, operands(b))
		case syntax.ShiftLeft:
			return c.concatenate(a, []value.Value{value.Bounded(b)})
		case syntax.Subtract:
			return value.NewArray(value.Without(a.Items, operands(b), c.budget.Tick)...)
		}
	case *value.Hash:
		switch o.op {
		case syntax.Add:
			added := asHash(b)
			c.budget.Collection(a.Len() + added.Len())
			return c.growing.hashes.Join(a, added)
		case syntax.Subtract:
			return withoutKeys(a, b)
		case syntax.ShiftLeft:
			o.left.failf("'<<' does not apply to a Hash")
		}
	case value.Binary:
		if o.op == syntax.Add {
			added, ok := b.(value.Binary)
			if !ok {
				diag.Failf("only a Binary can be added to a Binary, got %s", value.TypeName(b))
			}
			c.budget.String(len(a) + len(added))
			return a + added
		}
	case value.Rich:
		if a.TypeName() == "URI" && o.op == syntax.Add {
			merged, _ := types.Arithmetic("+", a, b)
			return merged
		}
	}
	return nil
}

func operands(v value.Value) []value.Value {
	switch v := v.(type) {
	case *value.Array:
		return v.Items
	case *value.Hash:
		return pairs(v)
	}
	return []value.Value{v}
}

func (c *compile) concatenate(a *value.Array, b []value.Value) *value.Array {
	c.budget.Collection(len(a.Items) + len(b))
	return c.growing.arrays.Join(a, b)
}

func withoutKeys(hash *value.Hash, keys value.Value) *value.Hash {
	removed, ok := keys.(*value.Hash)
	if !ok {
		removed = value.NewHash(1)
		for _, key := range operands(keys) {
			removed.Put(key, key)
		}
	}
	kept := slices.DeleteFunc(slices.Clone(hash.Entries()), func(entry value.Entry) bool { return removed.Find(entry.Key) >= 0 })
	return value.HashOf(kept)
}

// asHash reads the right side of hash + x: a hash, a list of pairs, or keys and values in turn.
func asHash(v value.Value) *value.Hash {
	if hash, ok := v.(*value.Hash); ok {
		return hash
	}
	array, ok := v.(*value.Array)
	if !ok {
		diag.Failf("only a Hash or an Array can be added to a Hash, got %s", value.TypeName(v))
	}
	flat := array.Items
	if !slices.ContainsFunc(flat, func(item value.Value) bool { return item.Kind() != value.KindArray }) {
		flat = nil
		for _, item := range array.Items {
			pair := item.(*value.Array).Items
			if len(pair) != 2 {
				diag.Failf("to be added to a Hash, each inner Array must hold a key and a value")
			}
			flat = append(flat, pair...)
		}
	}
	if len(flat)%2 != 0 {
		diag.Failf("to be added to a Hash, an Array must hold keys and values in turn")
	}
	hash := value.NewHash(len(flat) / 2)
	for pair := range slices.Chunk(flat, 2) {
		hash.Put(pair[0], pair[1])
	}
	return hash
}
