package stdlib

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
	"troupe/pkg/internal/timefmt"
	"troupe/pkg/internal/yaml"
)

// yamlBuilder chooses the nodes for Ruby values, as Psych's YAMLTree does.
type yamlBuilder struct {
	vm        *interp.VM
	foldAbove int // longer strings are folded, unless this is negative
	seen      map[value]*yamlNode
	anchors   int
}

func (b *yamlBuilder) node(v value, depth int) *yamlNode {
	budget.CheckNesting(depth)
	b.vm.Budget.Tick()
	switch v := v.(type) {
	case nil:
		return &yamlNode{}
	case interp.Bool, interp.Int, *interp.Bignum:
		return &yamlNode{text: b.vm.ToS(v)}
	case interp.Float:
		return &yamlNode{text: yamlFloats.Replace(rubyfmt.Float(float64(v)))}
	case interp.Symbol:
		if v == "" {
			return &yamlNode{tag: "!ruby/symbol"}
		}
		return &yamlNode{text: ":" + string(v)}
	case *interp.String:
		return b.stringNode(v)
	}
	if known := b.seen[v]; known != nil {
		if known.anchor == "" {
			b.anchors++
			known.anchor = strconv.Itoa(b.anchors)
		}
		return &yamlNode{kind: yamlAlias, anchor: known.anchor}
	}
	node := &yamlNode{}
	b.seen[v] = node
	switch v := v.(type) {
	case *interp.Array:
		node.kind = yamlSequence
		for _, item := range v.Elems() {
			node.items = append(node.items, b.node(item, depth+1))
		}
	case *interp.Hash:
		node.kind = yamlMapping
		for key, item := range v.All() {
			node.items = append(node.items, b.node(key, depth+1), b.node(item, depth+1))
		}
	default:
		b.fillScalar(node, v)
	}
	return node
}

var yamlFloats = strings.NewReplacer("NaN", ".nan", "Infinity", ".inf")

func (b *yamlBuilder) fillScalar(node *yamlNode, v value) {
	switch class := interp.ClassOf(v); class {
	case interp.RegexpClass:
		node.tag, node.text = "!ruby/regexp", b.vm.Inspect(v)
	case dateClass:
		node.text = b.vm.ToS(v)
		delete(b.seen, v)
	case timeClass:
		moment, _ := interp.DataOf[time.Time](v)
		node.text = timefmt.Strftime("%F %T.%N %:z", moment)
		if moment.Location() == time.UTC {
			node.text = timefmt.Strftime("%F %T.%N Z", moment)
		}
	default:
		b.vm.Decline("to_yaml of a %s", class.Name())
	}
}

func (b *yamlBuilder) stringNode(s *interp.String) *yamlNode {
	text := s.Text()
	node := &yamlNode{text: text, isString: true}
	switch {
	case s.Encoding() == interp.Binary && !rubyfmt.IsASCII(text):
		node.text, node.tag, node.style = base64.StdEncoding.EncodeToString([]byte(text)), "!binary", yamlLiteral
	case !utf8.ValidString(text):
		interp.Raise(interp.ArgumentError, "invalid byte sequence in UTF-8")
	case strings.Contains(strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\n"), "\n"):
		node.style = yamlLiteral
	case text == "<<":
		node.tag, node.style = "!!str", yamlSingleQuoted
	case text == "y" || text == "n":
		node.style = yamlDoubleQuoted
	case b.foldAbove >= 0 && utf8.RuneCountInString(text) > b.foldAbove:
		node.style = yamlFolded
	case startsOddly(text):
		node.style = yamlDoubleQuoted
	case yaml.Resolve(text).Kind != yaml.String || isBadOctal(text):
		node.style = yamlSingleQuoted
	}
	return node
}

// startsOddly reports a line that starts with no word character, and has no double quote after that.
func startsOddly(text string) bool {
	for line := range strings.Lines(text) {
		first, size := utf8.DecodeRuneInString(line)
		isWord := unicode.In(first, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc, unicode.Other_Alphabetic)
		if !isWord && !strings.Contains(line[size:], `"`) {
			return true
		}
	}
	return false
}

func isBadOctal(text string) bool {
	rest := strings.TrimLeft(text, "01234567")
	return strings.HasPrefix(text, "0") && (strings.HasPrefix(rest, "8") || strings.HasPrefix(rest, "9"))
}

func dumpYAML(vm *interp.VM, given value, documents ...value) value {
	vm.Entangle() // anchors show which collections are one and the same
	options := optionHash(vm, given)
	declineOptions(vm, options, "to_yaml", "canonical version")
	builder := yamlBuilder{vm: vm, foldAbove: -1, seen: map[value]*yamlNode{}}
	e := yamlEmitter{budget: vm.Budget, step: 2, width: 80, indent: -1, afterSpace: true, inMargin: true}
	if option, ok := options["indentation"]; ok {
		if step := vm.ToInt(option); 1 < step && step < 10 {
			e.step = step
		}
	}
	if option, ok := options["line_width"]; ok {
		switch builder.foldAbove = vm.ToInt(option); {
		case builder.foldAbove < -1:
			panic(interp.FromRuby(interp.ArgumentError, "Invalid line_width %d, must be non-negative or -1 for unlimited.", builder.foldAbove))
		case builder.foldAbove == -1:
			e.width = math.MaxInt
		case builder.foldAbove > 2*e.step:
			e.width = builder.foldAbove
		}
	}
	roots := make([]*yamlNode, len(documents))
	for i, document := range documents {
		roots[i] = builder.node(document, 0)
	}
	if interp.Truthy(options["header"]) {
		e.out = []byte("%YAML 1.1\n")
	}
	return made(vm, e.stream(roots), interp.UTF8)
}

func init() {
	interp.ObjectClass.Def("to_yaml", 0, 1, func(c call) value { return dumpYAML(c.VM, c.Arg(0), c.Self) })
	psychModule.DefSingleton("dump_stream", 1, many, func(c call) value { return dumpYAML(c.VM, nil, c.Args...) })
	psychModule.DefSingleton("dump", 1, 3, func(c call) value {
		stream, options := c.Arg(1), c.Arg(2)
		if _, isHash := stream.(*interp.Hash); isHash {
			stream, options = nil, stream
		}
		text := dumpYAML(c.VM, options, c.Args[0])
		if stream == nil {
			return text
		}
		c.Send(stream, "write", text)
		return stream
	})
}
