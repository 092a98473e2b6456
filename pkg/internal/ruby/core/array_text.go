package core

import (
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/ruby/interp"
)

func inspectAll(vm *VM, values []Value) *builder {
	out := &builder{vm: vm}
	for i, v := range values {
		if i > 0 {
			out.write(", ")
		}
		out.inspect(v, i == 0)
	}
	return out
}

func inspectArray(c Call) Value {
	var out *builder
	if !c.Visit("inspect", c.Self, func() { out = inspectAll(c.VM, arr(c).Elems()) }) {
		return interp.NewString("[...]")
	}
	return out.within("[", "]")
}

// A builder makes a string within the budget.
type builder struct {
	strings.Builder
	vm       *VM
	encoding interp.Encoding
}

func (b *builder) write(text string) {
	b.vm.Budget.GrowString(b.Len()+len(text), len(text))
	b.WriteString(text)
}

// inspect writes v.inspect. A collection's text is bytes if that of its first member is.
func (b *builder) inspect(v Value, first bool) {
	shown := b.vm.Send(v, "inspect")
	if s, isString := shown.(*String); first && isString && s.Encoding() == interp.Binary {
		b.encoding = interp.Binary
	}
	b.write(b.vm.ToS(shown))
}

func (b *builder) within(opening, closing string) *String {
	if b.encoding == interp.Binary {
		return interp.InBuffer(opening + b.String() + closing)
	}
	return interp.NewString(opening + b.String() + closing)
}

// add is write for a string whose encoding may differ.
func (b *builder) add(s *String) {
	b.encoding = joinedEncoding(b.String(), b.encoding, s)
	b.write(s.Text())
}

func (b *builder) result() *String { return interp.NewEncoded(b.String(), b.encoding) }

func join(vm *VM, array *Array, separator Value) *String {
	j := joiner{builder: builder{vm: vm, encoding: interp.ASCII}}
	if separator != nil && array.Len() > 0 {
		j.separator = vm.ToStr(separator)
	}
	if array.Len() > 1 {
		j.Grow(min(j.estimate(array), longestEstimate))
	}
	j.join(array, nil)
	return j.result()
}

type joiner struct {
	builder
	separator *String
	started   bool
}

// longestEstimate leaves a long text to the budget.
const longestEstimate = 4 << 10

func (j *joiner) estimate(array *Array) (size int) {
	for _, element := range array.Elems() {
		if s, isString := element.(*String); isString {
			size += len(s.Text())
		}
	}
	if j.separator != nil {
		size += len(j.separator.Text()) * (array.Len() - 1)
	}
	return size
}

func (j *joiner) join(array *Array, open []*Array) {
	if slices.Contains(open, array) {
		badArgument("recursive array join")
	}
	budget.CheckNesting(len(open))
	for i := 0; i < array.Len(); i++ {
		j.vm.Budget.Tick()
		if i > 0 && j.separator != nil {
			j.add(j.separator)
		}
		s, isString := j.vm.TryStr(array.At(i))
		if !isString {
			if nested, isArray := j.vm.TryAry(array.At(i)); isArray {
				j.started = true // only the outer array's first element gives its encoding
				j.join(nested, append(open, array))
				continue
			}
			s = stringOf(j.vm, array.At(i))
		}
		if !j.started {
			j.encoding, j.started = s.Encoding(), true
		}
		j.add(s)
	}
}

// stringOf is VM.ToS that keeps the encoding.
func stringOf(vm *VM, v Value) *String {
	if s, isString := v.(*String); isString {
		return s
	}
	if s, isString := vm.Send(v, "to_s").(*String); isString {
		return s
	}
	return interp.NewString(vm.ToS(v))
}
