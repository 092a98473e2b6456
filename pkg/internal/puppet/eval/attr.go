package eval

import (
	"strings"
	"unique"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/value"
)

// attr is the name of an attribute. It is one word, and compares without reading any text.
type attr struct{ handle unique.Handle[attrInfo] }

type attrInfo struct {
	text   string
	traits attrTraits
}

type attrTraits uint8

const (
	metaparameter attrTraits = 1 << iota
	relational               // it orders resources
	passedDown               // from Class[main] to what that contains
	capitalized              // lower case would change it
)

var (
	aliasAttr     = newAttr("alias")
	beforeAttr    = newAttr("before")
	nameAttr      = newAttr("name")
	notifyAttr    = newAttr("notify")
	requireAttr   = newAttr("require")
	stageAttr     = newAttr("stage")
	subscribeAttr = newAttr("subscribe")
	tagAttr       = newAttr("tag")
	titleAttr     = newAttr("title")
)

func newAttr(text string) attr {
	info := attrInfo{text: text}
	switch text {
	case "before", "notify", "require", "subscribe":
		info.traits = metaparameter | relational
	default:
		if restype.IsMetaparameter(text) {
			info.traits = metaparameter | passedDown
		} else if strings.ToLower(text) != text {
			info.traits = capitalized
		}
	}
	return attr{unique.Make(info)}
}

func (a attr) String() string           { return a.handle.Value().text }
func (a attr) is(trait attrTraits) bool { return a.handle.Value().traits&trait != 0 }

// attr is newAttr for a name that only turns up while code runs.
func (w *workspace) attr(text string) attr {
	a, known := w.attrs[text]
	if !known {
		a = newAttr(text)
		w.attrs[a.String()] = a
	}
	return a
}

func (w *workspace) attrNamed(key value.Value) attr {
	if symbol, ok := key.(*value.Opaque); ok && symbol.Class == "Symbol" { // as Ruby code often writes it
		return w.attr(symbol.Text)
	}
	name, ok := key.(value.String)
	if !ok {
		diag.Failf("the name of an attribute must be a String, got %s", describe(key))
	}
	return w.attr(string(name))
}
