package pooltest

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

const programVariable = "POOLTEST_PROGRAM"

// NATSServer names the program that Main always offers.
const NATSServer = "nats-server"

// Main is a TestMain that lets the test binary stand in for programs, which Start then runs.
func Main(m *testing.M, programs map[string]func(args []string) int) {
	name := os.Getenv(programVariable)
	switch name {
	case "":
		os.Exit(m.Run())
	case NATSServer:
		os.Exit(natsServer(os.Args[1:]))
	}
	os.Exit(programs[name](os.Args[1:]))
}

// natsServer takes the arguments of the nats-server program.
func natsServer(args []string) int {
	options, err := server.ConfigureOptions(flag.NewFlagSet(NATSServer, flag.ExitOnError), args, nil, nil, nil)
	var s *server.Server
	if err == nil {
		options.NoSigs = true
		s, err = server.NewServer(options)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	s.ConfigureLogger()
	s.Start()
	<-stop
	s.Shutdown()
	return 0
}

// A Process is a running program. It is killed when the test ends.
type Process struct {
	Command *exec.Cmd
	exited  chan struct{}
	output  lockedBuffer
}

// Command prepares one of the programs given to Main.
func Command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command(self, args...)
	command.Env = append(os.Environ(), programVariable+"="+program)
	return command
}

// Start runs a command. If the test fails, the end of its output is logged.
func Start(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Command: command, exited: make(chan struct{})}
	if command.Stderr = &p.output; command.Stdout == nil {
		command.Stdout = &p.output
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		// Wait reports the status.
		_ = command.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		output := p.Output()
		if strings.Contains(output, "DATA RACE") && strings.Contains(output, "troupe/pkg/internal/pool/worker") {
			t.Errorf("%q has a data race:\n%s", command.Args[1:], output)
		} else if t.Failed() {
			t.Logf("%q wrote:\n%s", command.Args[1:], output[max(len(output)-3000, 0):])
		}
	})
	return p
}

// Signal sends a signal, unless the process has exited.
func (p *Process) Signal(signal os.Signal) { _ = p.Command.Process.Signal(signal) }

// Kill ends the process without warning.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.exited
}

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait returns the exit status.
func (p *Process) Wait() int {
	<-p.exited
	return p.Command.ProcessState.ExitCode()
}

// Output is what the process has written so far.
func (p *Process) Output() string {
	p.output.mu.Lock()
	defer p.output.mu.Unlock()
	return p.output.buffer.String()
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

// FreeAddress returns a loopback address that nothing listens on. Its port is below those that the
// system gives to outgoing connections, so that it stays free while a server restarts.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for range 1000 {
		address := fmt.Sprintf("127.0.0.1:%d", 12_000+rand.IntN(18_000))
		// The UDP port of the same number is a lock, which the tests of other processes see too.
		lock, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { lock.Close() })
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}
