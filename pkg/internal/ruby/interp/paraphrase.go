package interp

import "strings"

// Some errors have other words here than in the real program. Code that reads those words could
// decide otherwise than there, so it declines, unless it only quotes them in a log or another error.

// quotation is the state of a call of a quoting method.
type quotation struct {
	quoting bool // such a call is running, or its arguments are
	quoted  bool // it has read a paraphrase
}

// Paraphrase is NewException for a message that is not the real program's.
func Paraphrase(class *Class, format string, args ...any) *Exception {
	e := NewException(class, format, args...)
	e.Paraphrased = true
	return e
}

// quotingNames holds the names of all quoting methods. Only initialisation writes it.
var quotingNames = map[string]bool{}

// Quoting declares that these methods, of the class or its instances, only log or raise their arguments.
func (c *Class) Quoting(names string) {
	for name := range strings.FieldsSeq(names) {
		quotingNames[name] = true
		for _, method := range []*Method{c.methods[name], c.meta.methods[name]} {
			if method != nil {
				method.quotes = true
			}
		}
	}
}

// quoting wraps the arguments and the call at a site whose method may be a quoting one.
func (s *callSite) quoting(call func(f *frame, recv Value) Value) func(f *frame, recv Value) Value {
	return func(f *frame, recv Value) Value {
		vm := f.vm
		if method := vm.findMethod(vm.classOf(recv), s.selector); method == nil || !method.quotes {
			return call(f, recv)
		}
		outer := vm.quoting
		vm.quoting = true
		defer func() { vm.quoting = outer }()
		result := call(f, recv)
		vm.quoted = vm.quoted && outer // if it raises, locate hands the mark on
		return result
	}
}

func (vm *VM) readMessage(e *Exception) {
	if e.Paraphrased {
		vm.Quote("the text of this error, whose words are not Puppet's or Ruby's")
	}
}

// Quote lets code read what the real program words otherwise, but only to log or raise it.
func (vm *VM) Quote(what string) {
	if !vm.quoting {
		vm.Decline("reading %s", what)
	}
	vm.quoted = true
}

// Message is Ruby's e.message, for the embedder's own reports.
func (vm *VM) Message(e *Exception) string {
	outer := vm.quotation
	vm.quoting = true
	defer func() { vm.quotation = outer }()
	return vm.ToS(vm.Send(e.Object, "message"))
}
