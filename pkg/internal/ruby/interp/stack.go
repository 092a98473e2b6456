package interp

// stack holds the arguments of the calls that are running. Whoever pushes notes top
// beforehand, and releases down to it. After an unwind, attempt does.
type stack struct {
	values []Value
	top    int
}

const minStack = 16

// push returns room for count values, which the caller must all set.
func (s *stack) push(count int) []Value {
	start := s.top
	s.top += count
	if s.top > len(s.values) { // running calls keep the old storage, and nothing reads their part of the new
		s.values = make([]Value, 2*s.top+minStack)
	}
	return s.values[start:s.top:s.top]
}

func (s *stack) pushAll(values []Value) []Value {
	copied := s.push(len(values))
	copy(copied, values)
	return copied
}

// release gives back all that was pushed since top was mark. It returns result.
func (s *stack) release(mark int, result Value) Value {
	s.top = mark
	return result
}

// pushEvaluated evaluates a call's arguments.
func (f *frame) pushEvaluated(items []expr) []Value {
	values := f.vm.push(len(items))
	for i, item := range items {
		values[i] = item(f)
	}
	return values
}
