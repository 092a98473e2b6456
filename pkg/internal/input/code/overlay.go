package code

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/yaml"
	"troupe/pkg/snapshot"
)

// standInHome is where a snapshot holds the stand-in data.
const standInHome = "/troupe/stand-ins"

// inlineData is the folder for --stand-in-data, which has only the last of the levels.
const inlineData = standInHome + "/flags"

// overlayLevels is the hierarchy within an overlay's folder of data.
var overlayLevels = []string{"nodes/%{trusted.certname}", "common"}

// mountOverlays lays the stand-in files over a side, and returns its folders of stand-in data.
// As with all that is mounted, what comes later wins.
func (o *Opener) mountOverlays(m *mounter, code string) (data []string, err error) {
	given := o.StandIns
	for i, overlay := range given.Overlays {
		if err := paths.WantFolder("--overlay", overlay); err != nil {
			return nil, err
		}
		folder := filepath.Join(overlay, "data")
		used := paths.Exists(folder)
		if used && m.sandbox && !paths.StaysIn(overlay, folder) {
			return nil, fmt.Errorf("--sandbox does not follow the link at %s", folder)
		}
		if paths.Exists(filepath.Join(folder, "common.yaml")) || paths.Exists(filepath.Join(folder, "nodes")) {
			data = append(data, path.Join(standInHome, strconv.Itoa(i+1)))
			m.put(snapshot.Mount{Path: data[len(data)-1], FS: snapshot.Dir(folder).FS})
		}
		for part, at := range map[string]string{"files": "/", "code": code} {
			used = used || paths.Exists(filepath.Join(overlay, part))
			if err := m.addFiles(overlay, part, at); err != nil {
				return nil, fmt.Errorf("--overlay: %w", err)
			}
		}
		if !used && !paths.Exists(filepath.Join(overlay, OverlayNodesFile)) {
			return nil, fmt.Errorf("--overlay: %s has none of the folders data, files and code, and no %s", overlay, OverlayNodesFile)
		}
		if err := checkLevels(folder); err != nil {
			return nil, err
		}
	}
	for name, text := range given.Files {
		if !path.IsAbs(name) {
			name = path.Join(code, name)
		}
		m.put(snapshot.File(name, []byte(text)))
	}
	if len(given.Data) > 0 {
		var text strings.Builder
		for _, key := range slices.Sorted(maps.Keys(given.Data)) {
			fmt.Fprintf(&text, "%q: %s\n", key, given.Data[key])
		}
		m.put(snapshot.File(inlineData+"/common.yaml", []byte(text.String())))
		data = append(data, inlineData)
	}
	m.build()
	return data, m.err
}

// OverlayNodesFile is the file of an overlay that adds to nodes.
const OverlayNodesFile = "nodes.yaml"

// MissingDataFile is the file, in an overlay's data, of the keys that stand in only where a lookup would fail.
const MissingDataFile = "missing.yaml"

// missingData gathers those keys from the overlays and the options.
func (o *Opener) missingData() (map[string]string, error) {
	all := map[string]string{}
	for _, overlay := range o.StandIns.Overlays {
		file := filepath.Join(overlay, "data", MissingDataFile)
		if !paths.Exists(file) {
			continue
		} else if o.Sandbox && !paths.StaysIn(overlay, file) {
			return nil, fmt.Errorf("--sandbox does not follow the link at %s", file)
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("--overlay: %w", err)
		}
		document, err := yaml.Parse(text, yaml.Options{})
		switch {
		case err != nil:
			return nil, fmt.Errorf("--overlay: %w", diag.From(diag.Input, err).At(diag.Pos{File: file}))
		case document == nil || document.Kind == yaml.Null:
			continue
		case document.Kind != yaml.Map:
			return nil, fmt.Errorf("--overlay: %s must hold a hash of Hiera keys", file)
		}
		for _, pair := range document.Pairs {
			all[pair.Key.Text] = pair.Value.JSON()
		}
	}
	maps.Copy(all, o.StandIns.MissingData)
	return all, nil
}

// checkLevels refuses data that no lookup would reach.
func checkLevels(folder string) error {
	entries, _ := os.ReadDir(folder) // an overlay need not have data
	for _, entry := range entries {
		if name := entry.Name(); name != "common.yaml" && name != MissingDataFile && strings.HasSuffix(name, "yaml") {
			return fmt.Errorf("--overlay: %s would never be read: data belongs in common.yaml, nodes/NODE.yaml or missing.yaml", filepath.Join(folder, name))
		}
	}
	return nil
}

// addFiles mounts each file of an overlay's part by itself, so that its neighbours stay in sight.
func (m *mounter) addFiles(overlay, part, at string) error {
	root := filepath.Join(overlay, part)
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch file := filepath.Join(root, name); {
		case name == "." && errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case m.sandbox && !paths.StaysIn(overlay, file):
			return fmt.Errorf("--sandbox does not follow the link at %s", file)
		case !entry.IsDir():
			m.put(snapshot.Mount{Path: path.Join(at, name), FS: snapshot.Dir(file).FS})
		}
		return nil
	})
}

// addDataLayer puts folders of data on top of Hiera's global layer, by way of a
// hiera.yaml of our own, which real Puppet can read as well.
func (m *mounter) addDataLayer(options *engine.Options, config string, folders []string) error {
	document, file := &yaml.Value{Kind: yaml.Map}, standInHome+"/hiera.yaml"
	if text, err := m.code.ReadFile(config); config != "" && err == nil {
		if document, err = yaml.Parse(text, yaml.Options{}); err != nil || document == nil || document.Kind != yaml.Map {
			return fmt.Errorf("cannot put stand-in data over %s, which is no hash in YAML", config)
		}
		file = path.Join(path.Dir(config), "with-stand-ins."+path.Base(config))
	}
	version3 := len(document.Pairs) > 0 && (document.Get("version") == nil || document.Get("version").Int == 3)
	var levels, fields []string
	for _, folder := range slices.Backward(folders) {
		for i, level := range overlayLevels {
			if folder == inlineData && i < len(overlayLevels)-1 {
				continue
			}
			if version3 {
				levels = append(levels, strconv.Quote(path.Join(folder, level)))
			} else {
				levels = append(levels, fmt.Sprintf(`{"name": %q, "datadir": %q, "path": %q, "data_hash": "yaml_data"}`, "stand-ins "+path.Join(path.Base(folder), path.Dir(level)), folder, level+".yaml"))
			}
		}
	}
	if len(document.Pairs) == 0 {
		fields = []string{`"version": 5`}
	}
	for _, pair := range document.Pairs {
		switch {
		case pair.Key.Text != "hierarchy":
			fields = append(fields, pair.Key.JSON()+": "+pair.Value.JSON())
		case pair.Value.Kind == yaml.Seq:
			for _, level := range pair.Value.Items {
				levels = append(levels, level.JSON())
			}
		default:
			levels = append(levels, pair.Value.JSON())
		}
	}
	if len(document.Pairs) > 0 && document.Get("hierarchy") == nil { // Puppet's default
		levels = append(levels, map[bool]string{true: `"nodes/%{::trusted.certname}", "common"`, false: `{"name": "Common", "path": "common.yaml"}`}[version3])
	}
	m.put(snapshot.File(file, []byte(strings.Join(append(fields, `"hierarchy": [`+strings.Join(levels, ", ")+"]\n"), "\n"))))
	m.build()
	options.HieraConfig = file
	return m.err
}
