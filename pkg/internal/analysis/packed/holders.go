package packed

import "strings"

// IsDefined reports whether r is an instance of a defined type.
func (r *Resource) IsDefined() bool {
	return r.IsContainer() && r.Type != "Class" && r.Type != "Stage" && r.Type != "Node"
}

// maxHolders ends the way out of classes that contain each other.
const maxHolders = 32

// Holders lists what a resource lies in, innermost first, up to its stage. A class that
// no other contains counts as part of the one that its name begins with. R may be an export
// that knows where it is UncollectedIn.
func (c *Catalog) Holders(r *Resource) (holders []*Resource) {
	if c.holders == nil {
		c.holders = make([]int32, len(c.Resources))
		for _, edge := range c.Edges() {
			if c.holders[edge.Content] == 0 && c.Resources[edge.Container].Type != "Stage" {
				c.holders[edge.Content] = int32(edge.Container) + 1
			}
		}
	}
	at := -1
	if r.UncollectedIn != "" {
		at = c.Find(KeyOf(r.UncollectedIn))
	} else if own := c.Find(r.Key); own >= 0 {
		at = c.holderOf(own)
	}
	for ; at >= 0 && len(holders) < maxHolders; at = c.holderOf(at) {
		holders = append(holders, &c.Resources[at])
	}
	return holders
}

func (c *Catalog) holderOf(index int) int {
	at, r := int(c.holders[index])-1, &c.Resources[index]
	for name := r.Title; at < 0 && r.Type == "Class" && strings.Contains(name, "::"); {
		name = name[:strings.LastIndex(name, "::")]
		at = c.Find(Key{"Class", name})
	}
	return at
}
