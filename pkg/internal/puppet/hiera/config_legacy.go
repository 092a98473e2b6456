package hiera

import (
	"slices"
	"sync"

	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

var (
	version4Schema = schema(`version => Integer[4, 4], datadir => S,
		hierarchy => Array[Struct[{backend => S, name => S, datadir? => S, path? => S, paths? => Array[S]}]]`)
	version3Schema = schema(`version => Integer[3, 3], backends => Variant[S, Array[S]], hierarchy => Variant[S, Array[S]],
		logger? => S, merge_behavior => Enum[deep, deeper, native], deep_merge_options => Hash[S, Variant[String, Boolean]]`)
	backendSettings = sync.OnceValue(func() value.Type { return types.MustParse("Hash[String[1], Any]") })

	extensions = map[string]string{"yaml": ".yaml", "json": ".json", "hocon": ".conf"}
)

func (r configReader) readVersion4(top *value.Hash) {
	r.deprecate("version 4 of hiera.yaml is deprecated; convert it to version 5")
	common := hashOf("name", value.String("common"))
	common.PutField("backend", value.String("yaml"))
	setDefault(top, "hierarchy", value.NewArray(common))
	setDefault(top, "datadir", value.String("data"))
	r.assert(version4Schema(), top)
	if r.global {
		r.fail(0, "the global layer cannot use version 4 of hiera.yaml")
	}
	for _, item := range list(top.Field("hierarchy")) {
		entry := item.(*value.Hash)
		backend := field(entry, "backend")
		if extensions[backend] == "" {
			r.fail(r.line(`\W`+quoteMeta(backend)+`(\W|$)`, 1), "version 4 of hiera.yaml has no backend '%s'", backend)
		}
		r.levels = append(r.levels, level{
			name: field(entry, "name"), kind: dataHash, function: backend + "_data",
			datadir: join(r.root, value.Text(firstSet(entry.Field("datadir"), top.Field("datadir")))),
			locator: "paths", locations: texts(firstSet(entry.Field("paths"), entry.Field("path"), entry.Field("name"))),
			extension: extensions[backend],
		})
	}
	r.checkNames(r.levels)
}

func (r configReader) readVersion3(top *value.Hash) {
	r.deprecate("version 3 of hiera.yaml is deprecated; convert it to version 5")
	setDefault(top, "version", value.Int(3))
	setDefault(top, "backends", value.String("yaml"))
	setDefault(top, "hierarchy", value.Strings([]string{"nodes/%{::trusted.certname}", "common"}))
	setDefault(top, "merge_behavior", value.String("native"))
	setDefault(top, "deep_merge_options", value.NewHash(0))
	backends := texts(top.Field("backends"))
	for i, backend := range backends {
		if slices.Contains(backends[:i], backend) {
			r.fail(r.line(`\W`+quoteMeta(backend)+`(\W|$)`, 2), "the backend '%s' is listed twice", backend)
		}
		own := top.Field(backend)
		if own != nil {
			r.assert(backendSettings(), own)
			top.Delete(value.String(backend))
		}
		options, _ := own.(*value.Hash)
		r.levels = append(r.levels, r.version3Level(backend, options, texts(top.Field("hierarchy"))))
	}
	r.assert(version3Schema(), top)
	if name := map[string]string{"deep": "reverse_deep", "deeper": "unconstrained_deep"}[field(top, "merge_behavior")]; name != "" {
		merge := parseStrategy(hashOf("strategy", value.String(name)).Merge(top.Field("deep_merge_options").(*value.Hash)))
		r.merge = &merge
	}
}

func (r configReader) version3Level(backend string, options *value.Hash, paths []string) level {
	l := level{name: backend, kind: dataHash, function: backend + "_data", locator: "paths", locations: paths, extension: extensions[backend]}
	if l.datadir = field(options, "datadir"); l.datadir == "" {
		l.datadir = field(r.settings.All(), "codedir") + "/environments/%{::environment}/hieradata"
	}
	if backend == "eyaml" {
		l.kind, l.function, l.extension, l.options = lookupKey, eyamlFunction, ".eyaml", options
	} else if l.extension == "" {
		l.kind, l.function = hiera3, backend
	}
	if extension := field(options, "extension"); extension != "" {
		l.extension = "." + extension
	}
	return l
}
