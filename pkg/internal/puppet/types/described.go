package types

import "troupe/pkg/internal/puppet/value"

// Described returns the T of Type[T], and nil for any other type.
func Described(t value.Type) value.Type {
	if outer := of(t); outer.kind == kType && outer.elem != nil {
		return outer.elem.public()
	}
	return nil
}
