package function

import "troupe/pkg/internal/puppet/value"

// LookupContext is the Payload of the value.Opaque that a Hiera backend gets as
// its Puppet::LookupContext.
type LookupContext interface {
	// Call calls a method, such as "interpolate" or "cache". Block may be nil.
	// It reports false if there is no such method.
	Call(method string, args []value.Value, block Block) (value.Value, bool)
}

// NotFound is the panic with which a backend says that it lacks a key. To Ruby
// it is throw(:no_such_key), so nothing rescues it.
type NotFound struct{}
