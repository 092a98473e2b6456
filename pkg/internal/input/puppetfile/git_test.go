package puppetfile

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit"
)

// origin is a module's repository. Each commit has its name in the file "id".
type origin struct {
	t      *testing.T
	folder string
	hashes map[string]string
}

func (o *origin) git(args ...string) string {
	output, err := exec.CommandContext(o.t.Context(), "git", append([]string{"-C", o.folder, "-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		o.t.Fatalf("git %v: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// commit makes one on top of HEAD, and points the references at it.
func (o *origin) commit(id string, references ...string) {
	write(o.t, o.folder+"/id", id)
	o.git("add", ".")
	o.git("commit", "-m", id)
	o.hashes[id] = o.git("rev-parse", "HEAD")
	for _, reference := range references {
		o.git("update-ref", reference, "HEAD")
	}
}

func (o *origin) puppetfile(pins ...string) (text string) {
	for i, pin := range pins {
		text += fmt.Sprintf("mod 'm%d', git: '%s', %s\n", i, o.folder, pin)
	}
	return text
}

func newOrigin(t *testing.T) *origin {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	o := &origin{t, t.TempDir(), map[string]string{}}
	o.git("init", "-b", "trunk")
	write(t, o.folder+"/.gitattributes", "id export-ignore")
	write(t, o.folder+"/spec/a_spec.rb", "")
	o.commit("tagged")
	o.git("tag", "-am", "v1", "v1")
	o.commit("hashed", "refs/heads/v1")
	o.commit("abandoned", "refs/heads/master")
	o.commit("branched", "refs/heads/staging", "refs/heads/feature/x")
	o.commit("newest")
	o.git("checkout", "--detach")
	o.commit("proposed", "refs/merge-requests/7/head")
	o.git("checkout", "trunk")
	return o
}

func (o *origin) pins() (pins []string, ids string) {
	return []string{
		"ref: 'HEAD'", "tag: 'v1'", "branch: 'v1'", "ref: '" + o.hashes["hashed"][:7] + "'", "branch: :staging", "ref: 'feature/x'",
		"ref: 'refs/heads/v1'", "commit: '" + o.hashes["proposed"] + "'", "ref: 'refs/merge-requests/7/head'", "ref: 'merge-requests/7/head'",
		"ref: 'none', default_branch: 'trunk'", "ref: 'origin/trunk', default_branch: 'staging'", "tag: 'v1', branch: 'staging'",
		"ref: 'none', default_branch: 'trunk', default_branch_override: 'staging'",
	}, "newest tagged tagged hashed branched branched hashed proposed proposed proposed newest branched branched branched"
}

func TestReferences(t *testing.T) {
	o, folder, environment := newOrigin(t), t.TempDir(), Environment{Folder: t.TempDir()}
	from := func(cache *Cache, pins ...string) string { return get(t, cache, environment, o.puppetfile(pins...)) }
	var notes string
	cache := &Cache{Folder: folder, Note: func(note string) { notes += note }}
	pins, ids := o.pins()
	expect(t, from(cache, pins...)+notes+".", ids+".")
	expect(t, from(cache, "ref: nil")+notes, "newestm0 has no reference")
	expect(t, from(cache, "ref: 'none'"), "has no none")
	expect(t, from(cache, "ref: '--all'"), "no name of a tag")
	for branch, id := range map[string]string{"staging": "branched", "trunk": "newest", "none": "abandoned"} {
		expect(t, get(t, cache, Environment{Branch: branch}, o.puppetfile("branch: :control_branch, default_branch: 'master'")), id)
	}

	o.commit("later", "refs/merge-requests/7/head")
	floating := []string{"branch: 'trunk'", "ref: 'HEAD'", "ref: 'refs/merge-requests/7/head'"}
	expect(t, from(cache, floating...), "newest newest proposed")
	expect(t, from(&Cache{Folder: folder, Offline: true}, floating...), "newest newest proposed")
	expect(t, from(&Cache{Folder: folder}, floating...), "later later later")
	expect(t, from(&Cache{Folder: folder, Sandbox: true}, "tag: 'v1'"), "only https and ssh")
}

func TestR10kDeploysTheSameCommits(t *testing.T) {
	testkit.Need(t, "r10k")
	o, environment := newOrigin(t), t.TempDir()
	pins, want := o.pins()
	write(t, environment+"/Puppetfile", o.puppetfile(pins...))
	write(t, environment+"/r10k.yaml", "cachedir: "+t.TempDir())
	install := exec.CommandContext(t.Context(), "r10k", "puppetfile", "install", "--config", "r10k.yaml")
	install.Dir = environment
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	var ids []string
	for i := range pins {
		id, _ := os.ReadFile(fmt.Sprintf("%s/modules/m%d/id", environment, i))
		ids = append(ids, string(id))
	}
	expect(t, strings.Join(ids, " "), want)
}

func TestADeployedCheckoutIsUsedIfItIsClean(t *testing.T) {
	o, environment := newOrigin(t), Environment{Folder: t.TempDir()}
	deployed := environment.Folder + "/modules/m0"
	from := func(pin string) string {
		return get(t, &Cache{Folder: t.TempDir(), Offline: true}, environment, o.puppetfile(pin))
	}
	o.git("clone", o.folder, deployed)
	o.git("-C", deployed, "checkout", "refs/tags/v1")
	expect(t, from("tag: 'v1'"), "tagged")
	expect(t, from("ref: '"+o.hashes["hashed"]+"'"), "not in the cache")
	if err := os.RemoveAll(deployed + "/spec"); err != nil {
		t.Fatal(err)
	}
	expect(t, from("tag: 'v1'"), "tagged")
	write(t, deployed+"/id", "edited")
	expect(t, from("tag: 'v1'"), "not in the cache")
}
