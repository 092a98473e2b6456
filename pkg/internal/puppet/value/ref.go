package value

import (
	"strings"

	"troupe/pkg/internal/diag"
)

// Ref is a type that names something in a catalog: a resource type such as
// File, a resource such as File['/etc/motd'], or a class such as Class[ntp].
// The bare types Resource and Class are Refs too. A Ref never changes.
type Ref struct {
	Type     string // capitalized in each segment; "Class" for classes; "" for Resource
	Title    string // for a class, in lower case and without a leading "::", unless Plain
	HasTitle bool

	// Plain marks a reference that has been through a resource's parameter or a
	// legacy function. Puppet then holds a Puppet::Resource in place of the
	// type: it prints as File[/etc/motd] or Class[Ntp], and equals no type.
	Plain bool
	// Declared marks the result of class { … }, which Puppet prints as Class['Ntp'].
	Declared bool
}

func (*Ref) Kind() Kind { return KindType }

// NewRef returns the reference to a resource, or to a class if typeName is "Class".
func NewRef(typeName, title string) *Ref {
	return &Ref{Type: typeName, Title: title, HasTitle: true}
}

// IsClass reports whether r is Class or Class[name].
func (r *Ref) IsClass() bool { return r.Type == "Class" }

// AsPlain returns r as a resource's parameter holds it.
func (r *Ref) AsPlain() *Ref {
	if r.Plain {
		return r
	}
	plain := &Ref{Type: r.Type, Title: r.Title, HasTitle: r.HasTitle, Plain: true}
	if r.IsClass() {
		plain.Title = ClassTitle(r.Title)
	}
	return plain
}

// Instance is false for every value: the language has no value that is a resource.
func (*Ref) Instance(Value) bool { return false }

// EqualType reports whether other names the same thing in the same way.
func (r *Ref) EqualType(other Type) bool {
	ref, ok := other.(*Ref)
	if ok && r.Plain && ref.Plain && (r.Title == "" || ref.Title == "") {
		panic(diag.Decline("comparing a bare resource type that a parameter holds"))
	}
	return ok && *r == *ref
}

func (r *Ref) String() string {
	switch {
	case r.Plain, r.IsClass() && r.HasTitle && !r.Declared:
		return r.Type + "[" + r.Title + "]"
	case r.Type == "":
		return "Resource"
	case r.HasTitle:
		return r.Type + "[" + Quote(r.Title) + "]"
	}
	return r.Type
}

// ClassTitle returns the title that a class has in a catalog.
func ClassTitle(name string) string {
	if name == "" {
		return "main"
	}
	return Capitalize(name)
}

// Capitalize writes a name as a type: each segment in lower case but for its
// first letter. It returns name itself when that is so already.
func Capitalize(name string) string {
	var changed []byte
	for i := 0; i < len(name); i++ {
		c := name[i]
		first := i == 0 || i >= 2 && name[i-1] == ':' && name[i-2] == ':'
		if first && 'a' <= c && c <= 'z' || !first && 'A' <= c && c <= 'Z' {
			if changed == nil {
				changed = []byte(name)
			}
			changed[i] = c ^ 0x20
		}
	}
	if changed == nil {
		return name
	}
	return string(changed)
}

// Quote writes text as a Puppet literal: in single quotes, unless it holds a
// control character.
func Quote(text string) string {
	if strings.ContainsFunc(text, func(c rune) bool { return c < 0x20 }) {
		return doubleQuote(text)
	}
	quoted := append(make([]byte, 0, len(text)+2), '\'')
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			// Puppet takes a backslash and what follows it for an escape, and leaves both.
			i++
			quoted = append(quoted, c, text[i])
		case c == '\'':
			quoted = append(quoted, '\\', c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '\''))
}

func doubleQuote(text string) string {
	const hexDigits = "0123456789ABCDEF"
	quoted := append(make([]byte, 0, len(text)+8), '"')
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch escape := strings.IndexByte("\t\n\r\"$\\", c); {
		case escape >= 0:
			quoted = append(quoted, '\\', "tnr\"$\\"[escape])
		case c < 0x10:
			quoted = append(quoted, '\\', 'u', '{', hexDigits[c], '}')
		case c < 0x20:
			quoted = append(quoted, '\\', 'u', '{', '1', hexDigits[c&0xf], '}')
		default:
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}
