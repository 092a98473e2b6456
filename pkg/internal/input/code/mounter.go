package code

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/paths"
	"troupe/pkg/snapshot"
)

// mounter grows a snapshot.
type mounter struct {
	origin  *Origin
	mounts  []snapshot.Mount
	sandbox bool
	isKey   func(string) bool
	note    func(string)
	code    *snapshot.Snapshot
	listed  pathSet  // where the Puppetfile may have put modules
	placed  []string // where place has put folders of the disk
	err     error
}

// add mounts what exists and is not yet covered. What is covered may be a link
// that belongs to the change under review, and a mount would follow it anywhere.
func (m *mounter) add(paths ...string) {
	m.build()
	for _, name := range paths {
		if m.err != nil || m.code.Covers(name) {
			continue
		}
		var mount snapshot.Mount
		if mount, m.err = m.origin.mount(name); mount.FS != nil {
			m.put(mount)
			m.addIgnored(name)
			m.build()
		}
	}
}

func (m *mounter) build() {
	if m.err != nil {
		return
	}
	if m.code, m.err = snapshot.New(m.mounts...); m.err == nil && m.sandbox {
		m.code = m.code.Confined().Withholding(m.isKey)
	}
}

// put adds a mount, which the next build takes in.
func (m *mounter) put(mount snapshot.Mount) { m.mounts = append(m.mounts, mount) }

func (m *mounter) has(name string) bool {
	_, err := m.code.Stat(name)
	return err == nil
}

// fromDisk reports whether a path is a mount of this machine's folder of that name.
func (m *mounter) fromDisk(name string) bool {
	return slices.ContainsFunc(m.mounts, func(mount snapshot.Mount) bool { return mount.Path == name && mount.FS == snapshot.Dir(name).FS })
}

// place puts a folder or a file at a path. One that lies in the code is each side's own.
func (m *mounter) place(option, at, given, code string) error {
	target := paths.Absolute(given)
	if own := path.Join(code, given); !path.IsAbs(given) && (m.has(own) || !paths.Exists(given)) {
		target = own
	}
	switch {
	case target == at:
	case paths.Within(code, target):
		if !m.has(target) && m.fromDisk(code) {
			m.note(fmt.Sprintf("%s: %s does not exist", option, target))
		}
		m.put(snapshot.Link(at, target))
	case !paths.Exists(target):
		return fmt.Errorf("%s: %s does not exist", option, target)
	case m.sandbox && !path.IsAbs(given) && !strings.HasPrefix(given, "..") && !paths.StaysIn(".", given):
		return fmt.Errorf("%s: --sandbox does not follow the link at %s", option, given)
	default:
		m.put(snapshot.Mount{Path: at, FS: snapshot.Dir(target).FS})
		m.placed = append(m.placed, at)
	}
	return nil
}

// addModules mounts folders of the module path. Debian's modules are links into
// a folder beside theirs, and a sandbox may follow such a link to a module.
func (m *mounter) addModules(folders ...string) {
	for _, folder := range folders {
		m.build()
		if m.err != nil || m.code.Covers(folder) {
			continue
		}
		m.add(folder)
		entries, _ := os.ReadDir(folder) // Puppet passes over a folder that is not there
		for _, entry := range entries {
			link := path.Join(folder, entry.Name())
			if m.sandbox && m.fromDisk(folder) && entry.Type()&os.ModeSymlink != 0 && leadsToModuleBeside(link) {
				m.mounts = append(m.mounts, snapshot.Dir(link))
			}
		}
	}
	m.build()
}

func leadsToModuleBeside(link string) bool {
	target, err := filepath.EvalSymlinks(link)
	_, beside := paths.Inside(path.Dir(path.Dir(link)), path.Dir(target))
	return err == nil && beside && (paths.Exists(target+"/metadata.json") || paths.Exists(target+"/manifests") || paths.Exists(target+"/lib/puppet"))
}
