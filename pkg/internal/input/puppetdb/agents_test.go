package puppetdb_test

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/job"

	"github.com/rogpeppe/go-internal/txtar"

	"troupe/pkg/internal/dev/agent"
	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/dev/puppetserver"
	"troupe/pkg/internal/dev/testca"
	"troupe/pkg/internal/dev/testkit"
	fleets "troupe/pkg/internal/fleet"
	serving "troupe/pkg/internal/serve"
)

// twins is one site, served by a real Puppet Server and by us, with one PuppetDB.
type twins struct {
	*testing.T
	db         *server
	ca         *testca.Authority
	dir        string
	real, ours string // addresses
}

func (w *twins) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *twins) path(name string) string { return filepath.Join(w.dir, name) }

func newTwins(t *testing.T) *twins {
	if !puppetserver.Installed() {
		testkit.Missing(t, "Debian's puppetserver")
	}
	archive, err := txtar.ParseFile("testdata/agents.txtar")
	if err != nil {
		t.Fatal(err)
	}
	var files []string
	for _, file := range archive.Files {
		files = append(files, file.Name, string(file.Data))
	}
	w := &twins{T: t, db: realPuppetDB(t), ca: testca.New(rsaKey), dir: folder(t, files...), ours: pooltest.FreeAddress(t)}
	w.check(os.Symlink("inner/deep", w.path("environments/next/modules/app/files/tree/link")))
	w.check(w.ca.WriteSSLDir(w.path("ssl"), w.ca.Issue("puppet.example.com", rsaKey())))
	w.startReal()
	w.startOurs()
	return w
}

func rsaKey() crypto.Signer { return testca.RSAKey(2048) }

func (w *twins) startReal() {
	// The terminus speaks only TLS, to a PuppetDB of the site's own authority.
	target, _ := url.Parse(w.db.URL)
	own, err := tls.LoadX509KeyPair(w.path("ssl/certs/puppet.example.com.pem"), w.path("ssl/private_keys/puppet.example.com.pem"))
	w.check(err)
	front := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(target))
	front.TLS = &tls.Config{Certificates: []tls.Certificate{own}}
	front.StartTLS()
	w.Cleanup(front.Close)
	real, err := puppetserver.Start(w.Context(), puppetserver.Options{
		Root: w.path("server"), Code: w.path("environments/production"), Instances: 1, SSLDir: w.path("ssl"),
		ServerFacts: map[string]string{"fqdn": "puppet.example.com", "ipaddress": "192.0.2.1"},
		Settings: strings.ReplaceAll("[server]\nssldir = @/ssl\nenvironmentpath = @/environments\nnode_terminus = exec\nexternal_nodes = @/enc\nstoreconfigs = true\n"+
			"storeconfigs_backend = puppetdb\nreports = puppetdb\ntrusted_external_command = @/external\ntrusted_oid_mapping_file = @/custom_trusted_oid_mapping.yaml\n", "@", w.dir),
		Files: map[string]string{
			"puppetdb.conf":   "[main]\nserver_urls = " + strings.Replace(front.URL, "127.0.0.1", "localhost", 1) + "\n",
			"routes.yaml":     "server: {facts: {terminus: puppetdb, cache: json}}\n",
			"fileserver.conf": "[private]\npath " + w.path("private") + "\n",
		},
	})
	w.check(err)
	w.Cleanup(real.Stop)
	w.real = real.Address()
}

