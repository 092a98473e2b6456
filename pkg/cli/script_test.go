package cli_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"troupe/pkg/cli"
	"troupe/pkg/internal/dev/conformance"
	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/paths"
	"troupe/pkg/workercli"
)

// TestMain puts both programs on the PATH, as copies of the test's binary.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"dispatcher": func() { os.Exit(cli.Dispatcher(os.Args[1:], os.Stdout, os.Stderr)) },
		"worker":     func() { os.Exit(workercli.Main(os.Args[1:], os.Stdout, os.Stderr)) },
	})
}

// TestScripts runs testdata/script. Besides testscript's own commands there are:
//
//	status N PROGRAM ARG...   run a program, which must exit with N
//	nats                      start a server, and put its URL in $NATS
//	puppet                    require real Puppet, and put its version in $PUPPET
//	need PROGRAM...           require programs
//	mode OCTAL FILE           check a file's permissions
//	[has:PATH]                the condition that this machine has a file
func TestScripts(t *testing.T) {
	examples, _ := filepath.Abs("../../examples")
	testdata, _ := filepath.Abs("testdata")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			env.Setenv("EXAMPLES", examples)
			env.Setenv("TESTDATA", testdata)
			return nil
		},
		Condition: func(condition string) (bool, error) {
			file, known := strings.CutPrefix(condition, "has:")
			if !known {
				return false, fmt.Errorf("unknown condition %s", condition)
			}
			return paths.Exists(file), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "mode": mode,
			"need": func(ts *testscript.TestScript, _ bool, programs []string) {
				for _, program := range programs {
					testkit.Need(testOf(ts), program)
				}
			},
			"nats": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Setenv("NATS", pooltest.Server(testOf(ts)).ClientURL())
			},
			"puppet": func(ts *testscript.TestScript, _ bool, _ []string) { ts.Setenv("PUPPET", needPuppet(testOf(ts), "7")) },
		},
	})
}

type testKey struct{}

func testOf(ts *testscript.TestScript) testing.TB { return ts.Value(testKey{}).(testing.TB) }

func status(ts *testscript.TestScript, _ bool, args []string) {
	got, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func mode(ts *testscript.TestScript, _ bool, args []string) {
	info, err := os.Stat(ts.MkAbs(args[1]))
	ts.Check(err)
	if got := fmt.Sprintf("%o", info.Mode().Perm()); got != args[0] {
		ts.Fatalf("%s has mode %s, want %s", args[1], got, args[0])
	}
}

var puppets = conformance.NewPuppets(1)

// needPuppet returns the exact version of the real Puppet of a major version.
func needPuppet(t testing.TB, major string) string {
	install, err := puppets.Find(major)
	if err != nil {
		testkit.Missing(t, "Puppet "+major)
	}
	return install.Version
}
