package query

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
)

// The meanings below are those of the SQL that PuppetDB writes (query_eng/engine.clj).

func (p *planner) comparison(e *entity, operator string, subject, value any) clause {
	if operator == "in" {
		if array := value.(list); len(array) != 2 || rank(array[1]) != arrayRank {
			malformed(value)
		}
		value = value.(list)[1]
	}
	if pair, ok := subject.(list); ok {
		return p.compound(e, operator, pair, value)
	}
	switch {
	case operator == "=" && subject == "node_state":
		return nodeState(value)
	case operator == "=" && subject == "type" && value == "any":
		return clause{}
	case operator == "=" && value == nil:
		operator, value = "null?", true
	}
	if subject == "tag" && e == resources {
		if subject = "tags"; operator == "null?" {
			return constant(no) // either way
		}
		value = inLowerCase(value)
	}
	if text := textOf(subject, "a field"); e == inventory && operator != "null?" && (text == "trusted" || strings.HasPrefix(text, "trusted.")) {
		subject = "facts." + text
	}
	f := p.field(e, subject)
	var c clause
	switch {
	case operator == "null?":
		c = isNull(f, value)
	case operator == "in" && (f.kind == numberKind || f.kind == booleanKind || f.kind == tagsKind || f.kind == documentKind):
		return p.equalToAny(e, f, value.(list))
	case operator == "in":
		c = inArray(e, f, value.(list))
	case f.kind == documentKind && f.hasMatch() && e == inventory:
		c = p.matching(f, operator, value)
	case f.kind == documentKind:
		c = inDocument(e, f, operator, value)
	default:
		c = onColumn(e, f, operator, value)
	}
	// A mask keeps a resource's parameters, so that it has one is no secret.
	asksPresence := operator == "null?" && len(f.path) <= 1
	if c.columns = []string{f.name}; c.test != nil && f.mayBeSecret() && !asksPresence {
		// Only a "not" tells unknown from false.
		telling := p.negated && (len(f.path) > 1 || f.hasIndex()) || operator == "~" && compilePattern(value.(string)).backtracks
		c.test = veiled(f, c.test, operator == "=" || operator == "null?", telling)
	}
	return c
}

func inLowerCase(value any) any {
	items, ok := value.(list)
	if !ok {
		return strings.ToLower(textOf(value, "a tag"))
	}
	lowered := make(list, len(items))
	for i, item := range items {
		lowered[i] = strings.ToLower(textOf(item, "a tag"))
	}
	return lowered
}

// nodeState knows that all of a run's nodes are active.
func nodeState(value any) clause {
	switch strings.ToLower(textOf(value, "node_state")) {
	case "active":
		return constant(yes)
	case "inactive":
		return constant(no)
	case "any":
	default:
		diag.Failf(`node_state is "active", "inactive" or "any", not %s`, jsonText(value))
	}
	return clause{}
}

// compound is a comparison of ["fact", NAME], ["parameter", NAME], ["node", "active"] or a function, which only the JSON form has.
func (p *planner) compound(e *entity, operator string, subject list, value any) clause {
	switch what := operatorOf(subject); {
	case len(subject) == 1 && operator == "in" && what != "":
		return p.comparison(e, operator, what, list{"array", value})
	case len(subject) == 3 && what == "function" && subject[1] == "jsonb_typeof" && operator == "=":
		if f, wanted := p.field(e, subject[2]), textOf(value, "a type"); f.kind == valueKind {
			return clause{columns: []string{f.name}, test: whenPresent(f, func(v any) bool { return typeNames[rank(v)] == wanted })}
		}
	case len(subject) != 2:
	case what == "node" && subject[1] == "active" && operator == "=":
		return constant(truthOf(value != false && value != nil))
	case what == "fact" && operator != "null?":
		if items, _ := value.(list); operator == "in" {
			if slices.ContainsFunc(items, func(item any) bool { return rank(item) != rank(items[0]) }) {
				p.unportable("an array of values of several types")
			}
			value = list{"array", value}
		} else if operator != "=" && operator != "~" && !isNumber(value) {
			diag.Failf("%s on a fact takes a number, not %s", operator, jsonText(value))
		}
		condition := list{"and", list{"=", "name", subject[1]}, list{operator, "value", value}}
		return p.subquery(e, list{"certname"}, list{"extract", "certname", list{"select_facts", condition}})
	case what == "parameter" && e == resources && (operator == "=" || operator == "~"):
		p.readsAllParameters = true
		return onParameter(operator, textOf(subject[1], "a parameter"), serialized(value))
	}
	malformed(list{operator, subject, value})
	return clause{}
}

