package value

import "troupe/pkg/internal/budget"

// Bounded returns v, unless it is too large to walk. Sixty rounds of [$a, $a]
// take no memory, but would keep whatever prints, compares or copies the result
// busy for ever. So a part counts each time that it appears.
func Bounded(v Value) Value {
	weigh(v, 0)
	return v
}

// Weight counts the elements of v as Bounded does. For a large value that takes a walk only once.
func Weight(v Value) int { return weigh(v, 0) }

const (
	containerWeight = 4  // a copy of a container takes about the memory of so many elements
	lightValue      = 64 // weighing it again is as cheap as remembering
)

func weigh(v Value, depth int) int {
	total := containerWeight
	var known *uint32
	switch v := v.(type) {
	case *Array:
		if known = &v.weight; *known == 0 {
			budget.CheckNesting(depth)
			for _, item := range v.Items {
				total += weigh(item, depth+1)
			}
		}
	case *Hash:
		if known = &v.weight; *known == 0 {
			budget.CheckNesting(depth)
			for _, entry := range v.Entries() {
				total += weigh(entry.Value, depth+1)
			}
		}
	case *Sensitive:
		budget.CheckNesting(depth)
		return weigh(v.Value, depth+1)
	default:
		return 1
	}
	if *known != 0 {
		return int(*known)
	}
	budget.CheckCollection(total)
	if total > lightValue {
		*known = uint32(total)
	}
	return total
}
