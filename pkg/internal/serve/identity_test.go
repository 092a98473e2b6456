package serve_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509/pkix"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"troupe/pkg/cli"
	"troupe/pkg/internal/dev/agent"
	"troupe/pkg/internal/dev/testca"
	"troupe/pkg/internal/dev/testkit"
)

func TestANodeGetsOnlyItsOwn(t *testing.T) {
	s := newSite(t, "modules/m/files/f", "text").start()
	web, nobody := s.agent("web"), s.agent("")
	web.catalog("{}").is(200, `"name":"web"`)
	forged := []string{"X-Client-DN", "CN=db", "X-Client-Verify", "SUCCESS"}
	for _, request := range []string{"POST catalog/db", "GET catalog/db", "GET node/db", "PUT report/db", "PUT facts/db", "GET catalog/web/../db", "GET catalog/web%2F..%2Fdb", "GET catalog/WEB"} {
		method, route, _ := strings.Cut(request, " ")
		web.do(method, "/puppet/v3/"+route+"?environment=production", "", forged...).is(403)
		nobody.do(method, "/puppet/v3/"+route+"?environment=production", "", forged...).is(403)
	}
	nobody.get("file_content/modules/m/f", "").is(403)
	nobody.do("GET", "/status/v1/simple/server", "").is(200, "running")
	web.got(web.Catalog(t.Context(), agent.CatalogForm("db", "production", []byte("{}")))).is(500, "not of")
	web.do("PUT", "/puppet/v3/report/web?environment=production", `{"host":"db","environment":"production"}`).is(403)
	web.do("POST", "/puppet/v4/catalog", "{}").is(403, "--allow-v4")
	web.do("DELETE", "/puppet-admin-api/v1/environment-cache", "").is(403, "--allow-admin")

	stranger := testca.New(testca.QuickKey).Issue("web", testca.QuickKey())
	if answer, err := agent.Simulate("web", web.Server, s.ca.Client(stranger)).Get(t.Context(), "node/web", ""); err == nil {
		t.Errorf("another authority's certificate got %d", answer.Status)
	}
}

func TestTrustedComesFromTheCertificateAlone(t *testing.T) {
	s := newSite(t,
		"manifests/site.pp", `notify { "${trusted} ${facts['trusted']}": }`,
		"../../custom_trusted_oid_mapping.yaml", "oid_mapping:\n  1.3.6.1.4.1.34380.1.2.7:\n    shortname: rack\n    longname: Rack\n",
		"../../external/cmdb.sh", "#!/bin/sh\necho '{\"of\": \"'$1'\", \"none\": null}'", "../../external/README", "no program")
	s.start("--set", "trusted_external_command="+filepath.Join(s.dir, "external"))
	raw := testca.Extension("", 2, 9)
	raw.Value = []byte("not DER")
	foreign := pkix.Extension{Id: []int{1, 3, 6, 1, 4, 1, 34380, 1, 11, 1}, Value: raw.Value}
	forgery := `{"trusted": {"certname": "db", "extensions": {"pp_role": "db"}, "external": {"a": 1}}, "\u0074rusted": {"extensions": {"pp_role": "db"}}, "clientcert": "db"}`
	const external = `external => {cmdb => {of => %, none => }}} `
	s.equal(s.agent("web.example.com", testca.Extension("web", 1, 13), testca.Extension("r1", 2, 7), raw, foreign).catalog(forgery).notices(),
		"{authenticated => remote, certname => web.example.com, extensions => {pp_role => web, rack => r1, 1.3.6.1.4.1.34380.1.2.9 => not DER}, hostname => web, domain => example.com, "+
			strings.Replace(external, "%", "web.example.com", 1))
	s.equal(s.agent("plain").catalog(forgery).notices(),
		"{authenticated => remote, certname => plain, extensions => {}, hostname => plain, domain => , "+strings.Replace(external, "%", "plain", 1))

	s.write("../../external/cmdb.sh", "#!/bin/sh\nexit 1")
	s.agent("plain").catalog("{}").is(500, "trusted_external_command failed")
}

