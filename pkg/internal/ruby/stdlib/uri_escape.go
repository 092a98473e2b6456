package stdlib

import (
	"strings"

	"troupe/pkg/internal/ruby/interp"
)

func encodeComponent(vm *interp.VM, v value) string { return formEncode(vm.ToS(v), "*-._") }

func encodeForm(c call) value {
	var fields []string
	each(c.VM, c.Args[0], func(entry value) {
		pair := interp.NewArray(c.Splat(entry)...)
		key, items := encodeComponent(c.VM, pair.At(0)), []value{pair.At(1)}
		list, isList := pair.At(1).(*interp.Array)
		if isList {
			items = list.Elems()
		}
		var texts []string
		for _, item := range items {
			switch {
			case item != nil:
				texts = append(texts, key+"="+encodeComponent(c.VM, item))
			case isList:
				texts = append(texts, "")
			default:
				texts = append(texts, key)
			}
		}
		fields = append(fields, strings.Join(texts, "&"))
	})
	return made(c.VM, strings.Join(fields, "&"), interp.UTF8)
}

func decodeForm(c call) value {
	pairs := interp.NewArray()
	if c.Str(0) == "" {
		return pairs
	}
	decode := func(text string) value {
		decoded, _ := formDecode(text)
		return c.Send(str(decoded), "scrub")
	}
	if !interp.Truthy(c.Send(c.Args[0], "ascii_only?")) {
		panic(interp.FromRuby(interp.ArgumentError, "the input of URI.decode_www_form must be ASCII only string"))
	}
	for field := range strings.SplitSeq(strings.TrimSuffix(c.Str(0), "&"), "&") {
		key, text, _ := strings.Cut(field, "=")
		c.Budget.GrowCollection(pairs.Len()+1, 1)
		pairs.Push(interp.NewArray(decode(key), decode(text)))
	}
	return pairs
}

// escapeURI is the escape of RFC 2396, whose second argument says what is unsafe.
func escapeURI(c call) value {
	if len(c.Args) == 1 {
		return made(c.VM, percentEncode(c.Str(0), "-_.!~*'();/?:@&=+$,[]"), interp.ASCII)
	}
	unsafe := c.Args[1]
	if _, isText := unsafe.(*interp.String); isText {
		unsafe = c.Send(interp.RegexpClass, "new", str("["+c.ToS(c.Send(interp.RegexpClass, "escape", unsafe))+"]"))
	}
	return c.SendBlock(c.Args[0], "gsub", interp.NewProc(1, func(c call) value {
		var out []byte
		for _, b := range []byte(c.Str(0)) {
			out = append(out, '%', "0123456789ABCDEF"[b>>4], "0123456789ABCDEF"[b&15])
		}
		return str(string(out))
	}), unsafe)
}

func init() {
	limited := func(names string, body interp.Func) {
		uriModule.DefSingleton(names, 1, 2, func(c call) value {
			if len(c.Args) > 1 {
				return c.Unsupported()
			}
			return body(c)
		})
	}
	limited("encode_www_form", encodeForm)
	limited("decode_www_form", decodeForm)
	limited("encode_www_form_component", func(c call) value { return made(c.VM, encodeComponent(c.VM, c.Args[0]), interp.ASCII) })
	limited("decode_www_form_component", func(c call) value {
		decoded, valid := formDecode(c.Str(0))
		if !valid {
			panic(interp.FromRuby(interp.ArgumentError, "invalid %%-encoding (%s)", c.Str(0)))
		}
		return str(decoded)
	})
	parser := interp.DefineClass(uriModule, "RFC2396_Parser", interp.ObjectClass)
	parser.Def("escape", 1, 2, escapeURI)
	parser.Def("unescape", 1, 1, func(c call) value { decoded, _ := percentDecode(c.Str(0)); return str(decoded) })
	defineURIPatterns(parser)
	uriModule.DefConst("Parser", parser)
	uriModule.DefConst("DEFAULT_PARSER", interp.NewSharedObject(parser, nil))
}
