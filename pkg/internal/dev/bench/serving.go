package main

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"troupe/pkg/internal/analysis/agree"
	"troupe/pkg/internal/dev/agent"
	"troupe/pkg/internal/dev/conformance"
	"troupe/pkg/internal/dev/puppetserver"
	"troupe/pkg/internal/dev/testca"
	"troupe/pkg/internal/input/inventory"
)

// ourShare is how many requests we answer for each of Puppet Server's. They then come about as
// often as those of 10,000 agents, and each bears its part of collecting garbage and watching the code.
const ourShare = 4

// puppetsKey is the default size of one, in bits.
const puppetsKey = 4096

// ourServer is a running `dispatcher serve`.
type ourServer struct {
	process *exec.Cmd
	home    string // a folder of its own
	url     string
	ca      *testca.Authority
	// key is every client's. What they sign costs the server nothing, so it is a quick one.
	key crypto.Signer
}

// serving measures `dispatcher serve` under the load of a whole fleet.
func (b *bench) serving() {
	fleet := b.sized(variety)
	// It takes every command and has no rows, so that we pay for all that we would send to a real one.
	puppetDB := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, map[bool]string{true: "{}", false: "[]"}[strings.Contains(r.URL.Path, "/cmd/")])
	}))
	defer puppetDB.Close()
	b.step("agents of a whole fleet", func() error {
		ours, err := b.startServing(fleet, puppetsKey, "--puppetdb", puppetDB.URL)
		if err != nil {
			return err
		}
		defer ours.stop()
		return b.load(ours)
	})
	b.step("deploys", func() error { return b.deploys(fleet, puppetDB.URL) })
}

// requests measures one request to `dispatcher serve` beside one to Puppet Server.
func (b *bench) requests() {
	fleet := b.sized(variety)
	real := b.server(fleet)
	if real == nil {
		return
	}
	b.step("catalog requests", func() error {
		real.out = b.path("served-beside-ours")
		if err := real.assign(b.ctx, b.slice(variety, variety+*peerNodes)); err != nil {
			return err
		}
		var ours []*peer
		timed := variety + ourShare**peerNodes
		for _, bits := range []int{puppetsKey, puppetsKey / 2} {
			server, err := b.startServing(fleet, bits)
			if err != nil {
				return err
			}
			defer server.stop()
			// It is warmed by other nodes than the timed ones, since it would reuse some of a node's own work.
			p := server.peer(fleet.Code)
			if err := errors.Join(p.run(b.ctx, b.slice(timed, timed+*warmup)), p.assign(b.ctx, b.slice(variety, timed))); err != nil {
				return err
			}
			ours = append(ours, p)
		}
		if err := inTurns(b.ctx, ours[0], ours[1], real); err != nil {
			return err
		}
		row := func(label string, of *peer, target string) {
			b.row(label, ms(of.msPerNode()), ms(real.msPerNode())+" Puppet Server", ratio(real.msPerNode(), of.msPerNode()), target)
		}
		row("CPU a catalog request, with its handshake", ours[0], "75 or more")
		row(fmt.Sprintf("  with a key of %d bits", puppetsKey/2), ours[1], "")
		b.compared = append(b.compared, comparison{"Puppet Server, beside serve", real.out, ours[0].out})
		return nil
	})
}

// startServing gives the server and its authority an RSA key of so many bits.
func (b *bench) startServing(fleet conformance.Fleet, bits int, flags ...string) (*ourServer, error) {
	home, err := os.MkdirTemp(b.scratch, "serve-")
	if err != nil {
		return nil, err
	}
	key := testca.RSAKey(bits)
	s := &ourServer{home: home, ca: testca.New(func() crypto.Signer { return key }), key: testca.QuickKey()}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address, environments := listener.Addr().String(), filepath.Join(home, "environments")
	ssl := filepath.Join(home, "ssl")
	err = errors.Join(listener.Close(), s.ca.WriteSSLDir(ssl, s.ca.Issue(conformance.ServerName, key)),
		os.Mkdir(environments, 0o700), os.Symlink(fleet.Code, filepath.Join(environments, "production")))
	if err != nil {
		return nil, err
	}
	code := slices.Delete(fleet.Flags(), 0, 4) // --code and --facts
	s.url, s.process = "https://"+address, exec.CommandContext(b.ctx, *dispatcher, slices.Concat([]string{
		"serve", "--environmentpath", environments, "--ssldir", ssl, "--certname", conformance.ServerName, "--listen", address,
		"--engine", "native", "--jobs", fmt.Sprint(slots), "--log-level", "error",
	}, code, flags)...)
	s.process.Env, s.process.Stderr = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", slots)), os.Stderr
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	for until := time.Now().Add(time.Minute); time.Now().Before(until); time.Sleep(50 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address); err == nil {
			return s, connection.Close()
		}
	}
	s.stop()
	return nil, errors.New("dispatcher serve did not start")
}

func (s *ourServer) stop() {
	_ = s.process.Process.Signal(syscall.SIGTERM) // it may have ended
	_ = s.process.Wait()
}

func (s *ourServer) cpu() (time.Duration, error) { return puppetserver.CPUOf(s.process.Process) }

// memory returns a field of the process's status in megabytes: VmRSS for the resident set, and VmHWM for its peak.
func (s *ourServer) memory(field string) (megabytes float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid)) // without it the figure is plainly wrong
	_, rest, _ := strings.Cut(string(status), field+":")
	_, _ = fmt.Sscan(rest, &megabytes)
	return megabytes / 1024
}

func (s *ourServer) agent(name string) *agent.Simulated {
	return agent.Simulate(name, s.url, s.ca.Client(s.ca.Issue(name, s.key)))
}

// peer asks for each catalog on a new connection, as an agent's run has one. The catalogs name the code by its link.
func (s *ourServer) peer(code string) *peer {
	out, link := filepath.Join(s.home, "catalogs"), filepath.Join(s.home, "environments", "production")
	var counted time.Duration // what it does between two turns counts too
	return &peer{out: out, each: ourShare * slots, compile: func(ctx context.Context, nodes []*inventory.Node) ([]agree.Answer, time.Duration, error) {
		answers := make([]agree.Answer, len(nodes))
		var clients errgroup.Group
		clients.SetLimit(slots)
		for i, node := range nodes {
			clients.Go(func() error {
				client := s.agent(node.Name)
				defer client.Close()
				answer, err := client.Catalog(ctx, agent.CatalogForm(node.Name, "production", node.Facts))
				if err = wantOK(answer, err); err == nil {
					answers[i].Catalog = []byte(strings.ReplaceAll(string(answer.Body), link, code))
				}
				return err
			})
		}
		err := clients.Wait()
		used, cpuErr := s.cpu()
		spent := used - counted
		counted = used
		return answers, spent, errors.Join(err, cpuErr)
	}}
}

func wantOK(answer *agent.Answer, err error) error {
	if err == nil && answer.Status != http.StatusOK {
		return fmt.Errorf("the server answers %d: %.500s", answer.Status, answer.Body)
	}
	return err
}
