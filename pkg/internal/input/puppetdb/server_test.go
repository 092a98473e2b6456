package puppetdb_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"troupe/pkg/internal/dev/testkit"
)

// A PuppetDB is slow to start. To keep one between runs of the tests:
//
//	go test ./pkg/internal/input/puppetdb -timeout 0 -serve /tmp/puppetdb.json
//	go test ./pkg/internal/input/puppetdb -reuse /tmp/puppetdb.json
var (
	serve = flag.String("serve", "", "start a PuppetDB, describe it in this `file`, and wait for a signal")
	reuse = flag.String("reuse", "", "use the PuppetDB that this `file` describes")
)

const (
	jar      = "/usr/share/puppetdb/puppetdb.jar"
	patience = 10 * time.Minute
)

// server is a private PuppetDB with its PostgreSQL, on loopback.
type server struct {
	URL, TLSURL string
	Dir         string // holds the files of writeCertificates

	stops []func()
	ended chan error
}

var (
	shared      = &server{ended: make(chan error, 2)}
	startShared = sync.OnceValue(shared.start)
)

func TestMain(m *testing.M) {
	flag.Parse()
	defer shared.stop()
	if *serve == "" {
		m.Run()
		return
	}
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	err := startShared()
	if description, _ := json.Marshal(shared); err == nil {
		err = os.WriteFile(*serve, description, 0o600)
	}
	if err != nil {
		panic(err)
	}
	<-ctx.Done()
}

// realPuppetDB returns the one that all tests share. Each keeps to node names and tags of its own.
func realPuppetDB(t *testing.T) *server {
	t.Helper()
	testkit.Need(t, "java")
	if _, err := os.Stat(jar); err != nil || postgresPrograms() == "" {
		testkit.Missing(t, "Debian's puppetdb and postgresql")
	}
	if err := startShared(); err != nil {
		t.Fatal(err)
	}
	return shared
}

func postgresPrograms() string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		return ""
	}
	return filepath.Dir(found[len(found)-1])
}

func (s *server) start() error {
	if *reuse != "" {
		description, err := os.ReadFile(*reuse)
		return errors.Join(err, json.Unmarshal(description, s))
	}
	password := rand.Text()
	port, err := s.startPostgres(password)
	if err != nil {
		return err
	}
	return s.startPuppetDB(port, password)
}

func (s *server) stop() {
	for i := len(s.stops) - 1; i >= 0; i-- {
		s.stops[i]()
	}
}

func (s *server) tempDir() (string, error) {
	dir, err := os.MkdirTemp("", "troupe-puppetdb-")
	s.stops = append(s.stops, func() { _ = os.RemoveAll(dir) })
	return dir, err
}

