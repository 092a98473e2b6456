// Package catalog holds the document that Puppet's v3 catalog API sends, as
// plain data, and reads and writes it as msgpack or JSON.
//
// A value is one of nil, bool, int64, float64, string, []any and [Hash], or a
// *big.Int where an int64 is too small. Rich values, such as a Deferred, stay in
// Puppet's own form: a Hash with the key "__ptype".
package catalog

// Catalog is what one node should look like.
type Catalog struct {
	Tags          []string
	Name          string
	Version       any // an int64, or a string when config_version gave it
	CodeID        string
	UUID          string
	CatalogFormat int
	Environment   string
	Resources     []Resource // in the order of their declaration
	Edges         []Edge     // containment only; relationships are parameters
	Classes       []string
}

// Resource is one resource, class or instance of a defined type.
type Resource struct {
	Type     string // capitalized, such as "Apache::Vhost"
	Title    string
	Tags     []string
	File     string // empty when unknown
	Line     int    // 0 when unknown
	Exported bool
	Kind     string // "compilable_type", "defined_type", "class" or "unknown"

	Parameters Hash
	// SensitiveParameters names the parameters that were given as Sensitive.
	// Parameters holds their values in the clear.
	SensitiveParameters []string
}

// Ref returns the reference to r, such as "File[/etc/motd]".
func (r *Resource) Ref() string { return r.Type + "[" + r.Title + "]" }

// Edge joins two resources, each given by its reference.
type Edge struct {
	Source, Target string
}

// Hash is a hash that keeps its order, as Puppet's do.
type Hash []Entry

// Entry is one key of a Hash, with its value.
type Entry struct {
	Key   string
	Value any
}

// Get returns the value of key, and whether h has that key.
func (h Hash) Get(key string) (any, bool) {
	for _, entry := range h {
		if entry.Key == key {
			return entry.Value, true
		}
	}
	return nil, false
}

// Resource returns the resource with the given type and title, or nil.
func (c *Catalog) Resource(typeName, title string) *Resource {
	for i := range c.Resources {
		if r := &c.Resources[i]; r.Type == typeName && r.Title == title {
			return r
		}
	}
	return nil
}
