package stdlib

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// percentEncode escapes all but letters, digits and the bytes in safe.
func percentEncode(text, safe string) string {
	out := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		if isAlphanumeric(c) || strings.IndexByte(safe, c) >= 0 {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return string(out)
}

func formEncode(text, safe string) string {
	return strings.ReplaceAll(percentEncode(text, safe+" "), " ", "+")
}

// percentDecode leaves a % that starts no escape as it is, and reports whether there was none.
func percentDecode(text string) (decoded string, valid bool) {
	out, valid := make([]byte, 0, len(text)), true
	for i := 0; i < len(text); i++ {
		if text[i] == '%' {
			if code, _ := hex.DecodeString(text[i+1 : min(i+3, len(text))]); len(code) == 1 {
				out, i = append(out, code[0]), i+2
				continue
			}
			valid = false
		}
		out = append(out, text[i])
	}
	return string(out), valid
}

func formDecode(text string) (decoded string, valid bool) {
	return percentDecode(strings.ReplaceAll(text, "+", " "))
}

var (
	escapeHTML = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&#39;").Replace
	htmlEntity = regexp.MustCompile(`&(?:amp|lt|gt|quot|apos|#[0-9]+|#[xX][0-9A-Fa-f]+);`)
	htmlNames  = map[string]string{"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": `"`, "&apos;": "'"}
)

func unescapeHTML(text string) string {
	return htmlEntity.ReplaceAllStringFunc(text, func(entity string) string {
		if named, ok := htmlNames[entity]; ok {
			return named
		}
		digits, isHex := strings.CutPrefix(strings.ToLower(entity[2:len(entity)-1]), "x")
		point, err := strconv.ParseInt(digits, map[bool]int{true: 16, false: 10}[isHex], 32)
		if err != nil || point >= utf8.MaxRune {
			return entity
		}
		return string(rune(point))
	})
}

func shellEscape(word string) string {
	if word == "" {
		return "''"
	}
	if !utf8.ValidString(word) {
		interp.Raise(interp.ArgumentError, "invalid byte sequence in UTF-8")
	}
	var out strings.Builder
	for _, r := range word {
		switch {
		case r == '\n':
			out.WriteString("'\n'")
			continue
		case r >= utf8.RuneSelf || !isAlphanumeric(byte(r)) && !strings.ContainsRune("_-.,:+/@", r):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func shellSplit(vm *interp.VM, line *interp.String) value {
	var words []string
	var word []byte
	var quote byte
	text, inWord := line.Text(), false
	for i := 0; i < len(text); i++ {
		c := text[i]
		escapes := c == '\\' && i+1 < len(text)
		switch {
		case quote == 0 && (c == ' ' || '\t' <= c && c <= '\r'):
			if inWord {
				words, word, inWord = append(words, string(word)), word[:0], false
			}
			continue
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case escapes && quote == 0 && text[i+1] == '\n':
			word, i = append(word, "\\\n"...), i+1
		case escapes && (quote == 0 || quote == '"' && strings.IndexByte("$`\"\\\n", text[i+1]) >= 0):
			word, i = append(word, text[i+1]), i+1
		default:
			word = append(word, c)
		}
		inWord = true
	}
	if quote != 0 {
		panic(interp.FromRuby(interp.ArgumentError, "Unmatched quote: %s", vm.Inspect(line)))
	}
	if inWord {
		words = append(words, string(word))
	}
	vm.Budget.Collection(len(words))
	// Ruby collects each word in a string of bytes, which only text beyond ASCII changes.
	list := interp.NewArray()
	for _, word := range words {
		if rubyfmt.IsASCII(word) {
			list.Push(binary(word))
		} else {
			list.Push(interp.NewEncoded(word, line.Encoding()))
		}
	}
	return list
}

func shellJoin(vm *interp.VM, list value) value {
	words := interp.NewArray()
	each(vm, list, func(word value) { words.Push(shellWord(vm, word)) })
	return vm.Send(words, "join", str(" "))
}

func shellWord(vm *interp.VM, word value) value {
	text, encoding := vm.ToS(word), interp.EncodingOf(word)
	if text == "" {
		encoding = interp.UTF8
	} else if encoding == interp.Binary && !rubyfmt.IsASCII(text) {
		vm.Decline("escaping bytes beyond ASCII for a shell")
	}
	return made(vm, shellEscape(text), encoding)
}

func init() {
	shellwords := module("Shellwords")
	shellwords.DefFunction("shellescape escape", 1, 1, func(c call) value { return shellWord(c.VM, c.Args[0]) })
	shellwords.DefFunction("shellsplit shellwords split", 1, 1, func(c call) value { return shellSplit(c.VM, c.ToStr(c.Args[0])) })
	shellwords.DefFunction("shelljoin join", 1, 1, func(c call) value { return shellJoin(c.VM, c.Args[0]) })
	interp.StringClass.Def("shellescape", 0, 0, func(c call) value { return c.Send(shellwords, "escape", c.Self) })
	interp.StringClass.Def("shellsplit", 0, 0, func(c call) value { return c.Send(shellwords, "split", c.Self) })
	interp.ArrayClass.Def("shelljoin", 0, 0, func(c call) value { return shellJoin(c.VM, c.Self) })

	cgi := class("CGI")
	cgi.DefPrivate("initialize", 0, many, call.Unsupported)
	for names, convert := range map[string]func(string) string{
		"escape":                     func(text string) string { return formEncode(text, "-._~") },
		"unescape":                   func(text string) string { decoded, _ := formDecode(text); return decoded },
		"escapeHTML escape_html h":   escapeHTML,
		"unescapeHTML unescape_html": unescapeHTML,
	} {
		cgi.DefSingleton(names, 1, 1, func(c call) value {
			text, encoding := convert(c.Str(0)), interp.EncodingOf(c.Args[0])
			if names == "unescape" && utf8.ValidString(text) {
				encoding = interp.UTF8
			} else if encoding == interp.Binary && strings.HasPrefix(names, "unescapeHTML") && !rubyfmt.IsASCII(text) {
				return c.Unsupported()
			}
			return made(c.VM, text, encoding)
		})
	}

	util := interp.DefineModule(erbClass, "Util")
	for _, define := range [...]func(string, int, int, interp.Func){util.Def, util.DefSingleton} {
		define("html_escape h", 1, 1, func(c call) value { return made(c.VM, escapeHTML(c.ToS(c.Args[0])), interp.EncodingOf(c.Args[0])) })
		define("url_encode u", 1, 1, func(c call) value { return made(c.VM, percentEncode(c.ToS(c.Args[0]), "-._~"), interp.Binary) })
	}
}
