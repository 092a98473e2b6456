package job

import (
	"bytes"
	"errors"
	"regexp"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/yaml"
)

// saved puts a saved catalog into the form that a compile gives.
func saved(before *inventory.Before) *Compiled {
	result := &engine.Result{Err: before.Err}
	if before.Catalog == nil {
		return &Compiled{Result: result}
	}
	decoded, err := readSaved(before.Catalog)
	if err == nil {
		result.Catalog, err = catalog.Encode(decoded, catalog.Msgpack)
	}
	if err == nil && before.Exports != nil {
		var exports []catalog.Resource
		if exports, err = catalog.DecodeResources(before.Exports); err == nil {
			result.Exports, err = catalog.Encode(exports, catalog.Msgpack)
		}
	}
	if err != nil {
		result = &engine.Result{Err: diag.Errorf(diag.Input, "cannot read the saved catalog: %v", err)}
	}
	return &Compiled{Result: result}
}

// documentStart finds JSON or YAML after the lines that Puppet's commands log to the same stream.
var documentStart = regexp.MustCompile(`(?m)^[ \t]*(\{\s*"|---)`)

// readSaved reads a catalog as troupe, Puppet's commands or the server's APIs write it.
func readSaved(content []byte) (*catalog.Catalog, error) {
	format := catalog.Msgpack
	if !isMsgpackHash(content) {
		format, content = catalog.JSON, inventory.ToUTF8(content)
		start := documentStart.FindSubmatchIndex(content)
		if start == nil {
			return nil, errors.New("it holds no JSON, YAML or msgpack")
		}
		if content = content[start[2]:]; content[0] == '-' {
			_, content, _ = bytes.Cut(content, []byte("\n")) // its first line may name Ruby's class
			document, err := yaml.Parse(content, yaml.Options{})
			if err != nil {
				return nil, err
			}
			content = []byte(document.JSON())
		}
	}
	document, err := catalog.DecodeValue(content, format)
	if err != nil {
		return nil, err
	}
	// The v4 API has it under the first key, and Puppet 3's format under the second.
	for _, key := range []string{"catalog", "data"} {
		envelope, _ := document.(catalog.Hash)
		if inner, found := envelope.Get(key); found {
			document = inner
		}
	}
	if content, err = catalog.Encode(document, catalog.Msgpack); err != nil {
		return nil, err
	}
	decoded, err := catalog.Decode(content)
	if err == nil {
		markDefined(decoded)
	}
	return decoded, err
}

func isMsgpackHash(content []byte) bool {
	return len(content) > 0 && (content[0]&0xf0 == 0x80 || content[0] == 0xde || content[0] == 0xdf)
}

// markDefined tells the instances of defined types by their contents, where an old Puppet wrote no kinds.
func markDefined(c *catalog.Catalog) {
	holds := map[string]bool{}
	for _, edge := range c.Edges {
		holds[edge.Source] = true
	}
	for i := range c.Resources {
		if r := &c.Resources[i]; r.Kind == "" && r.Type != "Class" && r.Type != "Stage" && r.Type != "Node" && holds[r.Ref()] {
			r.Kind = "defined_type"
		}
	}
}