func freePort() int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// daemon starts a server, and waits until it is ready.
func (s *server) daemon(command *exec.Cmd, stop syscall.Signal, ready func() bool) error {
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	dieWithParent(command, stop)
	started, done := make(chan error), make(chan struct{})
	go func() {
		defer close(done)
		// Its parent is the thread that starts it, and agent.Isolated ends any thread that it finds free.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := command.Start()
		started <- err
		if err == nil {
			err = command.Wait()
			s.ended <- fmt.Errorf("%s ended (%w): %s", command.Path, err, &output)
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	s.stops = append(s.stops, func() {
		_ = command.Process.Signal(stop)
		<-done
	})
	for deadline := time.After(patience); !ready(); {
		select {
		case err := <-s.ended:
			return err
		case <-deadline:
			return fmt.Errorf("%s is not ready after %v", command.Path, patience)
		case <-time.After(200 * time.Millisecond):
		}
	}
	return nil
}

const schema = `
CREATE USER puppetdb PASSWORD '%[1]s';
CREATE USER puppetdb_read PASSWORD '%[1]s';
GRANT puppetdb_read TO puppetdb;
CREATE DATABASE puppetdb OWNER puppetdb;
\connect puppetdb
CREATE EXTENSION pg_trgm;
ALTER DEFAULT PRIVILEGES FOR USER puppetdb IN SCHEMA public GRANT SELECT ON TABLES TO puppetdb_read;
ALTER DEFAULT PRIVILEGES FOR USER puppetdb IN SCHEMA public GRANT USAGE ON SEQUENCES TO puppetdb_read;
`

func (s *server) startPostgres(password string) (port string, err error) {
	dir, err := s.tempDir()
	if err != nil {
		return "", err
	}
	var credential *syscall.Credential
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		account, err := user.Lookup("postgres")
		if err != nil {
			return "", err
		}
		uid, _ := strconv.Atoi(account.Uid)
		gid, _ := strconv.Atoi(account.Gid)
		if err := os.Chown(dir, uid, gid); err != nil {
			return "", err
		}
		credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	program := func(name string, args ...string) *exec.Cmd {
		command := exec.Command(filepath.Join(postgresPrograms(), name), args...)
		command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "PGHOST=" + dir, "PGPORT=" + port, "PGUSER=postgres"}
		command.SysProcAttr = &syscall.SysProcAttr{Credential: credential}
		return command
	}
	port = strconv.Itoa(freePort())
	// The socket is trusted, as only the folder's owner can reach it.
	if said, err := program("initdb", "-D", "data", "-U", "postgres", "--auth-local=trust", "--auth-host=scram-sha-256", "--no-sync").CombinedOutput(); err != nil {
		return "", fmt.Errorf("initdb: %w: %s", err, said)
	}
	postgres := program("postgres", "-D", "data", "-h", "127.0.0.1", "-k", dir, "--fsync=off", "--jit=off", "--log_min_messages=fatal")
	if err := s.daemon(postgres, syscall.SIGINT, func() bool { return program("pg_isready").Run() == nil }); err != nil {
		return "", err
	}
	psql := program("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1")
	psql.Stdin = strings.NewReader(fmt.Sprintf(schema, password))
	if said, err := psql.CombinedOutput(); err != nil {
		return "", fmt.Errorf("psql: %w: %s", err, said)
	}
	return port, nil
}

const services = `puppetlabs.puppetdb.cli.services/puppetdb-service
puppetlabs.puppetdb.command/command-service
puppetlabs.puppetdb.config/config-service
puppetlabs.puppetdb.pdb-routing/maint-mode-service
puppetlabs.puppetdb.pdb-routing/pdb-routing-service
puppetlabs.trapperkeeper.services.scheduler.scheduler-service/scheduler-service
puppetlabs.trapperkeeper.services.status.status-service/status-service
puppetlabs.trapperkeeper.services.webrouting.webrouting-service/webrouting-service
puppetlabs.trapperkeeper.services.webserver.jetty9-service/jetty9-service
`

const logging = `<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender"><encoder><pattern>%p %m%n</pattern></encoder></appender>
  <root level="warn"><appender-ref ref="out"/></root>
</configuration>`

type object = map[string]any

func (s *server) startPuppetDB(postgresPort, password string) (err error) {
	if s.Dir, err = s.tempDir(); err != nil {
		return err
	}
	if err := writeCertificates(s.Dir); err != nil {
		return err
	}
	port, tlsPort := freePort(), freePort()
	s.URL, s.TLSURL = fmt.Sprintf("http://127.0.0.1:%d", port), fmt.Sprintf("https://127.0.0.1:%d", tlsPort)
	database := "//127.0.0.1:" + postgresPort + "/puppetdb"
	config, _ := json.Marshal(object{
		"global":   object{"vardir": s.Dir, "logging-config": s.file("logback.xml")},
		"puppetdb": object{"disable-update-checking": "true"},
		"jetty": object{
			"host": "127.0.0.1", "port": port, "ssl-host": "127.0.0.1", "ssl-port": tlsPort,
			"ssl-ca-cert": s.file("ca.pem"), "ssl-cert": s.file("server.pem"), "ssl-key": s.file("server.key"),
		},
		"database":      object{"subname": database, "username": "puppetdb", "password": password, "node-ttl": "0d"},
		"read-database": object{"subname": database, "username": "puppetdb_read", "password": password},
	})
	for name, text := range map[string]string{"puppetdb.conf": string(config), "services.cfg": services, "logback.xml": logging, "started": "0"} {
		if err := os.WriteFile(s.file(name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	java := exec.Command("java", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:+ExitOnOutOfMemoryError", "-Djava.io.tmpdir="+s.Dir,
		"-cp", jar, "clojure.main", "-m", "puppetlabs.puppetdb.core", "services",
		"--config", "puppetdb.conf", "--bootstrap-config", "services.cfg", "--restart-file", s.file("started"))
	java.Dir, java.Env, java.SysProcAttr = s.Dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.Dir, "LANG=C.UTF-8"}, &syscall.SysProcAttr{}
	return s.daemon(java, syscall.SIGKILL, func() bool {
		if started, _ := os.ReadFile(s.file("started")); !bytes.HasPrefix(started, []byte("1")) {
			return false
		}
		response, err := http.Get(s.URL + "/pdb/query/v4/nodes")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

func (s *server) file(name string) string { return filepath.Join(s.Dir, name) }

// command stores something, as Puppet's server would.
func (s *server) command(t *testing.T, name string, version int, payload object) {
	t.Helper()
	payload["producer_timestamp"] = time.Now().UTC().Format("2006-01-02T15:04:05.000Z")
	body, _ := json.Marshal(payload)
	address := fmt.Sprintf("%s/pdb/cmd/v1?command=%s&version=%d&certname=%s&secondsToWaitForCompletion=120", s.URL, name, version, payload["certname"])
	response, err := http.Post(address, "application/json", bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var outcome object
	if err := json.NewDecoder(response.Body).Decode(&outcome); err != nil || outcome["processed"] != true || outcome["error"] != nil {
		t.Fatalf("%s: %v %v", name, outcome, err)
	}
}

func (s *server) storeFacts(t *testing.T, certname, environment string, facts object) {
	t.Helper()
	s.command(t, "replace_facts", 5, object{"certname": certname, "environment": environment, "producer": "test", "values": facts})
}
