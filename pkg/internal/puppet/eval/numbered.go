package eval

import (
	"slices"
	"strconv"

	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
)

// declareNumbered declares a resource whose title is an Integer, which only
// create_resources allows. Such a title is no tag, and differs from its own text.
func (c *compile) declareNumbered(s *scope, kind *resourceType, title value.Int, form syntax.Form, params []param, at *site) *resource {
	r := c.newResource(s, kind, "", slices.Clone(params))
	r.title, r.numbered = value.Text(title), true
	r.site, r.virtual, r.exported = at, form != syntax.Regular, form == syntax.Exported
	c.add(r)
	return r
}

// titleValue returns the title as it was given.
func (r *resource) titleValue() value.Value {
	if r.numbered {
		number, _ := strconv.ParseInt(r.title, 10, 64)
		return value.Int(number)
	}
	return value.String(r.title)
}
