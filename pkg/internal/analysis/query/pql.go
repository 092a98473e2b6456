package query

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
)

// list is a query, or a part of one, in PuppetDB's JSON form.
type list = []any

// parser turns PQL into the JSON form.
type parser struct {
	*Query
	text  string
	at    int
	depth int
}

var (
	wordToken   = regexp.MustCompile(`\A\w+\??`)
	stepToken   = regexp.MustCompile(`\A\.(?:match\(".*?[^\\]"\)|"(?:[^"\\]|\\.)+"|[^\s.",\[\]!<=>~(){}]+(?:\[\d+\])?)`)
	numberToken = regexp.MustCompile(`\A-?\d+(?:\.\d+(?:[eE][-+]?\d+)?)?`)
	stringToken = regexp.MustCompile(`(?s)\A(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`)
)

func (p *parser) whole() list {
	query := p.from()
	p.skip()
	if p.at < len(p.text) {
		p.expected("the end of the query")
	}
	return query
}

func (p *parser) expected(what string) {
	p.skip()
	found := "the end"
	if rest := p.text[p.at:]; rest != "" {
		found = fmt.Sprintf("%.20q", strings.Fields(rest + " .")[0])
	}
	before := p.text[:p.at]
	column := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	diag.Failf("line %d, column %d of the query: expected %s, found %s", 1+strings.Count(before, "\n"), column, what, found)
}

func isSpace(b byte) bool { return b == ' ' || '\t' <= b && b <= '\r' }

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func (p *parser) skip() {
	for p.at < len(p.text) && isSpace(p.text[p.at]) {
		p.at++
	}
}

func (p *parser) sees(token string) bool {
	p.skip()
	return strings.HasPrefix(p.text[p.at:], token)
}

