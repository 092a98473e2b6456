package function

import "troupe/pkg/internal/puppet/value"

// LookupContext is the Payload of the value.Opaque that a Hiera backend gets as
// its Puppet::LookupContext.
type LookupContext interface {
	// Call calls a method, such as "interpolate" or "cache". Block may be nil.
	// It reports false if there is no such method.
	Call(method string, args []value.Value, block Block) (value.Value, bool)
	// Cached returns what the backend has cached under key, or nil.
	Cached(key value.Value) value.Value
	// FileData returns the compile's place for what cached_file_data makes of a file.
	FileData(file string) *FileData
	// Claim reports whether this call of f is the one that Hiera made. It may then return Missing.
	Claim(f Function) bool
	// Unseen says that the claimed call was answered with no code seeing its arguments. Hiera may then use their memory again.
	Unseen()
}

// FileData is what cached_file_data has made of a file, in one compile.
type FileData struct {
	// Value is nil until it is made, or taken from Model.
	Value value.Value
	// Model, if there is one, is what Value was at first. Compiles share it, so it never changes.
	Model *value.Model
	// Mark is for whoever sets Model.
	Mark value.Value
}

// Get returns the compile's own data, or nil if there is none yet.
func (d *FileData) Get() value.Value {
	if d.Value == nil && d.Model != nil {
		d.Value = d.Model.Replica()
	}
	return d.Value
}

// NotFound is the panic with which a backend says that it lacks a key. To Ruby
// it is throw(:no_such_key), so nothing rescues it.
type NotFound struct{}

// AllowsEnsure is part of interp.Departure.
func (NotFound) AllowsEnsure() bool { return true }

// NotFoundTag is the name of that symbol.
const NotFoundTag = "no_such_key"

// Missing is the result that says the same as NotFound, without the cost of a panic. See LookupContext.Claim.
var Missing value.Value = &value.Opaque{}
