package code

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"troupe/pkg/internal/git"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/redact"
	"troupe/pkg/snapshot"
)

// pathSet holds files, and folders with all that is in them.
type pathSet map[string]bool

func (s pathSet) add(names ...string) {
	for _, name := range names {
		s[name] = true
	}
}

// over returns the member that is name or holds it, or "".
func (s pathSet) over(name string) string {
	for ; len(name) > 1 && len(s) > 0; name = path.Dir(name) {
		if s[name] {
			return name
		}
	}
	return ""
}

func (s pathSet) has(name string) bool { return s.over(name) != "" }

// secretFiles is what the sides of a run know of git's working trees.
type secretFiles struct {
	trees map[string]*workingTree // by its top
	// ofOrigins is that of the revisions' repository, or nil. It has been asked already.
	ofOrigins *git.WorkingTree
}

// workingTree has git's listings of one, as real paths.
type workingTree struct {
	ignored, filtered pathSet
	untracked         func() pathSet // only a pool and a sandbox need it
}

// workingTree returns the one that holds a real path, or nil.
func (o *Opener) workingTree(ctx context.Context, name string) *workingTree {
	top := git.Top(name)
	if known, asked := o.secrets.trees[top]; asked || top == "" {
		return known
	}
	source := o.secrets.ofOrigins
	if source == nil || source.Top != top {
		source = git.NewWorkingTree(context.WithoutCancel(ctx), top) // a side may outlive the request that opened it
	}
	list := func(listing git.Listing, into pathSet) error {
		names, err := listing()
		into.add(names...)
		return err
	}
	tree := &workingTree{ignored: pathSet{}, filtered: pathSet{}}
	tree.untracked = sync.OnceValue(func() pathSet {
		untracked := pathSet{}
		if list(source.Untracked, untracked) != nil {
			untracked.add(top)
		}
		return untracked
	})
	var both errgroup.Group
	both.Go(func() error { return list(source.Ignored, tree.ignored) })
	both.Go(func() error { return list(source.Filtered, tree.filtered) })
	if err := both.Wait(); err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		o.Note(fmt.Sprintf("warning: git cannot say what it ignores in %s, so only --private marks files there as secret: %s", top, cause))
	}
	if o.secrets.trees == nil {
		o.secrets.trees = map[string]*workingTree{}
	}
	o.secrets.trees[top] = tree
	return tree
}

// realRoot returns where the code lies on the disk, or where a revision's working tree has it.
func (m *mounter) realRoot(root string) string {
	if m.origin != nil && m.origin.Folder != "" {
		root = path.Join(m.origin.Folder, strings.TrimPrefix(root, m.origin.Code))
	}
	return paths.Real(root)
}

// forPuppetfile returns the code as its Puppetfile may read it. Nothing hides what that
// puts in an error or an address, so in a sandbox it gets no file that git does not track.
func (o *Opener) forPuppetfile(ctx context.Context, m *mounter, root string) *snapshot.Snapshot {
	if !o.Sandbox {
		return m.code
	}
	root = m.realRoot(root)
	return m.code.WithPrivacy(asOnDisk(snapshot.Privacy{Withheld: func(_, onDisk string) bool {
		tree := o.workingTree(ctx, root)
		return tree != nil && !redact.IsConfiguration(onDisk) && tree.untracked().has(onDisk) && !tree.untracked().has(root)
	}}, m.origin.copiesDisk))
}

// layout is what decides the privacy of one side's files. It never changes once the side is open.
type layout struct {
	code     *snapshot.Snapshot
	root     string // of the code, in the snapshot
	realRoot string // and on the disk, if it is from there
	tracked  bool   // git tracks the code
	trees    []*workingTree

	modulePath []string
	// needed are the places, in the snapshot, of what compiles read as a matter of course.
	needed  pathSet
	listed  pathSet // where the Puppetfile may have put modules
	mounted pathSet // the places in the code that the user has named
	private pathSet // in the snapshot or on the disk
	outside pathSet // real paths that git ignores; under a sandbox, all that it does not track
}

