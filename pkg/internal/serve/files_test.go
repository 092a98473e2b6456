package serve_test

import (
	"crypto/md5"
	"fmt"
	"os"
	"strings"
	"testing"

	"troupe/pkg/internal/serve/fileserver"
)

func (a answer) listed() string {
	a.site.Helper()
	var listing []fileserver.Metadata
	a.into(&listing)
	var names []string
	for _, file := range listing {
		names = append(names, *file.RelativePath+map[string]string{"directory": "/", "link": "@"}[file.Type])
	}
	return strings.Join(names, " ")
}

func TestModulesFilesAreServed(t *testing.T) {
	large := strings.Repeat("0123456789", 100_000)
	s := newSite(t,
		"modules/m/files/a b+c", "text", "modules/m/files/large", large, "modules/m/files/d/e/f.bak", "", "modules/m/files/d/link", "->../a b+c",
		"modules/m/files/broken", "->nowhere", "modules/n/files/borrowed", "->../../m/files/large", "modules/m/tasks/t.sh", "task",
		"../../elsewhere/o/files/f", "linked", "modules/o", "->../../../elsewhere/o", ".troupeignore", "large\n")
	web := s.start().agent("web")
	web.get("file_content/modules/m/a%20b+c", "").is(200, "text")
	web.get("file_content/modules/n/borrowed", "").is(200, large)
	web.get("file_content/modules/o//f", "").is(200, "linked")
	web.get("file_content/tasks/m/t.sh", "").is(200, "task")
	web.get("file_metadata/modules/m/large", "&checksum_type=md5").is(200, fmt.Sprintf("{md5}%x", md5.Sum([]byte(large))), `"type":"file"`)
	web.get("file_metadata/modules/m/large", "&checksum_type=md5lite").is(200, fmt.Sprintf("{md5lite}%x", md5.Sum([]byte(large[:512]))))
	web.get("file_metadata/modules/m/d/link", "").is(200, `"type":"link"`, `"destination":"../a b+c"`)
	web.get("file_metadata/modules/m/d/link", "&links=follow").is(200, `"type":"file"`)
	web.get("file_metadata/modules/m/d", "&source_permissions=use").is(200, `"type":"directory"`, `"mode":493`)
	for _, absent := range []string{"m/absent", "m/broken", "m/large/below", "absent/f"} {
		web.get("file_metadata/modules/"+absent, "").is(404)
	}
	web.get("file_metadata/modules/m/large", "&checksum_type=crc").is(400)
	s.equal(web.get("file_metadatas/modules/m/d", "&recurse=true").listed(), "./ e/ link@ e/f.bak")
	s.equal(web.get("file_metadatas/modules/m/d", "&recurse=true&links=follow&ignore=*.bak").listed(), "./ e/ link")
	s.equal(web.get("file_metadatas/modules/m/d", "&recurse=true&recurselimit=1").listed(), "./ e/ link@")
	web.get("file_metadatas/modules/m/d", "&recurse=true&max_files=2").is(500, "max_files")
}

func TestNoPathLeavesItsMount(t *testing.T) {
	s := newSite(t,
		"data/secret.yaml", "hunter2", "modules/m/manifests/init.pp", "# hunter2", "modules/m/files-old/f", "hunter2", "modules/m/lib/ok.rb", "",
		"modules/m/files/data", "->../../../data", "modules/m/files/secret", "->../../../data/secret.yaml", "modules/m/files/up", "->..",
		"modules/m/files/old", "->../files-old", "modules/m/files/ssl", "->../../../../../ssl", "modules/m/files/key", "->../../../../../ssl/private_keys/puppet.pem",
		"modules/m/files/twice", "->secret", "modules/n/files", "->../../data", "modules/m/files/root", "->/")
	web := s.start().agent("web")
	for path, status := range map[string]int{
		"modules/m/../manifests/init.pp": 400, "modules/m/%2e%2e/manifests/init.pp": 400, "modules/m/..%2Fmanifests%2Finit.pp": 400, "modules/../data/secret.yaml": 400,
		"plugins/../manifests/init.pp": 400, "modules/m/a%00": 400, "modules/m/%252e%252e/manifests/init.pp": 404, "modules/m/..%5Cmanifests%5Cinit.pp": 404,
		"modules/m/data/secret.yaml": 403, "modules/m/secret": 403, "modules/m/up/manifests/init.pp": 403, "modules/m/old/f": 403, "modules/m/twice": 403,
		"modules/m/ssl/private_keys/puppet.pem": 403, "modules/m/key": 403, "modules/n/secret.yaml": 403, "modules/m/root/etc/passwd": 403,
		"modules/m/data/absent.yaml": 403,
	} {
		for _, route := range []string{"file_content/", "file_metadata/"} {
			if got := web.get(route+path, "&links=follow"); got.Status != status || strings.Contains(string(got.Body), "hunter2") {
				t.Errorf("%s%s: want %d, got %d: %s", route, path, status, got.Status, got.Body)
			}
		}
	}
	web.get("file_metadatas/modules/m", "&recurse=true&links=follow").is(403)
	web.get("file_metadatas/modules/n", "&recurse=true&links=follow").is(403)
	web.get("file_metadata/modules/m/secret", "").is(200, `"type":"link"`, `"value":null`)
}

func TestAListingOfPluginsIsWholeOrAnError(t *testing.T) {
	s := newSite(t, "environment.conf", "modulepath = site:modules\n",
		"site/z/lib/facter/f.rb", "first", "modules/a/lib/facter/f.rb", "second", "modules/a/lib/g.rb", "", "modules/a/lib/.svn/x", "", "modules/z/lib/shadowed.rb", "")
	web := s.start().agent("web")
	plugins := func() answer {
		s.deployed()
		return web.got(web.Plugins(t.Context(), "plugins"))
	}
	s.equal(plugins().listed(), "./ facter/ facter/f.rb g.rb")
	web.get("file_content/plugins/facter/f.rb", "").is(200, "first")
	s.equal(web.got(web.Plugins(t.Context(), "pluginfacts")).listed(), "./")
	for target, status := range map[string]int{"nowhere": 500, ".": 500, "../../../environment.conf": 403} {
		s.write("modules/a/lib/link", "->"+target)
		plugins().is(status)
		s.check(os.Remove(s.path("modules/a/lib/link")))
	}
	s.write("environment.conf", "modulepath\n")
	plugins().is(500, "environment.conf")
}
