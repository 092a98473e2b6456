package realpuppet

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host/local"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/snapshot"
)

// diskWith makes a folder of files. A content that starts with "->" is a link's target.
func diskWith(t *testing.T, contents map[string]string) string {
	t.Helper()
	files := local.Files{}
	for name, content := range contents {
		files[name] = local.File{Mode: 0o644, Content: content}
		if target, linked := strings.CutPrefix(content, "->"); linked {
			files[name] = local.File{Mode: fs.ModeSymlink, Content: target}
		}
	}
	folder, err := filepath.EvalSymlinks(t.TempDir())
	if err = errors.Join(err, files.Write(folder)); err != nil {
		t.Fatal(err)
	}
	return folder
}

func snapshotOf(t *testing.T, mounts ...snapshot.Mount) *snapshot.Snapshot {
	t.Helper()
	code, err := snapshot.New(mounts...)
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func TestAnyProgramSeesTheSnapshotOverTheDisk(t *testing.T) {
	way, err := findNamespaces()
	if err != nil {
		testkit.Missing(t, "mount namespaces")
	}
	disk := diskWith(t, map[string]string{
		"code/kept": "kept", "code/replaced": "old", "code/sub/link": "->../kept", "checkout/uncommitted": "x", "beside": "beside",
		"cache/m/init": "init", "cache/m/in": "->init", "cache/m/out": "->../other", "cache/other": "other",
		"var/password": "real", "var/reports/big": strings.Repeat("x", maxCopied+1),
	})
	before := local.ReadFiles(disk)
	code := snapshotOf(t,
		snapshot.Dir(disk+"/code"), snapshot.File(disk+"/code/replaced", []byte("new")), snapshot.File(disk+"/code/sub/added/deep", []byte("deep")),
		snapshot.Mount{Path: disk + "/code/modules/m", FS: snapshot.Dir(disk + "/cache/m").FS},
		snapshot.Mount{Path: disk + "/checkout", FS: fstest.MapFS{"committed": {Data: []byte("committed")}, "self": {Mode: fs.ModeSymlink, Data: []byte(".")}}},
		snapshot.Link("/etc/troupe-test/production", disk+"/code"), snapshot.File("/etc/troupe-test/production/over", []byte("over")),
		snapshot.File("/troupe-test/key", []byte("key")), snapshot.File(disk+"/var/stand-in", []byte("stand-in")),
	)
	stage, err := newStage(Environment{Code: code, Dir: disk + "/code", Name: "test", Settings: map[string]string{"vardir": disk + "/var"}, TemporaryVardir: true})
	if err != nil {
		t.Fatal(err)
	}
	defer stage.remove()
	script := `cd "$0"; for f in code/kept code/replaced code/sub/link code/sub/added/deep code/modules/m/in code/modules/m/out beside checkout/self/* \
		/etc/troupe-test/production/kept /etc/troupe-test/production/over /troupe-test/* var/password var/stand-in var/earlier
		do [ -d $f ] || printf '%s ' "$(cat $f)"; done
		printf changed > var/password; (echo x > var/reports/big) 2>/dev/null || printf 'read-only '; [ -s var/reports/big ] && id -u
		[ "$(id -u)" = 0 ] || grep -q 'CapEff:.0*$' /proc/self/status`
	command, err := stage.inWorld(t.Context(), way, code, Install{}, []string{"/bin/sh", "-c", script, disk})
	if err = errors.Join(err, stage.vardir.fill(local.Files{"earlier": {Mode: 0o600, Content: "earlier"}})); err != nil {
		t.Fatal(err)
	}
	got, err := command.CombinedOutput()
	if want := fmt.Sprintln("kept new kept deep init other beside committed kept over key real stand-in earlier read-only", os.Geteuid()); string(got) != want || err != nil {
		t.Errorf("got %s (%v)\nwant %s", got, err, want)
	}
	if changes := stage.vardir.changes(); len(changes) != 2 || changes["password"].Content != "changed" {
		t.Errorf("the changes to the vardir are %v", changes)
	}
	if _, err := os.Stat("/troupe-test"); err == nil || fmt.Sprint(local.ReadFiles(disk)) != fmt.Sprint(before) {
		t.Error("the disk has changed")
	}
}

func TestWithoutNamespacesANodeIsRightOrFails(t *testing.T) {
	pool := New(1)
	defer pool.Close()
	if !pool.Installed() {
		testkit.Missing(t, "Puppet")
	}
	pool.namespaces = func() (namespaces, error) { return namespaces{}, errors.New("forbidden here") }
	disk := diskWith(t, map[string]string{
		"environment.conf":  "config_version = /bin/echo version",
		"manifests/site.pp": `service { 'loads providers': } notify { 'n': message => inline_template("<%= ${facts['ruby']} %>") }`,
	})
	environment := Environment{Code: snapshotOf(t, snapshot.Dir(disk), snapshot.Link("/troupe-test/code", disk)), Dir: disk, Name: "test",
		Version: pool.installs()[0].Version, Settings: map[string]string{"vardir": "/troupe-test-var"}, TemporaryVardir: true}
	compile := func(ruby string) (*Result, error) {
		return pool.Compile(t.Context(), environment, &inventory.Node{Name: "n", Facts: fmt.Appendf(nil, `{"ruby": %q}`, ruby)}, time.Minute)
	}
	for _, ruby := range []string{
		"File.exist?('/troupe-test/code/x')", "File.directory?('/troupe-test')", "Dir['/troupe-t*/code']", "(File::Stat.new('/troupe-test/code') rescue 0)",
		"Pathname('/troupe-test/code/x').size?", "test(?e, '/troupe-test/code')", "`true`", "File.exist?('/troupe-test-' + 'var/x')",
	} {
		if result, err := compile(ruby); err != nil || result.Err == nil || result.Err.Kind != diag.Declined || !strings.Contains(result.Err.Message, "forbidden here") {
			t.Errorf("%s gave %v, %v", ruby, result, err)
		}
	}
	result, err := compile("File.write(Puppet[:vardir] + '/kept', 'x') && Puppet[:vardir]")
	if err != nil || result.Err != nil {
		t.Fatal(result, err)
	}
	compiled, err := catalog.Decode(result.Catalog)
	if err != nil || compiled.Resource("Notify", "n").Parameters[0].Value != "/troupe-test-var" || result.Vardir["kept"].Content != "x" {
		t.Errorf("got %s and %v, %v", result.Catalog, result.Vardir, err)
	}

	environment.Code = snapshotOf(t, snapshot.Dir(disk), snapshot.File(disk+"/secrets.yaml", nil))
	if _, err := compile("1"); err == nil || !strings.Contains(err.Error(), "would not see "+disk+"/secrets.yaml") {
		t.Errorf("got %v", err)
	}
}
