package stdlib_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/host/local"
	"troupe/pkg/internal/ruby/rubytest"
	"troupe/pkg/snapshot"
)

// makeTree returns a folder with the same files under code/, which is mounted, and under host/.
func makeTree(t *testing.T) string {
	root := t.TempDir()
	for name, content := range map[string]string{
		"a.txt": "one\ntwo\r\né", "b.yaml": "\ufeffkey: [1]\n", "c.json": `{"key": 1}`, "empty": "", ".hidden": "",
		"d/e.txt": "e", "d/f/g.txt": "g", "d/.h/i.txt": "i", "d.txt": "d",
	} {
		for _, side := range []string{"code", "host"} {
			file := filepath.Join(root, side, name)
			if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(file, []byte(content), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	return root
}

const reads = `
[File.read("DIR/a.txt"), File.binread("DIR/a.txt"), IO.read("DIR/a.txt", 2, 1), File.read("DIR/a.txt", encoding: "utf-8"), File.read("DIR/empty")]
[File.readlines("DIR/a.txt"), File.readlines("DIR/a.txt", chomp: true), File.foreach("DIR/a.txt").first, IO.readlines("DIR/a.txt", "w")]
File.open("DIR/a.txt") { |f| [f.gets, f.each_line.map(&:size), f.eof?, f.gets, f.path] }
f = File.open("DIR/a.txt", "rb"); [f.grep(/o/), f.close, f.closed?, (f.read rescue $!.message)]
File.open("DIR/a.txt") { |f| f.write("x") }
%w[none d a.txt/b].map { |n| File.read("DIR/#{n}") rescue [$!.class, $!.message] }
%w[a.txt empty d none a.txt/].map { |n| n = "DIR/#{n}"; [File.exist?(n), File.file?(n), File.directory?(n), File.zero?(n), File.readable?(n), File.executable?(n), Dir.exist?(n)] }
[File.size("DIR/a.txt"), File.size?("DIR/empty"), File.exist?(""), FileTest.exists?("DIR/d")]
%w[* *.txt **/*.txt **/* */ **/ d/* d/** {d,c}* [a-b].* d/f/g.txt none/* d/**/g.* */*/* d d/ ?.txt/ d/../a.txt].map { |p| Dir.glob("DIR/#{p}") }
[Dir["DIR/a*", "DIR/b*"], Dir.glob("**/*.txt", base: "DIR/d"), Dir.entries("DIR/d").sort, Dir.children("DIR/d").sort, Dir.empty?("DIR/d")]
Dir.entries("DIR/none") rescue $!.message
[YAML.load_file("DIR/b.yaml"), JSON.load_file("DIR/c.json"), File.open("DIR/c.json") { |f| YAML.safe_load(f) }, Digest::MD5.file("DIR/a.txt").hexdigest]
p = Pathname("DIR"); [(p + "a.txt").read, (p + "d").children.sort, p.directory?, Pathname.glob(p + "*.json"), (p + "a.txt").readlines(chomp: true)]`

const effects = `
n = "DIR/new"; [File.write(n, "a"), File.write(n, 1, mode: "a"), File.open(n, "a") { |f| f.puts "b" }, File.read(n), File.chmod(0700, n), File.executable?(n), File.delete(n), File.exist?(n)]
n = "DIR/m/n"; [FileUtils.mkdir_p(n), File.directory?(n), FileUtils.touch("#{n}/o"), Dir.children(n), FileUtils.rm_f(["#{n}/o", "#{n}/p"]), (Dir.mkdir(n) rescue $!.message), system("rmdir", n, "DIR/m")]
[(File.write("DIR/none/a", "") rescue $!.message), (File.delete("DIR/none") rescue $!.class), (Dir.mkdir("DIR/none/a") rescue $!.class)]
[%x(echo a  b), $?.success?, %x(echo "a  b"; exit 3), $?.exitstatus, $? == 0, system("true"), system("false"), system("DIR/none")]
%x(DIR/none) rescue [$!.class, $!.message, $?.exitstatus]
out, err, status = Open3.capture3({"A" => "b"}, "sh", "-c", "cat; echo $A >&2; pwd", stdin_data: "in", chdir: "DIR"); [out, err, status.exitstatus]
[Open3.capture2e("echo a >&2")[0], IO.popen(["echo", "a b"], &:read), IO.popen("echo a").readlines]
[ENV["STDLIB_TEST"], ENV["STDLIB_NONE"], ENV.fetch("STDLIB_NONE", 1), ENV.key?("STDLIB_TEST"), (ENV.fetch("STDLIB_NONE") rescue $!.key)]`

func snippetsIn(text, dir string) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimSpace(text), "DIR", dir), "\n")
}

