package interp

import "maps"

// Outline is the methods that Ruby code has given a class. The same file can give it others in
// another VM, by what it finds defined there. The zero Outline fits no class.
type Outline struct {
	own, singleton map[string]methodOutline
}

type methodOutline struct {
	code       *code  // nil for a native body
	name       string // as first defined
	visibility visibility
	undefined  bool
}

// OutlineOf returns the zero Outline if class inherits methods from Ruby code, which any file can reopen.
func OutlineOf(class *Class) Outline {
	if !standsAlone(class) {
		return Outline{}
	}
	return Outline{outlineMethods(class), outlineMethods(class.dispatchClass())}
}

// Fits reports whether class has just these methods. From now on, a change to them patches the VM.
func (o Outline) Fits(class *Class) bool {
	if o.own == nil || !standsAlone(class) {
		return false
	}
	class.settled = true
	if class.meta != nil {
		class.meta.settled = true
	}
	return sameMethods(o.own, class) && sameMethods(o.singleton, class.dispatchClass())
}

func sameMethods(methods map[string]methodOutline, class *Class) bool {
	return maps.EqualFunc(methods, class.methods, func(was methodOutline, is *Method) bool { return was == is.outline() })
}

func standsAlone(class *Class) bool {
	for _, start := range [...]*Class{class, class.dispatchClass()} {
		for ancestor := range start.ancestors {
			if ancestor != start && !ancestor.native {
				return false
			}
		}
	}
	return !class.native
}

func outlineMethods(class *Class) map[string]methodOutline {
	methods := make(map[string]methodOutline, len(class.methods))
	for name, method := range class.methods {
		methods[name] = method.outline()
	}
	return methods
}

func (m *Method) outline() methodOutline {
	outline := methodOutline{m.code, m.name, m.visibility, m.undefined}
	if m.proc != nil {
		outline.code = m.proc.code
	}
	return outline
}