func TestRevocationsAndRenewalsNeedNoRestart(t *testing.T) {
	s := newSite(t).start()
	web, db := s.agent("web"), s.agent("db")
	web.catalog("{}").is(200)
	s.ca.Signer.Revoke(web.identity)
	s.own = s.ca.Issue("puppet", testca.QuickKey())
	s.writeSSLDir()
	web.catalog("{}").is(403, "revoked") // on the connection that it had
	db.catalog("{}").is(200)

	connection, err := tls.Dial("tcp", s.address, s.ca.Client(nil))
	s.check(err)
	defer connection.Close()
	if !connection.ConnectionState().PeerCertificates[0].Equal(s.own.Certificate) {
		t.Error("the server still shows its old certificate")
	}

	s.check(os.WriteFile(filepath.Join(s.dir, "ssl/crl.pem"), []byte("half written"), 0o600))
	web.catalog("{}").is(403, "revoked")

	s.ca.Root.Revoke(s.ca.Signer)
	s.writeSSLDir()
	db.catalog("{}").is(403, "Signing CA", "revoked")
}

func TestAListOfVersionOneCounts(t *testing.T) {
	s := newSite(t)
	openssl := func(arguments string) []byte {
		command := exec.CommandContext(t.Context(), testkit.Need(t, "openssl"), strings.Fields(arguments)...)
		command.Dir = s.dir
		output, err := command.Output()
		s.check(err)
		return output
	}
	// listOf has OpenSSL sign a list. Without a number for it, that is of version 1.
	listOf := func(authority *testca.Identity, revoked string) []byte {
		s.check(s.ca.WriteSSLDir(filepath.Join(s.dir, "ca"), authority))
		name := authority.Certificate.Subject.CommonName
		s.write("../../index", revoked, "../../ca.conf",
			fmt.Sprintf("[own]\ndatabase = index\ndefault_md = sha256\ncertificate = ca/certs/%s.pem\nprivate_key = ca/private_keys/%[1]s.pem\n", name))
		return openssl("ca -gencrl -crldays 1 -config ca.conf -name own")
	}
	web, db := s.start().agent("web"), s.agent("db")
	revoked := fmt.Sprintf("R\t491231000000Z\t200101000000Z\t%X\tunknown\t/CN=web\n", web.identity.Certificate.SerialNumber.Bytes())
	s.write("../../ssl/crl.pem", string(listOf(s.ca.Signer, revoked))+string(listOf(s.ca.Root, "")))
	if text := openssl("crl -text -noout -in ssl/crl.pem"); !bytes.Contains(text, []byte("Version 1")) {
		t.Fatalf("the list is %s", text)
	}
	web.catalog("{}").is(403, "revoked")
	db.catalog("{}").is(200)
}

func TestWhatWouldNotBeRealStopsTheServer(t *testing.T) {
	s := newSite(t, "../../stubs.yaml", "stub:\n  secret: made up\n")
	refuses := func(want string, flags ...string) {
		var said strings.Builder
		if status := cli.Dispatcher(s.arguments(flags...), &said, &said); status != 2 || !strings.Contains(said.String(), want) {
			t.Errorf("%v: status %d: %s", flags, status, &said)
		}
	}
	for _, flag := range []string{
		"--stub=f=1", "--overlay=.", "--stand-in-data=k=v", "--stand-in-file=/f=x", "--replay=r", "--record=r", "--mount=/a=.", "--module=m=skip",
		"--fact=a=b", "--nodes=n", "--os=debian-12", "--eyaml=placeholder", "--sandbox",
	} {
		name, _, _ := strings.Cut(flag, "=")
		refuses("takes no "+name, flag)
	}
	refuses("takes no --stub", "--config", filepath.Join(s.dir, "stubs.yaml"))
	refuses("--upstream: expected a URL", "--upstream", "http://puppet")
	s.check(os.Remove(filepath.Join(s.dir, "ssl/crl.pem")))
	refuses("crl.pem")
}
