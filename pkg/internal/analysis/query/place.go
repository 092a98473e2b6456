package query

import "slices"

// Place is where a resource is declared.
type Place struct {
	File    string
	Line    int
	Defined bool // the resource is an instance of a defined type
}

// placesField travels with a rule's rows, and no query can name it. It holds a file, a line and
// a truth value for the row's resource, and then for each of those that it lies in.
var placesField = &field{column: column{"places", pathKind}, text: "places"}

func (r *resource) places() list {
	places := list{r.File, int64(r.Line), r.IsDefined()}
	for _, holder := range r.node.Catalog.Holders(r.Resource) {
		if holder.File != "" {
			places = append(places, holder.File, int64(holder.Line), holder.IsDefined())
		}
	}
	return places
}

// places are those of the resource that has the relationship as a parameter, or that is contained.
func (e *edge) places() list {
	if e.relationship == "before" || e.relationship == "notifies" {
		return e.source.places()
	}
	return e.target.places()
}

// places returns nil for a row that is no resource and no edge.
func (r *Row) places() (places []Place) {
	if r.shipped == nil || !slices.Contains(r.shipped.selection.shipped, placesField) {
		return nil
	}
	for items := r.shipped.get(placesField.text).(list); len(items) >= 3; items = items[3:] {
		file, _ := items[0].(string)
		line, _ := items[1].(int64)
		places = append(places, Place{file, int(line), items[2] == true})
	}
	return places
}
