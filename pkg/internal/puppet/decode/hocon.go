package decode

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// HOCON reads a hash as Ruby's hocon gem does. It knows the plain part of the
// format, and declines all else: substitutions, includes, += and any fault.
func HOCON(text string) (root *value.Hash, err error) {
	d := hoconDecoder{text: text, sealed: map[*value.Hash]bool{}}
	if failure := diag.Catch(func() {
		if !utf8.ValidString(text) {
			d.decline()
		}
		d.skipLines()
		if d.accept("{") {
			root = d.object("}", 1)
		} else {
			root = d.object("", 1)
		}
		d.skipLines()
		if d.at < len(text) {
			d.decline()
		}
	}); failure != nil {
		return nil, failure
	}
	return root, nil
}

type hoconDecoder struct {
	text   string
	at     int
	values int
	// sealed hashes have replaced something else, so nothing earlier merges into them.
	sealed map[*value.Hash]bool
}

func (d *hoconDecoder) decline() {
	at := diag.Pos{Line: strings.Count(d.text[:d.at], "\n") + 1}
	panic(diag.Decline("HOCON beyond plain keys and values").At(at))
}

func (d *hoconDecoder) sees(prefix string) bool { return strings.HasPrefix(d.text[d.at:], prefix) }

func (d *hoconDecoder) accept(prefix string) bool {
	found := d.sees(prefix)
	if found {
		d.at += len(prefix)
	}
	return found
}

func (d *hoconDecoder) blanks() string {
	start := d.at
	d.at = len(d.text) - len(strings.TrimLeft(d.text[start:], " \t\r"))
	return d.text[start:d.at]
}

// skipLines passes space and comments, and reports whether a line ended.
func (d *hoconDecoder) skipLines() (broken bool) {
	for {
		d.blanks()
		if d.sees("#") || d.sees("//") {
			comment, _, _ := strings.Cut(d.text[d.at:], "\n")
			d.at += len(comment)
		}
		if !d.accept("\n") {
			return broken
		}
		broken = true
	}
}

// more passes what comes before an entry and reports true, or passes the closer.
func (d *hoconDecoder) more(first bool, closer string) bool {
	separated := d.skipLines() || first
	if !first && d.accept(",") {
		separated = true
		d.skipLines()
	}
	if closer == "" && d.at == len(d.text) || closer != "" && d.accept(closer) {
		return false
	}
	if !separated {
		d.decline()
	}
	return true
}

func (d *hoconDecoder) object(closer string, depth int) *value.Hash {
	hash := value.NewHash(0)
	for first := true; d.more(first, closer); first = false {
		path := d.path()
		d.blanks()
		if !d.sees("{") && !d.accept("=") && !d.accept(":") {
			d.decline()
		}
		d.skipLines()
		v := d.value(depth + len(path))
		for _, name := range slices.Backward(path[1:]) {
			v = value.HashOf([]value.Entry{{Key: value.String(name), Value: v}})
		}
		hash.PutField(path[0], d.over(v, hash.Field(path[0])))
	}
	return hash
}

// over returns what a key holds when it is set again. The later hash's keys come first.
func (d *hoconDecoder) over(later, earlier value.Value) value.Value {
	top, isHash := later.(*value.Hash)
	if !isHash || earlier == nil || d.sealed[top] {
		return later
	}
	below, isHash := earlier.(*value.Hash)
	for _, entry := range below.Entries() {
		if own := top.Get(entry.Key); own != nil {
			top.Put(entry.Key, d.over(own, entry.Value))
		} else {
			top.Put(entry.Key, entry.Value)
		}
	}
	d.sealed[top] = !isHash || d.sealed[below]
	return top
}

var (
	hoconName   = regexp.MustCompile(`^[A-Za-z_][\w-]*`)
	hoconWord   = regexp.MustCompile(`^(?:[\w.%'()<>|~;\pL-]|/[\w.%'()<>|~;\pL-])+`)
	hoconQuoted = regexp.MustCompile(`^"(?:[^"\\\x00-\x1f\x7f-\x9f]|\\["\\/bfnrt])*"`)
	hoconNumber = regexp.MustCompile(`^-?(?:0|[1-9]\d{0,14})(?:\.\d+)?$`)
	// hoconNumeral is what the gem might take for a number, though JSON would not.
	hoconNumeral = regexp.MustCompile(`^[-\d]\d*\.?\d*(?:[eE]-?\d*)?$`)
)

func (d *hoconDecoder) match(form *regexp.Regexp) string {
	found := form.FindString(d.text[d.at:])
	d.at += len(found)
	return found
}

func (d *hoconDecoder) quoted() string {
	if d.accept(`"""`) {
		text, rest, closed := strings.Cut(d.text[d.at:], `"""`)
		if !closed || strings.HasPrefix(rest, `"`) {
			d.decline()
		}
		d.at += len(text) + len(`"""`)
		return text
	}
	text, err := JSON(d.match(hoconQuoted))
	if err != nil {
		d.decline()
	}
	return value.Text(text)
}

func (d *hoconDecoder) path() (names []string) {
	for names == nil || d.accept(".") {
		if d.sees(`"`) {
			names = append(names, d.quoted())
		} else if name := d.match(hoconName); name != "" && name != "include" {
			names = append(names, name)
		} else {
			d.decline()
		}
	}
	return names
}

func (d *hoconDecoder) value(depth int) value.Value {
	budget.CheckNesting(depth)
	d.values++
	if d.values > budget.MaxParts {
		panic(diag.Errorf(diag.Limit, "the HOCON has more than %d values", budget.MaxParts))
	}
	if d.accept("{") {
		return d.object("}", depth)
	} else if !d.accept("[") {
		return d.scalar()
	}
	var items []value.Value
	for d.more(items == nil, "]") {
		items = append(items, d.value(depth+1))
	}
	return value.NewArray(items...)
}

// scalar reads words and quoted strings, which join with the blanks between them.
func (d *hoconDecoder) scalar() value.Value {
	var text strings.Builder
	pieces, word := 0, ""
	for gap := ""; ; gap = d.blanks() {
		if d.sees(`"`) {
			text.WriteString(gap + d.quoted())
		} else if next := d.match(hoconWord); next != "" {
			word = next
			text.WriteString(gap + word)
		} else {
			break
		}
		pieces++
	}
	switch {
	case pieces > 1 || pieces == 1 && word == "":
	case word == "true" || word == "false" || word == "null" || hoconNumber.MatchString(word):
		v, _ := JSON(word)
		if number, isFloat := v.(value.Float); isFloat && math.Trunc(float64(number)) == float64(number) {
			return value.Int(number)
		}
		return v
	case pieces == 0 || hoconNumeral.MatchString(word):
		d.decline()
	}
	return value.String(text.String())
}
