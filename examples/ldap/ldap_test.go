package main

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"troupe/pkg/catalog"
	"troupe/pkg/cli"
)

// TestMain makes the test's binary the classifier, when the dispatcher runs it as one.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "-url" {
		main()
		return
	}
	m.Run()
}

const faultyEntries = `
dn: cn=loop,dc=example,dc=com
objectClass: device
objectClass: puppetClient
parentNode: loop

dn: cn=orphan,dc=example,dc=com
objectClass: device
objectClass: puppetClient
parentNode: nobody

dn: cn=unnamed,dc=example,dc=com
objectClass: device
objectClass: puppetClient
puppetVar: value
`

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func write(t *testing.T, name, content string) {
	t.Helper()
	_ = os.MkdirAll(filepath.Dir(name), 0o700)
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// startSlapd returns the URL of a server that only cn=admin may read, with the password "secret".
func startSlapd(t *testing.T) string {
	const slapd = "/usr/sbin/slapd"
	if _, err := os.Stat(slapd); err != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs Debian's slapd, which is not installed")
	}
	dir := t.TempDir()
	config := filepath.Join(dir, "slapd.conf")
	write(t, config, fmt.Sprintf(`include /etc/ldap/schema/core.schema
include %q
moduleload back_mdb
require authc
database mdb
directory %q
suffix dc=example,dc=com
rootdn cn=admin,dc=example,dc=com
rootpw secret
`, must(filepath.Abs("puppet.schema")), dir))
	load := exec.Command(slapd, "-T", "add", "-f", config)
	load.Stdin = strings.NewReader(string(must(os.ReadFile("nodes.ldif"))) + faultyEntries)
	if said, err := load.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().String()
	listener.Close()
	server := exec.CommandContext(t.Context(), slapd, "-d", "0", "-f", config, "-h", "ldap://"+address)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return "ldap://" + address
		}
	}
	t.Fatal("slapd does not listen")
	return ""
}

func TestClassifiesAFleet(t *testing.T) {
	url, self, dir := startSlapd(t), must(os.Executable()), t.TempDir()
	t.Chdir(dir)
	want := map[string]string{
		"web1.example.com": "production [web base] [010, true, a=b: no] Boolean",
		"web2.example.com": "staging [base web] [80, false, a=b: no] Boolean",
		"db.example.com":   "production [base] [80, true, ] Boolean",
		"w*1.example.com":  "production [base] [80, true, ] Boolean",
		"loop":             "is among its own parents",
		"orphan":           "nobody has no entry",
		"unnamed":          "not NAME=VALUE",
	}
	for name := range want {
		write(t, "facts/"+name+".json", "{}")
	}
	for _, name := range []string{"production", "staging"} {
		write(t, "environments/"+name+"/manifests/site.pp", `class base {} class web {}
			notify { "${[$port, $monitored, getvar('motto')]} ${type($monitored, 'generalized')}": }`)
	}
	compile := func(password string) {
		write(t, "password", password)
		var said bytes.Buffer
		enc := self + " -url " + url + " -base dc=example,dc=com -user cn=admin,dc=example,dc=com -password-file password"
		if status := cli.Dispatcher([]string{"compile", "--environmentpath", "environments", "--facts", "facts", "--enc", enc, "--out", "out"}, &said, &said); status != 1 {
			t.Fatalf("exit status %d: %s", status, &said)
		}
	}
	outcome := func(name string) string {
		if failure, err := os.ReadFile("out/" + name + ".error"); err == nil {
			return string(failure)
		}
		compiled := must(catalog.Decode(must(os.ReadFile("out/" + name + ".msgpack"))))
		for _, resource := range compiled.Resources {
			if resource.Type == "Notify" {
				return fmt.Sprintf("%s %v %s", compiled.Environment, compiled.Classes[:slices.Index(compiled.Classes, "settings")], resource.Title)
			}
		}
		return ""
	}
	compile("secret\n")
	for name, part := range want {
		if got := outcome(name); !strings.Contains(got, part) {
			t.Errorf("%s: got %q, want %q", name, got, part)
		}
	}
	compile("wrong")
	if got := outcome("web1.example.com"); !strings.Contains(got, "Invalid Credentials") {
		t.Errorf("with a wrong password: %q", got)
	}
}
