package loader

import (
	"encoding/json"
	"strings"

	"troupe/pkg/internal/source"
)

// dependencies lists the modules that a module's metadata.json names. Puppet
// ignores metadata that it cannot read.
func (l *Loader) dependencies(r *source.Reader, name string) []string {
	module := l.Module(r, name)
	if module == nil {
		return nil
	}
	var metadata struct{ Dependencies []struct{ Name string } }
	content, err := r.Read(module.Path + "/metadata.json")
	if err != nil || json.Unmarshal([]byte(content), &metadata) != nil {
		return nil
	}
	names := make([]string, len(metadata.Dependencies))
	for i, dependency := range metadata.Dependencies {
		names[i] = dependency.Name[strings.LastIndexAny(dependency.Name, "-/")+1:]
	}
	return names
}