// onParameter compares JSON texts, so that a pattern has quotes around it. Its name is a pattern too.
func onParameter(operator, name, value string) clause {
	isName, isValue := func(text string) bool { return text == name }, func(text string) bool { return text == value }
	if operator == "~" {
		isName, isValue = compilePattern(name).matches, compilePattern(value).matches
	}
	telling := operator == "~" && compilePattern(value).backtracks // as for veiled
	return clause{columns: []string{"parameters"}, test: func(_ *evaluation, r row) truth {
		all, _ := r.get("parameters").(catalog.Hash)
		return truthOf(slices.ContainsFunc(all, func(entry catalog.Entry) bool {
			if !isName(entry.Key) || telling && !isPublic(parameterField(entry.Key), r) {
				return false
			}
			return isValue(serialized(entry.Value)) && isPublic(parameterField(entry.Key), r)
		}))
	}}
}

func parameterField(name string) *field {
	return &field{column{"parameters", documentKind}, "parameters." + name, []step{{key: name, index: -1}}}
}

func whenPresent(f *field, holds func(v any) bool) test {
	return func(_ *evaluation, r row) truth {
		v := f.of(r)
		if isAbsent(v) {
			return unknown
		}
		return truthOf(holds(v))
	}
}

func isNull(f *field, value any) clause {
	wanted, ok := value.(bool)
	if !ok {
		diag.Failf("null? takes true or false, not %s", jsonText(value))
	}
	if f.kind != documentKind && f.kind != valueKind {
		return clause{test: func(_ *evaluation, r row) truth { return truthOf(isAbsent(f.of(r)) == wanted) }}
	}
	for i := range f.path {
		f.path[i].index = -1 // PuppetDB passes over it
	}
	return clause{test: whenPresent(f, func(v any) bool { return (v == nil) == wanted })}
}

// ordered returns what an operator makes of a comparison's result, or nil if it is not one of those.
func ordered(operator string) func(order int) bool {
	return map[string]func(int) bool{
		"=": func(order int) bool { return order == 0 },
		"<": func(order int) bool { return order < 0 }, "<=": func(order int) bool { return order <= 0 },
		">": func(order int) bool { return order > 0 }, ">=": func(order int) bool { return order >= 0 },
	}[operator]
}

func onColumn(e *entity, f *field, operator string, value any) clause {
	fits, isText := ordered(operator), rank(value) == stringRank
	compared := func(v any) bool { return fits(compare(v, value)) }
	switch {
	case operator == "~" && isText && (f.kind == textKind || f.kind == tagsKind || f.kind == valueKind):
		return onText(e, f, compilePattern(value.(string)))
	case operator == "~>" && f.kind == pathKind:
		return clause{test: whenPresent(f, pathMatcher(asList(value)))}
	case fits == nil:
	case f.kind == timeKind && isText:
		value = timestamp(value.(string))
		return clause{test: whenPresent(f, compared)}
	case operator == "=" && f.kind == tagsKind && isText:
		return clause{needs: equalTo(e, f, value), test: func(_ *evaluation, r row) truth {
			if own, onNode := r.(*resource); onNode {
				return truthOf(own.hasTag(value.(string)))
			}
			return truthOf(slices.Contains(f.of(r).(list), value))
		}}
	case operator == "=" && (f.kind == valueKind || f.kind == textKind && isText ||
		f.kind == booleanKind && rank(value) == booleanRank || f.kind == pathKind && rank(value) == arrayRank):
		return clause{needs: equalTo(e, f, value), test: whenPresent(f, compared)}
	case isNumber(value) && (f.kind == numberKind || f.kind == valueKind):
		return clause{test: whenPresent(f, func(v any) bool { return isNumber(v) && compared(v) })}
	}
	diag.Failf("%s %s %.60s is a comparison that this field does not allow", f.text, operator, jsonText(value))
	return clause{}
}

func onText(e *entity, f *field, wanted pattern) (c clause) {
	if wanted.literal != "" && f.kind == textKind {
		c.needs = []need{{{entity: e, field: f, text: wanted.literal, plain: wanted.literal, isPart: true}}}
	}
	c.test = func(_ *evaluation, r row) truth {
		v := f.of(r)
		if f.kind == tagsKind {
			return truthOf(slices.ContainsFunc(v.(list), func(tag any) bool { return wanted.matches(tag.(string)) }))
		}
		text, ok := asText(v)
		if !ok && f.kind == valueKind {
			return unknown
		}
		return truthOf(ok && wanted.matches(text))
	}
	return c
}

