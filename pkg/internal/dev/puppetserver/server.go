// Package puppetserver runs a private Puppet Server, from Debian's package, as a peer to measure and to compare with.
//
// By default each choice favours the server: no TLS, no compression, no PuppetDB, no profiler, and code
// that is cached for ever. It listens on loopback, where any local user can then ask it for catalogs.
package puppetserver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"troupe/pkg/internal/dev/agent"
)

const jar = "/usr/share/puppetserver/puppetserver.jar"

// Installed reports whether there is a server to start.
func Installed() bool {
	_, err := os.Stat(jar)
	return err == nil
}

// Options describe a server.
type Options struct {
	Root           string // a folder for its own files
	Code           string
	BaseModulePath []string
	ServerFacts    map[string]string // by Facter's names
	Instances      int

	// SSLDir, with a certificate for the fact fqdn, makes it a server for agents, with the package's own rules of access.
	SSLDir string
	// Settings are more lines of puppet.conf, and Files more files beside it.
	Settings string
	Files    map[string]string
}

// Server is a running server.
type Server struct {
	options Options
	process *exec.Cmd
	port    int
	ended   chan struct{}
}

// Start returns once the server takes requests.
func Start(ctx context.Context, options Options) (*Server, error) {
	s := &Server{options: options, ended: make(chan struct{})}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s.port = listener.Addr().(*net.TCPAddr).Port
	if err := errors.Join(listener.Close(), s.configure()); err != nil {
		return nil, err
	}
	var log bytes.Buffer
	s.process = exec.CommandContext(ctx, "java", s.javaArguments()...)
	s.process.Dir, s.process.Stdout, s.process.Stderr = options.Root, &log, &log
	s.process.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + options.Root, "LANG=C.UTF-8"}
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = s.process.Wait() // it only ends by a fault, which the log shows, or by Stop
		close(s.ended)
	}()
	for {
		select {
		case <-s.ended:
			return nil, fmt.Errorf("the Puppet Server did not start:\n%s", log.Bytes()[max(0, log.Len()-4000):])
		case <-time.After(100 * time.Millisecond):
		}
		if starts, _ := os.ReadFile(s.path("starts")); bytes.HasPrefix(starts, []byte("1")) {
			return s, nil
		}
	}
}

// Address is where the server listens.
func (s *Server) Address() string { return fmt.Sprintf("127.0.0.1:%d", s.port) }

// Stop ends the server, which holds nothing worth keeping.
func (s *Server) Stop() {
	_ = s.process.Process.Kill() // it may have ended
	<-s.ended
}

// Pause keeps the server's own background work from disturbing another's measurement, until Resume.
func (s *Server) Pause() error { return s.process.Process.Signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (s *Server) Resume() error { return s.process.Process.Signal(syscall.SIGCONT) }

// CPU returns the time that the server and its ended children have used.
func (s *Server) CPU() (time.Duration, error) { return CPUOf(s.process.Process) }

// CPUOf is CPU for any process.
func CPUOf(process *os.Process) (total time.Duration, err error) {
	const tick, firstTime, times = 10 * time.Millisecond, 11, 4 // see proc_pid_stat(5)
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", process.Pid))
	if err != nil {
		return 0, err
	}
	for _, field := range strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))[firstTime:][:times] {
		ticks, err := strconv.Atoi(field)
		if err != nil {
			return 0, err
		}
		total += time.Duration(ticks) * tick
	}
	return total, nil
}

// Compile asks for a catalog as an agent does. The facts are a JSON object.
func (s *Server) Compile(ctx context.Context, node string, facts []byte) ([]byte, error) {
	address := fmt.Sprintf("http://127.0.0.1:%d/puppet/v3/catalog/%s?environment=%s", s.port, url.PathEscape(node), environment)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(agent.CatalogForm(node, environment, facts)))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Accept": {"application/vnd.puppet.rich+json, application/json"}, "Accept-Encoding": {"identity"},
		"Content-Type": {"application/x-www-form-urlencoded"},
		"X-Client-Dn":  {"CN=" + node}, "X-Client-Verify": {"SUCCESS"},
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("the Puppet Server answers %s for %s: %.2000s", reply.Status, node, body)
	}
	return bytes.ReplaceAll(body, []byte(s.path("environments", environment)), []byte(s.options.Code)), err
}

func (s *Server) path(names ...string) string {
	return filepath.Join(s.options.Root, filepath.Join(names...))
}