func (p *parser) take(token string) bool {
	found := p.sees(token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) need(token string) {
	if !p.take(token) {
		p.expected(strconv.Quote(token))
	}
}

// keyword takes some words, or none of them.
func (p *parser) keyword(words string) bool {
	p.skip()
	start := p.at
	for word := range strings.SplitSeq(words, " ") {
		if !p.take(word) || p.at < len(p.text) && isWordByte(p.text[p.at]) {
			p.at = start
			return false
		}
	}
	if p.text[start:p.at] != words {
		p.unportable("anything but one space within %q", words)
	}
	return true
}

func (p *parser) token(pattern *regexp.Regexp) string {
	p.skip()
	found := pattern.FindString(p.text[p.at:])
	p.at += len(found)
	return found
}

// seesWordAnd reports whether a word comes next, and then one of some characters.
func (p *parser) seesWordAnd(characters string) bool {
	start := p.at
	word := p.token(wordToken)
	p.skip()
	found := word != "" && p.at < len(p.text) && strings.IndexByte(characters, p.text[p.at]) >= 0
	p.at = start
	return found
}

func (p *parser) commas(item func() any) list {
	items := list{item()}
	for p.take(",") {
		items = append(items, item())
	}
	return items
}

// closed reads a list whose opening bracket is taken.
func (p *parser) closed(item func() any) list {
	defer p.nest()()
	items := p.commas(item)
	p.need("]")
	return items
}

func (p *parser) nest() (leave func()) {
	p.depth++
	if p.depth > maxDepth {
		diag.Failf("the query is nested more than %d deep", maxDepth)
	}
	return func() { p.depth-- }
}

func (p *parser) from() list {
	if !p.seesWordAnd("[{") {
		p.expected(`an entity and a condition, such as nodes { certname ~ "^web" }`)
	}
	query := list{"from", p.token(wordToken)}
	var extract list
	if p.take("[") && !p.take("]") {
		extract = list{"extract", p.closed(p.fieldOrCall)}
	}
	condition, groups, paging := p.braces()
	switch {
	case extract == nil && groups != nil:
		diag.Failf("group by needs a list of columns, as in resources[type, count()] { group by type }")
	case extract != nil:
		query = append(query, appendGiven(extract, condition, groups))
	default:
		query = appendGiven(query, condition)
	}
	return append(query, paging...)
}

func appendGiven(to list, parts ...list) list {
	for _, part := range parts {
		if part != nil {
			to = append(to, part)
		}
	}
	return to
}

func (p *parser) braces() (condition, groups, paging list) {
	p.need("{")
	for first := true; !p.take("}"); first = false {
		switch {
		case groups == nil && p.keyword("group by"):
			groups = append(list{"group_by"}, p.commas(p.fieldOrCall)...)
		case p.keyword("order by"):
			paging = append(paging, list{"order_by", p.commas(p.ordering)})
		case p.keyword("limit"):
			paging = append(paging, list{"limit", p.literal()})
		case p.keyword("offset"):
			paging = append(paging, list{"offset", p.literal()})
		case first:
			condition = p.either()
		default:
			p.expected(`"and", "or", "group by", "order by", "limit", "offset" or "}"`)
		}
	}
	if groups != nil && paging != nil {
		p.unportable("group by beside order by, limit or offset, but in the JSON form")
	}
	return condition, groups, paging
}

func (p *parser) ordering() any {
	field := p.field()
	if p.keyword("desc") {
		return list{field, "desc"}
	}
	p.keyword("asc")
	return field
}

func (p *parser) either() list {
	return p.joined("or", func() list { return p.joined("and", p.operand) })
}

func (p *parser) joined(operator string, operand func() list) list {
	all := list{operator, operand()}
	for p.keyword(operator) {
		if p.at < len(p.text) && (!isSpace(p.text[p.at]) || !isSpace(p.text[p.at-len(operator)-1])) {
			p.unportable("%q without spaces around it", operator)
		}
		all = append(all, operand())
	}
	if len(all) == 2 {
		return all[1].(list)
	}
	return all
}

func (p *parser) operand() list {
	defer p.nest()()
	switch {
	case p.take("!"):
		return list{"not", p.operand()}
	case p.take("("):
		inner := p.either()
		p.need(")")
		return inner
	case p.take("["):
		fields := p.closed(p.field)
		if !p.keyword("in") {
			p.expected(`"in"`)
		}
		return p.among(fields)
	case p.seesWordAnd("{"):
		entity := p.token(wordToken)
		condition, groups, paging := p.braces()
		if groups != nil || paging != nil {
			diag.Failf("a subquery without columns takes only a condition; write certname in %s[certname] { ... }", entity)
		}
		return appendGiven(list{"subquery", entity}, condition)
	}
	return p.comparison(p.field())
}

func (p *parser) comparison(field any) list {
	switch {
	case p.keyword("is null"):
		return list{"null?", field, true}
	case p.keyword("is not null"):
		return list{"null?", field, false}
	case p.keyword("in"):
		return p.among(field)
	case p.take("!="):
		return list{"not", list{"=", field, p.literal()}}
	case p.take("!~"):
		return list{"not", list{"~", field, p.literal()}}
	case p.take("~>"):
		p.need("[")
		return list{"~>", field, p.closed(p.quoted)}
	}
	for _, operator := range []string{"=", "~", "<=", ">=", "<", ">"} {
		if p.take(operator) {
			value := p.literal()
			if _, isText := value.(string); operator != "=" && !isText && !isNumber(value) {
				diag.Failf("%s takes a string or a number, not %s", operator, jsonText(value))
			}
			return list{operator, field, value}
		}
	}
	p.expected(`an operator: =, !=, ~, !~, <, <=, >, >=, ~>, in, "is null" or "is not null"`)
	return nil
}

func (p *parser) among(fields any) list {
	if p.take("[") {
		return list{"in", fields, list{"array", p.closed(p.literal)}}
	}
	return list{"in", fields, p.from()}
}

func (p *parser) fieldOrCall() any {
	if !p.seesWordAnd("(") {
		return p.field()
	}
	call := list{"function", p.token(wordToken)}
	p.need("(")
	if p.take(")") {
		return call
	}
	call = append(call, p.field())
	for p.take(",") {
		call = append(call, p.quoted())
	}
	p.need(")")
	return call
}

func (p *parser) field() any {
	if p.token(wordToken) == "" {
		p.expected("a field")
	}
	start := p.at - 1
	for start > 0 && isWordByte(p.text[start-1]) {
		start--
	}
	for step := stepToken.FindString(p.text[p.at:]); step != ""; step = stepToken.FindString(p.text[p.at:]) {
		p.at += len(step)
		if step[1] == '"' && p.at < len(p.text) && p.text[p.at] != '.' && !isSpace(p.text[p.at]) {
			p.unportable("a quoted key that no space follows")
		}
	}
	return p.text[start:p.at]
}

func (p *parser) literal() any {
	switch {
	case p.take("["):
		return p.closed(p.literal)
	case p.keyword("true"):
		return true
	case p.keyword("false"):
		return false
	case p.sees(`"`) || p.sees("'"):
		return p.quoted()
	}
	digits := p.token(numberToken)
	if whole, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return whole
	}
	real, err := strconv.ParseFloat(digits, 64)
	if err != nil || !strings.Contains(digits, ".") {
		p.at -= len(digits)
		p.expected("a value: a string in quotes, a number of 64 bits, true, false or an array")
	}
	return real
}

func (p *parser) quoted() any {
	token := p.token(stringToken)
	if token == "" {
		p.expected("a string that ends in the quote with which it starts")
	}
	if token[0] == '\'' {
		return strings.ReplaceAll(token[1:len(token)-1], `\'`, "'")
	}
	var text string
	if json.Unmarshal([]byte(token), &text) != nil {
		p.at -= len(token)
		p.expected("a string with JSON's escapes; write a regular expression in single quotes")
	}
	return text
}