// privacy works out which files of a side are secret, which a sandbox withholds, and which travel only on request.
func (o *Opener) privacy(ctx context.Context, m *mounter, options *engine.Options, known *settings.Settings) (snapshot.Privacy, error) {
	l := &layout{code: m.code, root: options.Code, realRoot: m.realRoot(options.Code), listed: m.listed, needed: pathSet{}, mounted: pathSet{}, private: pathSet{}, outside: pathSet{}}
	l.findNeeded(options, known)
	for _, folder := range o.StandIns.mountedFolders() {
		l.mounted.add(paths.Absolute(folder), path.Join(l.root, folder))
	}
	l.askGit(ctx, o)
	if at := m.origin; at != nil {
		l.private.add(slices.Concat(at.filtered(), at.other.filtered())...)
	}
	for _, given := range o.StandIns.Private {
		if err := o.addPrivate(l, given); err != nil {
			return snapshot.Privacy{}, err
		}
	}
	o.markMountedSecrets(ctx, l)
	for folder := range l.needed {
		for name := range l.outside {
			// A datadir beside the code is read through the host.
			if !m.code.Covers(folder) && (paths.Within(folder, name) || paths.Within(name, folder)) && !slices.Contains(o.PrivateOnHost, max(folder, name)) {
				o.PrivateOnHost = append(o.PrivateOnHost, max(folder, name))
			}
		}
	}
	slices.Sort(o.PrivateOnHost)
	privacy := snapshot.Privacy{OnRequest: l.travelsOnRequest}
	if len(l.private)+len(l.outside) > 0 {
		privacy.Secret = l.isSecret
	}
	if o.Sandbox && len(l.outside) > 0 {
		privacy.Withheld = l.isWithheld
	}
	return asOnDisk(privacy, m.origin.copiesDisk), nil
}

// AsPrivate gives a copy of the side's files, which is not on the disk, the side's own privacy.
func (s Side) AsPrivate(copied *snapshot.Snapshot) *snapshot.Snapshot {
	return copied.WithPrivacy(asOnDisk(s.Snapshot.Privacy(), func(string) bool { return true }))
}

// asOnDisk judges the files that are copies by their originals, which have the same paths on the disk.
func asOnDisk(privacy snapshot.Privacy, isCopy func(name string) bool) snapshot.Privacy {
	original := func(rule snapshot.Rule) snapshot.Rule {
		if rule == nil {
			return nil
		}
		return func(name, onDisk string) bool {
			if onDisk == "" && isCopy(name) {
				onDisk = paths.Real(name)
			}
			return rule(name, onDisk)
		}
	}
	return snapshot.Privacy{Secret: original(privacy.Secret), Withheld: original(privacy.Withheld), OnRequest: original(privacy.OnRequest)}
}

// copiesDisk reports whether a file is the working tree's, read through git as a checkout would give it.
func (o *Origin) copiesDisk(name string) bool {
	return o != nil && o.revision != nil && !o.IsRevision() && o.Holds(name)
}

func (l *layout) findNeeded(options *engine.Options, known *settings.Settings) {
	folders, global := []string{path.Join(l.root, "manifests")}, options.HieraConfig
	l.modulePath = options.BaseModulePath
	if known != nil {
		folders, global, l.modulePath = []string{known.Manifest}, known.HieraConfig, known.ModulePath
	}
	for _, config := range []string{path.Join(l.root, "hiera.yaml"), global} {
		if config == "" {
			continue
		}
		for _, folder := range append(HieraOption(l.code, config, "datadir"), "data") {
			folder = InEnvironment(folder, options.Environment)
			if fixed, _, varies := strings.Cut(folder, "%{"); varies {
				folder, _ = path.Split(fixed)
			}
			if !path.IsAbs(folder) {
				folder = path.Join(path.Dir(config), folder)
			}
			folders = append(folders, folder)
		}
	}
	for _, folder := range slices.Concat(folders, l.modulePath) {
		// The code says where these are, and could otherwise claim all of itself.
		if folder = Follow(l.code, path.Clean(folder)); path.IsAbs(folder) && !paths.Within(folder, l.root) {
			l.needed.add(folder)
		}
	}
}

// askGit looks at the working trees of the code and of the folders that it needs.
func (l *layout) askGit(ctx context.Context, o *Opener) {
	places := []string{l.realRoot, paths.Real(l.root)}
	for folder := range l.needed {
		if !paths.Within(l.root, folder) {
			places = append(places, paths.Real(folder))
		}
	}
	for _, place := range places {
		tree := o.workingTree(ctx, place)
		if tree == nil || slices.Contains(l.trees, tree) {
			continue
		}
		outside := tree.ignored
		if o.Sandbox {
			outside = tree.untracked() // the change under review writes the .gitignore
		}
		// A repository that ignores the code whole, such as one of a home folder, is not the code's.
		if place == l.realRoot && outside.has(l.realRoot) {
			continue
		}
		l.trees, l.tracked = append(l.trees, tree), l.tracked || place == l.realRoot
		for name := range outside {
			if !paths.Within(name, l.realRoot) {
				l.outside.add(name)
			}
		}
		for name := range tree.filtered {
			l.private.add(name)
			if inner, inCode := paths.Below(paths.Real(l.root), name); inCode {
				l.private.add(path.Join(l.root, inner)) // a revision has it there
			}
		}
	}
}