func timestamp(text string) string {
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05.999999999Z0700", "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.UTC().Format(timeLayout)
		}
	}
	diag.Failf("%q is not a time, such as 2030-01-31T12:00:00Z", text)
	return ""
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// pathMatcher is ~>. A number asks for an index, and a string of digits for a key.
func pathMatcher(parts list) func(path any) bool {
	patterns := make([]pattern, len(parts))
	for i, part := range parts {
		if _, isIndex := part.(int64); isIndex {
			part = jsonText(part)
		}
		patterns[i] = compilePattern(textOf(part, "a part of a path"))
	}
	return func(path any) bool {
		steps := path.(list)
		for i := range min(len(steps), len(parts)) {
			wanted, _ := asText(parts[i])
			if text, _ := asText(steps[i]); isDigits(wanted) && rank(steps[i]) != rank(parts[i]) || !patterns[i].matches(text) {
				return false
			}
		}
		return len(steps) == len(parts)
	}
}

func (p *planner) equalToAny(e *entity, f *field, values list) clause {
	p.unportable("%s in an array", f.text)
	if len(values) == 0 {
		return constant(no)
	}
	each := list{"or"}
	for _, value := range values {
		each = append(each, list{"=", f.text, value})
	}
	return p.clause(e, each)
}

func inArray(e *entity, f *field, values list) clause {
	var anyOf need
	wanted := map[string]bool{}
	for _, value := range values {
		switch text, _ := asText(value); f.kind {
		case textKind:
			value = text
		case timeKind:
			value = timestamp(text)
		}
		wanted[identity(value)], anyOf = true, append(anyOf, keyOf(e, f, value))
	}
	return clause{needs: []need{anyOf}, test: whenPresent(f, func(v any) bool { return wanted[identity(v)] })}
}

// inDocument is a comparison of facts, parameters, or a dotted path into them.
func inDocument(e *entity, f *field, operator string, value any) clause {
	switch {
	case operator == "=" && f.hasMatch():
		return constant(no) // PuppetDB knows match() for facts only
	case operator == "=" && !f.hasIndex() && slices.ContainsFunc(f.path, func(s step) bool { return isDigits(s.key) }):
		return clause{test: func(_ *evaluation, r row) truth { return equalAtNumbered(f, r, value) }}
	case operator == "=" && !f.hasIndex():
		return clause{needs: equalTo(e, f, value), test: func(_ *evaluation, r row) truth { return truthOf(contains(f.of(r), value)) }}
	case f.path == nil || f.hasMatch() || operator == "~>":
		diag.Failf("%s does not allow the operator %s", f.text, operator)
	}
	check := leafTest(operator, value)
	return clause{
		test:  func(_ *evaluation, r row) truth { return belowTop(f, r, check) },
		guard: func(_ *evaluation, r row) bool { return !isAbsent(f.top(r)) },
	}
}

// belowTop is false where the path's first key is missing, and leaves the rest to a check.
func belowTop(f *field, r row, check func(any) truth) truth {
	top := f.top(r)
	if isAbsent(top) {
		return no
	}
	return check(f.below(top))
}

func leafTest(operator string, value any) func(any) truth {
	if fits := ordered(operator); fits != nil {
		return func(v any) truth {
			if isAbsent(v) {
				return unknown
			}
			return truthOf(fits(compare(v, value)))
		}
	}
	wanted := compilePattern(textOf(value, "a regular expression"))
	return func(v any) truth {
		if text, ok := asText(v); ok {
			return truthOf(wanted.matches(text))
		}
		return unknown
	}
}

// equalAtNumbered follows a path in which a number is a key of a hash and an index of an array alike.
func equalAtNumbered(f *field, r row, value any) truth {
	v := f.top(r)
	for _, s := range f.path[1:] {
		items, isArray := v.(list)
		if index, err := strconv.Atoi(s.key); isArray && err == nil && -len(items) <= index && index < len(items) {
			v = items[(index+len(items))%len(items)]
		} else {
			v = member(v, s.key)
		}
	}
	if isAbsent(v) {
		return unknown
	}
	return truthOf(compare(v, value) == 0)
}