func (w *twins) startOurs() {
	config := serving.Config{
		Request: fleets.Defaults(), SSLDir: w.path("ssl"), Certname: "puppet.example.com", Listen: w.ours, Upstream: "https://" + w.real,
		Log: slog.New(slog.NewTextHandler(w.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	config.Code.EnvironmentPath, config.Code.Puppet = w.path("environments"), "7"
	config.Code.Settings = map[string]string{"trusted_external_command": w.path("external"), "vendormoduledir": ""}
	config.Nodes.Classifier.Command, config.Nodes.Site.PuppetDB.URL, config.Engine = w.path("enc"), w.db.URL, job.Native
	session, err := fleets.Open(fleets.Config{})
	w.check(err)
	server, err := serving.New(w.Context(), session, config)
	w.check(err)
	ended := make(chan error)
	go func() { ended <- server.Run(w.Context()) }()
	w.Cleanup(func() {
		err := <-ended
		server.Close()
		_, closeErr := session.Close()
		w.check(errors.Join(err, closeErr))
	})
}

// Each agent that TROUPE_PUPPET_LIB names is tried too.
func TestAgentsCannotTellUsFromPuppetServer(t *testing.T) {
	puppet := testkit.Need(t, "puppet")
	w := newTwins(t)
	w.compareAnswers()
	for i, lib := range append([]string{""}, filepath.SplitList(os.Getenv("TROUPE_PUPPET_LIB"))...) {
		node := fmt.Sprintf("n%d.agents", i)
		w.check(w.ca.WriteSSLDir(w.path(node), w.ca.Issue(node, rsaKey(), testca.Extension("web", 1, 13), testca.Extension("r1", 2, 7))))
		want, got := w.runAgent(puppet, lib, node, w.real), w.runAgent(puppet, lib, node, w.ours)
		for what := range want {
			w.same(fmt.Sprintf("with the agent of %q, %s", lib, what), got[what], want[what])
		}
		if !strings.Contains(got["the files"], "teal round gold [pp_role=web, rack=r1]") || !strings.Contains(got["the edges"], "subscription-of") {
			t.Errorf("the run did too little: %v", got)
		}
	}
}

func (w *twins) same(what, got, want string) {
	if got != want {
		lines := func(of, without string) []string {
			return slices.DeleteFunc(strings.Split(of, "\n"), func(line string) bool { return slices.Contains(strings.Split(without, "\n"), line) })
		}
		w.Errorf("%s differs:\nours: %s\nreal: %s", what, strings.Join(lines(got, want), "\n      "), strings.Join(lines(want, got), "\n      "))
	}
}

func (w *twins) compareAnswers() {
	identity := w.ca.Issue("asker.agents", rsaKey())
	requests := []string{
		"file_metadatas/plugins?recurse=true&links=follow&ignore=.git", "file_metadatas/pluginfacts?recurse=true&links=follow&source_permissions=use",
		"file_metadatas/modules/app/tree?recurse=true&checksum_type=sha1lite", "file_metadatas/modules/app/tree/link?recurse=true&links=follow",
		"file_metadatas/modules/app/absent?", "file_metadata/modules/app?", "file_metadata/modules/app/tree/link?links=manage", "file_metadata/modules/absent/f?",
		"file_metadata/plugins/facter/colour.rb?checksum_type=none", "file_content/plugins/facter/colour.rb?", "file_content/modules/app/tree/link?",
		"file_content/modules/app/tree/a%20b%2Bc?", "file_metadata/modules/app/plain?environment=absent&", "node/other.agents?", "node/asker.agents?environment=absent&",
	}
	for _, kind := range []string{"md5", "sha224", "sha256", "sha384", "sha512", "sha256lite", "mtime"} {
		requests = append(requests, "file_metadata/modules/app/plain?checksum_type="+kind)
	}
	for _, request := range requests {
		if !strings.Contains(request, "environment=") {
			request += "&environment=next"
		}
		var answers []string
		for _, address := range []string{w.ours, w.real} {
			client, accept := agent.Simulate("", "https://"+address, w.ca.Client(identity)), "application/json"
			if strings.HasPrefix(request, "file_content") {
				accept = "application/octet-stream"
			}
			answer, err := client.Do(w.Context(), http.MethodGet, "/puppet/v3/"+request, nil, "Accept", accept)
			client.Close()
			w.check(err)
			if answer.Status != http.StatusOK {
				answer.Body = nil
			}
			answers = append(answers, fmt.Sprint(answer.Status, "\n", canonical(answer.Body)))
		}
		w.same(request, answers[0], answers[1])
	}
}

// varying finds what differs between any two runs.
var varying = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z|[0-9a-f]{8}-[0-9a-f-]{27}|\b1\d{9}\b|in [\d.]+ seconds|127.0.0.1:\d+`)

// canonical gives a line for each row of a JSON array, with keys and lines sorted.
func canonical(text []byte) string {
	var document any
	if json.Unmarshal(text, &document) != nil {
		return string(text)
	}
	rows, isArray := document.([]any)
	if !isArray {
		rows = []any{document}
	}
	var lines []string
	for _, row := range rows {
		line, _ := json.Marshal(row)
		lines = append(lines, varying.ReplaceAllString(string(line), "*"))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// runAgent makes a new node's first run, and returns all that came of it.
func (w *twins) runAgent(puppet, lib, node, address string) map[string]string {
	home := w.path("agent")
	w.check(errors.Join(os.RemoveAll(home), os.MkdirAll(home+"/target", 0o700)))
	host, port, _ := strings.Cut(address, ":")
	command := exec.CommandContext(w.Context(), puppet, "agent", "--test", "--color=false", "--no-show_diff", "--certname", node, "--server", host, "--serverport", port,
		"--ssldir", w.path(node), "--confdir", home, "--codedir", home, "--vardir", home, "--publicdir", home, "--logdir", home, "--rundir", home, "--vendormoduledir", home+"/none")
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LANG=C.UTF-8", "RUBYLIB=" + lib, "FACTER_target=" + home + "/target"}
	output, err := agent.Isolated(command, w.real, w.ours)
	if errors.Is(err, errors.ErrUnsupported) {
		testkit.Missing(w, "the right to make a network namespace")
	} else if command.ProcessState.ExitCode() != 2 || bytes.Count(output, []byte("Error:")) > bytes.Count(output, []byte("Error: Facter:")) {
		w.Fatalf("the agent of %q at %s: %v\n%s", lib, address, err, output)
	}
	var cached struct {
		UUID                            string `json:"catalog_uuid"`
		Tags, Resources, Edges, Classes json.RawMessage
	}
	w.check(json.Unmarshal([]byte(read(w.T, home, "client_data/catalog", node+".json")), &cached))
	for _, entity := range []string{"catalogs", "reports"} {
		pooltest.Eventually(w, "PuppetDB has the run's "+entity, func() bool { return w.query(`%s[certname] { catalog_uuid = "%s" }`, entity, cached.UUID) != "" })
	}
	return map[string]string{
		"the files":     w.listFiles(home, "target", "lib", "facts.d"),
		"the catalog":   strings.Join([]string{canonical(cached.Tags), canonical(cached.Resources), canonical(cached.Edges), canonical(cached.Classes)}, "\n"),
		"the resources": w.query(`resources { certname = "%s" }`, node),
		"the edges":     w.query(`edges { certname = "%s" }`, node),
		"the header":    w.query(`catalogs[hash, version, environment, producer, code_id, job_id, transaction_uuid] { certname = "%s" }`, node),
		"the facts":     w.query(`facts[name, environment] { certname = "%[1]s" }`, node) + w.query(`facts { certname = "%s" and name in ["trusted", "colour"] }`, node),
		"the events": w.query(`events[status, resource_type, resource_title, property, name, new_value, old_value, message, file, line, containment_path, corrective_change]
			{ reports { catalog_uuid = "%s" } }`, cached.UUID),
		"the report": w.query(`reports[certname, environment, status, noop, noop_pending, puppet_version, report_format, configuration_version, producer,
			cached_catalog_status, corrective_change, code_id, job_id, transaction_uuid, start_time, end_time] { catalog_uuid = "%s" }`, cached.UUID),
		"the logs and metrics": w.details(cached.UUID),
	}
}

func (w *twins) rawQuery(query string) []byte {
	response, err := http.Get(w.db.URL + "/pdb/query/v4?query=" + url.QueryEscape(query))
	w.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	w.check(err)
	if response.StatusCode != http.StatusOK {
		w.Fatalf("%s: %s", query, text)
	}
	return text
}

func (w *twins) query(format string, args ...any) string {
	return canonical(w.rawQuery(fmt.Sprintf(format, args...)))
}

func (w *twins) details(catalog string) string {
	var reports []struct {
		Logs    struct{ Data json.RawMessage }
		Metrics struct {
			Data []struct{ Category, Name string }
		}
	}
	w.check(json.Unmarshal(w.rawQuery(fmt.Sprintf(`reports[logs, metrics] { catalog_uuid = "%s" }`, catalog)), &reports))
	metrics, _ := json.Marshal(reports[0].Metrics.Data)
	times := regexp.MustCompile(`"time": ?"[^"]*"`)
	// Puppet 8 logs the name that later releases of Puppet Server send, as we do.
	compiledBy := regexp.MustCompile(`(?m)^.*"Catalog compiled by puppet.example.com".*\n`)
	return compiledBy.ReplaceAllString(canonical(times.ReplaceAll(reports[0].Logs.Data, []byte(`"time":""`)))+"\n", "") + canonical(metrics)
}

func (w *twins) listFiles(home string, folders ...string) (listing string) {
	for _, folder := range folders {
		w.check(filepath.WalkDir(filepath.Join(home, folder), func(name string, _ fs.DirEntry, err error) error {
			info, statErr := os.Lstat(name)
			if err = errors.Join(err, statErr); err == nil {
				content, _ := os.ReadFile(name)
				target, _ := os.Readlink(name)
				listing += fmt.Sprintf("%s %v %q %s\n", name, info.Mode(), content, target)
			}
			return err
		}))
	}
	return listing
}