// filtered lists a revision's files that are stored otherwise than they read, by its own attributes.
func (o *Origin) filtered() (names []string) {
	if o == nil || o.revision == nil {
		return nil
	}
	for _, file := range o.revision.Filtered() {
		if file.Filter != "lfs" {
			names = append(names, o.repository.pathOf(file.Name))
		}
	}
	return names
}

func (o *Opener) addPrivate(l *layout, given string) error {
	name := paths.Absolute(given)
	if _, err := l.code.Stat(path.Join(l.root, given)); err == nil && !path.IsAbs(given) {
		name = path.Join(l.root, given)
	}
	if _, err := l.code.Stat(name); err != nil && !paths.Exists(name) {
		if !paths.Within(l.root, name) {
			return fmt.Errorf("--private: %s does not exist", given)
		}
		o.Note(fmt.Sprintf("--private: %s is not in the code, so it hides nothing there", given))
	}
	l.private.add(Follow(l.code, name), paths.Real(name))
	if !l.code.Covers(name) && !slices.Contains(o.PrivateOnHost, name) {
		o.PrivateOnHost = append(o.PrivateOnHost, name)
	}
	return nil
}

// home returns the place in the code of a file that lies there on the disk, by whichever link it was reached.
func (l *layout) home(name, onDisk string) string {
	if inner, inCode := paths.Below(l.realRoot, onDisk); inCode && onDisk != "" {
		return path.Join(l.root, inner)
	}
	return name
}

// moduleOf returns the folder of the module that holds a file, or "".
func (l *layout) moduleOf(name string) string {
	for _, folder := range l.modulePath {
		if inner, below := paths.Below(Follow(l.code, folder), name); below && strings.Contains(inner, "/") {
			return strings.TrimSuffix(name, inner) + inner[:strings.IndexByte(inner, '/')]
		}
	}
	return ""
}

func (l *layout) isSecret(name, onDisk string) bool {
	if redact.IsConfiguration(cmp.Or(onDisk, name)) {
		return false
	}
	if l.private.has(name) || l.private.has(onDisk) {
		return true
	}
	ignored := l.outside.over(onDisk)
	if inner, inCode := paths.Below(l.root, name); ignored == "" && inCode && onDisk != "" {
		onDisk = path.Join(l.realRoot, inner) // it may lie behind a link that git ignores
		ignored = l.outside.over(onDisk)
	}
	if ignored == "" {
		return false
	}
	// Whole modules are ignored where a tool installs them. A published one holds no secret, and the code of a listed one is code.
	module := l.moduleOf(name)
	if module == "" || !strings.HasSuffix(onDisk, name[len(module):]) || len(onDisk)-len(ignored) < len(name)-len(module) {
		return true
	}
	metadata, err := l.code.ReadFile(module + "/metadata.json")
	if l.listed.has(module) {
		return err != nil && !redact.IsCode(name)
	}
	return !publishedSource.Match(metadata)
}

// publishedSource matches what the Forge asks of a module, and what a generator leaves empty.
var publishedSource = regexp.MustCompile(`"source"\s*:\s*"[^"]`)

func (l *layout) isWithheld(name, onDisk string) bool {
	if !l.outside.has(onDisk) || redact.IsConfiguration(onDisk) {
		return false
	}
	// A file that is mounted elsewhere, such as an overlay's, is one that the user has named.
	if mount, _, _ := l.code.MountOf(name); !paths.Within(l.root, mount.Path) || mount.Path == name && mount.FS != snapshot.Dir(name).FS {
		return false
	}
	if module := l.moduleOf(name); module != "" && !paths.Within(l.realRoot, onDisk) {
		return false
	}
	home := l.home(name, onDisk)
	return !l.needed.has(home) && !l.mounted.has(home)
}

func (l *layout) travelsOnRequest(name, onDisk string) bool {
	if onDisk == "" || redact.IsConfiguration(onDisk) {
		return false
	}
	if paths.Within(l.realRoot, onDisk) {
		return !l.needed.has(l.home(name, onDisk)) && (!l.tracked || l.trees[0].untracked().has(onDisk))
	}
	// A module may be a link, and so may a folder that is needed. What lies behind a link within one is not theirs.
	folder := l.moduleOf(name)
	if folder == "" {
		folder = l.needed.over(name)
	}
	return folder == "" || !strings.HasSuffix(onDisk, name[len(folder):])
}
