package stdlib

import (
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/ruby/interp"
)

var (
	ioClass       = class("IO").Include(interp.EnumerableModule)
	stringIOClass = class("StringIO").Include(interp.EnumerableModule)
)

// stream is the Data of an IO, a File or a StringIO. A file is read whole when it is opened.
type stream struct {
	buffer             *interp.String // nil for the standard streams, which swallow what is written
	position           int
	path               string // of a file
	readable, writable bool
	appends, closed    bool
}

func (s *stream) check(allowed bool, action string) {
	if s.closed && s.path != "" {
		interp.Raise(interp.IOError, "closed stream")
	}
	if !allowed || s.closed {
		interp.Raise(interp.IOError, "not opened for %s", action)
	}
}

func (s *stream) unread() string {
	s.check(s.readable, "reading")
	return s.buffer.Text()[min(s.position, len(s.buffer.Text())):]
}

func (s *stream) read(vm *interp.VM, length value) value {
	text := s.unread()
	if length == nil {
		s.position += len(text)
		return interp.NewEncoded(text, s.buffer.Encoding())
	}
	count := vm.ToInt(length)
	if count < 0 {
		interp.Raise(interp.ArgumentError, "negative length %d given", count)
	}
	if count > 0 && text == "" {
		return nil
	}
	text = text[:min(count, len(text))]
	s.position += len(text)
	return binary(text)
}

// line reads up to the separator that the call names. It gives nil at the end.
func (s *stream) line(c call, options map[string]value) value {
	separator := "\n"
	if len(c.Args) > 0 {
		given, ok := c.Args[0].(*interp.String)
		if !ok || given.Text() == "" || len(c.Args) > 1 {
			return c.Unsupported()
		}
		separator = given.Text()
	}
	rest := s.unread()
	if rest == "" {
		return nil
	}
	line, after, found := strings.Cut(rest, separator)
	s.position += len(rest) - len(after)
	if !interp.Truthy(options["chomp"]) {
		line = rest[:len(rest)-len(after)]
	} else if found && separator == "\n" {
		line = strings.TrimSuffix(line, "\r")
	}
	return interp.NewEncoded(line, s.buffer.Encoding())
}

// lines gives the remaining lines to the call's block, or returns them if it has none.
func (s *stream) lines(c call, options map[string]value) value {
	all := interp.NewArray()
	for line := s.line(c, options); line != nil; line = s.line(c, options) {
		if c.Block != nil {
			c.Yield(line)
		} else {
			c.Budget.GrowCollection(all.Len()+1, 1)
			all.Push(line)
		}
	}
	if c.Block != nil {
		return nil
	}
	return all
}

func (s *stream) write(vm *interp.VM, text string) int {
	switch s.check(s.writable, "writing"); {
	case s.buffer == nil:
	case s.path != "":
		checkSystem(vm, changeFile(vm, host.Change{Op: host.Append, Path: s.path, Content: []byte(text), Mode: 0o666}), "io_write", s.path)
	default:
		old := s.buffer.Text()
		if s.appends {
			s.position = len(old)
		}
		end := s.position + len(text)
		vm.Budget.GrowString(end, max(0, end-len(old)))
		if s.position >= len(old) {
			s.buffer.Append(strings.Repeat("\x00", s.position-len(old)) + text)
		} else {
			s.buffer.Set(old[:s.position] + text + old[min(end, len(old)):])
		}
		s.position = end
	}
	return len(text)
}

func (s *stream) puts(vm *interp.VM, items []value, depth int) {
	budget.CheckNesting(depth)
	for _, item := range items {
		vm.Budget.Tick()
		if nested, ok := item.(*interp.Array); ok {
			s.puts(vm, nested.Elems(), depth+1)
		} else {
			s.write(vm, strings.TrimSuffix(vm.ToS(item), "\n")+"\n")
		}
	}
}

func defineStreamMethods(owner *interp.Class) {
	owner.Def("read", 0, 1, func(c call) value { return state[*stream](c).read(c.VM, c.Arg(0)) })
	owner.Def("gets readline", 0, 2, func(c call) value {
		options := c.Options("chomp")
		line := state[*stream](c).line(c, options)
		if line == nil && c.Name() == "readline" {
			interp.Raise(interp.EOFError, "end of file reached")
		}
		return line
	})
	owner.Def("readlines", 0, 2, func(c call) value {
		options := c.Options("chomp")
		c.Block = nil
		return state[*stream](c).lines(c, options)
	})
	owner.Def("each each_line", 0, 2, func(c call) value {
		if c.Block == nil {
			return enumerator(c)
		}
		options := c.Options("chomp")
		state[*stream](c).lines(c, options)
		return c.Self
	})
	owner.Def("write print <<", 1, many, func(c call) value {
		count := 0
		for _, item := range c.Args {
			count += state[*stream](c).write(c.VM, c.ToS(item))
		}
		if c.Name() == "write" {
			return interp.Int(count)
		}
		return selfIf(c, c.Name() == "<<")
	})
	owner.Def("puts", 0, many, func(c call) value {
		if len(c.Args) == 0 {
			c.Args = []value{nil}
		}
		state[*stream](c).puts(c.VM, c.Args, 0)
		return nil
	})
	owner.Def("printf", 1, many, func(c call) value {
		return c.Send(c.Self, "print", c.Send(interp.KernelModule, "sprintf", c.Args...))
	})
	owner.Def("flush", 0, 0, func(c call) value { return c.Self })
	owner.Def("sync=", 1, 1, func(c call) value { return c.Args[0] })
	reader(owner, "eof? eof", func(s *stream) value { return interp.Bool(s.unread() == "") })
	reader(owner, "rewind", func(s *stream) value { s.position = 0; return interp.Int(0) })
	reader(owner, "close", func(s *stream) value { s.closed = true; return nil })
	reader(owner, "closed?", func(s *stream) value { return interp.Bool(s.closed) })
}

func init() {
	defineStreamMethods(ioClass)
	for _, name := range [...]string{"STDOUT", "STDERR"} {
		ioObject := func(vm *interp.VM) value { return vm.NewObject(ioClass, &stream{writable: true}) }
		interp.ObjectClass.DefLazyConst(name, ioObject)
		interp.DefGlobal("$"+strings.ToLower(name), func(vm *interp.VM) value { return vm.Const(interp.ObjectClass, name) })
	}
	ioClass.DefPrivate("initialize", 0, many, call.Unsupported)

	defineStreamMethods(stringIOClass)
	stringIOClass.DefPrivate("initialize", 0, 2, func(c call) value {
		s := &stream{buffer: interp.NewString(""), readable: true}
		c.Options()
		if len(c.Args) > 0 {
			s.buffer = c.ToStr(c.Args[0])
		}
		s.writable = !interp.Frozen(s.buffer)
		if len(c.Args) > 1 {
			access := takeOpenMode(c, c.Args[1], nil, "r").access
			s.readable, s.writable, s.appends = access == 'r', access != 'r', access == 'a'
			if access == 'w' {
				s.buffer.Set("")
			}
		}
		return setState(c, s)
	})
	stringIOClass.DefSingleton("open", 0, 2, func(c call) value { return closing(c, c.Send(c.Self, "new", c.Args...)) })
	reader(stringIOClass, "string", func(s *stream) value { return s.buffer })
	reader(stringIOClass, "size length", func(s *stream) value { return interp.Int(len(s.buffer.Text())) })
	reader(stringIOClass, "pos tell", func(s *stream) value { return interp.Int(s.position) })
}