func TestFilesAndCommandsAgreeWithRuby(t *testing.T) {
	t.Setenv("STDLIB_TEST", "set")
	root := makeTree(t)
	snippets := append(snippetsIn(reads, root+"/code"), snippetsIn(reads+effects, root+"/host")...)
	options := optionsFor(t, local.User(), snapshot.Dir(root+"/code"))
	for i, want := range rubytest.Ask(t, snippets, options) {
		if got := rubytest.Eval(snippets[i], options); got != want && !strings.HasPrefix(got, want+"\n") {
			t.Errorf("%s\n got %s\nwant %s", snippets[i], got, want)
		}
	}
}

func TestRubyCannotRescueARefusal(t *testing.T) {
	root := makeTree(t)
	options := optionsFor(t, host.None{}, snapshot.Dir(root+"/code"))
	for _, use := range snippetsIn(`File.read("DIR/a.txt")
		File.exist?("DIR/a.txt")
		Dir.glob("DIR/*")
		File.write("DIR/new", "")
		FileUtils.rm_f("DIR/a.txt")
		system("true")
		ENV["HOME"]
		Resolv.getaddresses("db.test")`, root+"/host") {
		if got := rubytest.Eval("begin; "+use+"; rescue Exception; end", options); !strings.HasPrefix(got, "fails: refused") {
			t.Errorf("%s gave %s", use, got)
		}
	}
	if got := rubytest.Eval(`Dir.glob("`+root+`/code/d/*").size`, options); got != "2" {
		t.Errorf("a glob of the code, with no access to the folders above it, gave %s", got)
	}
	if got := rubytest.Eval(`File.write("`+root+`/code/a.txt", "")`, options); !strings.HasPrefix(got, "declines") {
		t.Errorf("a write to the code gave %s", got)
	}
}

// zone is a host with a few DNS records, keyed by type and name.
type zone struct {
	host.None
	records map[string][]string
}

func (z zone) Resolve(_ context.Context, record host.Record, name string) ([]string, error) {
	return z.records[string(record)+" "+name], nil
}

func TestLookupsAskTheHost(t *testing.T) {
	options := optionsFor(t, zone{records: map[string][]string{
		"ADDR db.test": {"192.0.2.1", "2001:db8::1"}, "A db.test": {"192.0.2.1"}, "PTR 192.0.2.1": {"db.test."},
		"SRV _db._tcp.test": {"1 2 5432 db.test."}, "TXT test": {"a b."},
	}})
	for snippet, want := range map[string]string{
		`[Resolv.getaddress("db.test"), Resolv.getaddresses("no.test"), Resolv.getname("192.0.2.1")]`:                       `["192.0.2.1", [], "db.test"]`,
		`Resolv.getaddress("no.test") rescue $!.class`:                                                                      `Resolv::ResolvError`,
		`Resolv::DNS.open { |d| d.getresources("db.test", Resolv::DNS::Resource::IN::A).map { |r| r.address.to_s } }`:       `["192.0.2.1"]`,
		`Resolv::DNS.new.getresource("_db._tcp.test", Resolv::DNS::Resource::IN::SRV).then { |r| [r.port, r.target.to_s] }`: `[5432, "db.test"]`,
		`Resolv::DNS.new.getresources("test", Resolv::DNS::Resource::IN::TXT).map(&:strings)`:                               `[["a b."]]`,
		`[Socket.getaddrinfo("db.test", nil, :INET6, :STREAM).map { |a| a[3] }, IPSocket.getaddress("db.test")]`:            `[["2001:db8::1"], "192.0.2.1"]`,
		`Addrinfo.getaddrinfo("no.test", nil) rescue $!.class`:                                                              `SocketError`,
	} {
		if got := rubytest.Eval(snippet, options); got != want {
			t.Errorf("%s\n got %s\nwant %s", snippet, got, want)
		}
	}
}
