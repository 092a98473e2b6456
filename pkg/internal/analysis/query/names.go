package query

import (
	"slices"
	"strings"
)

// compared returns the field of a test for equality or of "in" with an array, and the strings that it is compared with.
func compared(condition any) (field string, texts []string) {
	items, _ := condition.(list)
	if len(items) != 3 {
		return "", nil
	}
	var values list
	if field, _ = items[1].(string); items[0] == "=" {
		values = items[2:]
	} else if items[0] == "in" && operatorOf(items[2]) == "array" && len(items[2].(list)) == 2 {
		values = asList(items[2].(list)[1])
	}
	for _, value := range values {
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
	}
	return field, texts
}

// noteNames finds the types in one entity's condition, and the titles that stand beside type = "Class".
// Classes holds the fields that are such titles.
func (p *planner) noteNames(condition any, classes []string) {
	switch operatorOf(condition) {
	case "and":
		for _, part := range conjuncts(condition, 0) {
			if field, texts := compared(part); strings.HasSuffix(field, "type") && slices.Equal(texts, []string{"Class"}) {
				classes = append(slices.Clip(classes), strings.TrimSuffix(field, "type")+"title")
			}
		}
		fallthrough
	case "or", "not":
		for _, part := range condition.(list)[1:] {
			p.noteNames(part, classes)
		}
		return
	}
	field, texts := compared(condition)
	isType, isClass := field == "type" || field == "source_type" || field == "target_type", slices.Contains(classes, field)
	for _, text := range texts {
		if isClass || isType && text != "any" {
			p.Names = append(p.Names, Name{text, isClass})
		}
	}
}
