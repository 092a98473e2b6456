package interp

import (
	"cmp"
	"maps"
	"slices"
)

// Coverage is what one native class or module offers. Names are sorted, and
// marked as Ruby's manuals do: "#each" for an instance method, ".new" for a singleton one.
type Coverage struct {
	Class       string
	Implemented []string // defined by the class itself
	Missing     []string // real Ruby's class defines them, and calling them here declines
}

// Inventory lists the native classes of every linked package, by name.
func Inventory() []Coverage {
	classes := []*Class{ObjectClass}
	for i := 0; i < len(classes); i++ {
		for _, constant := range classes[i].nativeConstants {
			if optional, ok := constant.(*optionalConstant); ok {
				constant = optional.value
			}
			if class, ok := constant.(*Class); ok && !slices.Contains(classes, class) {
				classes = append(classes, class)
			}
		}
	}
	inventory := make([]Coverage, len(classes))
	for i, class := range classes {
		inventory[i].Class = class.name
		inventory[i].add(".", class.meta)
		inventory[i].add("#", class)
	}
	slices.SortFunc(inventory, func(a, b Coverage) int { return cmp.Compare(a.Class, b.Class) })
	return inventory
}

func (c *Coverage) add(mark string, holder *Class) {
	for _, name := range slices.Sorted(maps.Keys(holder.methods)) {
		if !holder.methods[name].undefined {
			c.Implemented = append(c.Implemented, mark+name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(realNamesOf(c.Class + mark))) {
		if holder.nativeMethod(newSelector(name)) == nil {
			c.Missing = append(c.Missing, mark+name)
		}
	}
}
