package realpuppet

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"troupe/pkg/internal/analysis/agree"
	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/process"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/restype"
)

//go:embed driver.rb
var driver []byte

//go:embed stand_ins.rb
var standIns []byte

//go:embed unseen.rb
var unseen []byte

var errOverran = errors.New("Puppet took too long") //nolint:staticcheck // a name

// server is one Ruby process that runs the driver.
type server struct {
	environment Environment
	version     string
	stage       *stage
	noNamespace error // why it runs without one, or nil
	lastUsed    time.Time

	command  *exec.Cmd
	kill     context.CancelFunc
	requests *os.File
	replies  *os.File
	reader   *bufio.Reader
	output   process.Tail
}

type reply struct {
	Ask      *question // in place of all else; the reply follows its answer
	Error    *string
	Unseen   string // in place of all else: what the compile did that needs a namespace
	Logs     []struct{ Level, Message string }
	CPU      time.Duration
	Sizes    []int
	Secrets  secretsMet
	StandIns bool `json:"stand_ins"`
}

func (p *Pool) start(ctx context.Context, install Install, environment Environment) (*server, error) {
	stage, err := newStage(environment)
	if err != nil {
		return nil, fmt.Errorf("cannot lay the code out for Puppet: %w", err)
	}
	s := &server{environment: environment, version: install.Version, stage: stage}
	var way namespaces
	way, s.noNamespace = p.namespaces()
	if err = s.launch(install, way); err == nil {
		setup := map[string]any{"environment": environment.Name, "settings": stage.settings, "server_facts": environment.ServerFacts, "eyaml": environment.Eyaml}
		setup["stubs"], setup["unseen"], setup["scratch"], setup["folder"] = environment.Stubs, stage.unseen, stage.scratch, environment.Dir
		setup["stub_order"], setup["missing_data"] = engine.StubOrder(environment.Stubs), environment.MissingData
		setup["secret_files"] = environment.hasSecretFiles()
		setup["ipv6"] = environment.IPv6
		setup["global_layer"] = environment.Settings["hiera_config"] != ""
		_, _, err = s.exchange(ctx, setup, startTimeout)
	}
	if err != nil {
		s.stop()
		if _, unseen := errors.AsType[*unseenError](err); unseen {
			return nil, err
		}
		return nil, fmt.Errorf("cannot start Puppet %s: %s", install.Version, cmp.Or(s.output.String(), err.Error()))
	}
	return s, nil
}

func (s *server) launch(install Install, way namespaces) error {
	script := filepath.Join(s.stage.scratch, "driver.rb")
	if err := os.WriteFile(script, slices.Concat(siteDriver, secretsDriver, standIns, unseen, driver), 0o600); err != nil {
		return err
	}
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirRequests.Close()
	s.requests = requests
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirReplies.Close()
	s.replies, s.reader = replies, bufio.NewReader(replies)

	var lifetime context.Context
	lifetime, s.kill = context.WithCancel(context.Background())
	if program := append(slices.Clip(install.command), script); s.noNamespace == nil {
		s.command, err = s.stage.inWorld(lifetime, way, s.environment.Code, install, program)
	} else {
		s.command, err = s.stage.onDisk(lifetime, s.noNamespace, s.environment.Code, program)
	}
	if err != nil {
		return err
	}
	s.command.Env = append(s.command.Environ(), "TZ="+cmp.Or(s.environment.TimeZone, "UTC"))
	s.command.ExtraFiles = []*os.File{theirRequests, theirReplies}
	s.command.Stdout, s.command.Stderr = &s.output, &s.output
	return s.command.Start()
}

func (s *server) stop() {
	if s.kill != nil {
		s.kill()
	}
	if s.command != nil {
		_ = s.command.Wait() // it was killed, if it had not died
	}
	s.requests.Close()
	s.replies.Close()
	s.stage.remove()
}

// lastWords says how a stopped process ended.
func (s *server) lastWords() string {
	if said := s.output.String(); said != "" {
		return s.command.ProcessState.String() + ": " + said
	}
	return s.command.ProcessState.String()
}

// exchange sends a request and reads its reply. After an error the process is of no more use.
func (s *server) exchange(ctx context.Context, request any, limit time.Duration) (header reply, documents [][]byte, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errOverran)
	defer cancel()
	disarm := context.AfterFunc(ctx, func() {
		s.requests.Close()
		s.replies.Close()
	})
	defer func() {
		if !disarm() {
			err = context.Cause(ctx)
		}
	}()
	if err := json.NewEncoder(s.requests).Encode(request); err != nil {
		return header, nil, err
	}
	line, err := s.reader.ReadBytes('\n')
	if err != nil {
		return header, nil, err
	}
	if err := json.Unmarshal(line, &header); err != nil {
		return header, nil, err
	}
	for _, size := range header.Sizes {
		if size < 0 || size > budget.MaxCatalog {
			return header, nil, errors.New("the catalog is too large")
		}
		document := make([]byte, size)
		if _, err := io.ReadFull(s.reader, document); err != nil {
			return header, nil, err
		}
		documents = append(documents, s.stage.restore(document))
	}
	return header, documents, nil
}

func (s *server) compile(ctx context.Context, outside Outside, node *inventory.Node, limit time.Duration) (*Result, error) {
	request := map[string]any{"name": node.Cert(), "amendments": node.Amendments, "skip_node_blocks": node.SkipNodeBlocks, "facts": string(node.Facts), "yaml": node.YAML, "envelope": node.Envelope()}
	if node.Classification != nil {
		request["classification"] = string(node.Classification)
	}
	if node.Trusted != nil {
		request["trusted"] = string(node.Trusted)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errOverran)
	defer cancel()
	request["store"] = [...]string{engine.StoreNothing: "", engine.StoreExports: "exports", engine.StoreAll: "all", engine.StoreAltered: "all"}[outside.Store]
	request["decoys"] = secretsRequest(outside.Secrets)
	asked := inquiry{outside: outside.Host, certname: node.Cert()}
	if vardir := s.stage.vardir; vardir != nil {
		if err := vardir.fill(outside.Vardir); err != nil {
			return &Result{Version: s.version, Err: diag.Errorf(diag.Internal, "cannot fill Puppet's scratch vardir: %v", err)}, nil
		}
	}
	header, documents, err := s.exchange(ctx, request, limit)
	for err == nil && header.Ask != nil {
		var answer map[string]string
		if header.Ask.Secret != nil {
			answer = s.answerOnSecrets(header.Ask.Secret, outside.Secrets.Shape())
		} else {
			answer = asked.answer(ctx, header.Ask)
		}
		header, documents, err = s.exchange(ctx, answer, limit)
	}
	header.Secrets.Met = header.Secrets.Met || err != nil // a process that dies may have said anything
	header.Secrets.tell(outside.Secrets)
	if err != nil {
		return nil, err
	}
	result := &Result{Version: s.version, CPU: header.CPU, StandInSecrets: header.StandIns, Collected: asked.collected, NoPuppetDB: asked.unheard}
	if vardir := s.stage.vardir; vardir != nil {
		result.Vardir = vardir.changes()
	}
	for _, log := range header.Logs {
		result.NoPuppetDB = result.NoPuppetDB || strings.Contains(log.Message, "without storeconfigs")
		// Puppet logs the error that ends a compile, too.
		if header.Error == nil || log.Level != "err" {
			pos, message := s.locate(log.Message)
			result.Warnings = append(result.Warnings, diag.Warning{Level: diag.Level(log.Level), Pos: pos, Message: message})
		}
	}
	switch {
	case header.Unseen != "":
		result.Err = diag.From(diag.Declined, &unseenError{header.Unseen, s.noNamespace})
	case asked.failure != nil:
		result.Err = asked.failure
	case header.Error != nil:
		pos, message := s.locate(*header.Error)
		result.Err = &diag.Error{Kind: diag.Compile, Pos: pos, Message: message}
		s.blameInstallation(result.Err)
	case len(documents) != 3:
		return nil, errors.New("the reply holds no catalog")
	default:
		result.Catalog, result.Exports, result.Stored = documents[0], append([]byte(nil), documents[1]...), append([]byte(nil), documents[2]...) // nil if empty
	}
	return result, nil
}

var unknownType = regexp.MustCompile(`(?:Unknown resource type: '|Resource type not found: |Could not find resource type '|Invalid resource type )(\w+)(?:[^\w:]|$)`)

// blameInstallation rewords the failure to find a type that the agent's packages carry, and a gem or Debian's package does not.
func (s *server) blameInstallation(failure *diag.Error) {
	found := unknownType.FindStringSubmatch(failure.Message)
	if folder, given := s.environment.Settings["vendormoduledir"]; found == nil || given && folder == "" {
		return
	}
	if name := strings.ToLower(found[1]); restype.Bundled(name, 8) != nil {
		failure.Kind, failure.Code, failure.Subject = diag.Declined, diag.PuppetLacksType, name
		failure.Message = fmt.Sprintf("the Puppet %s of this machine lacks the type %q, which the agent's packages carry", s.version, name)
	}
}

func (s *server) locate(message string) (diag.Pos, string) {
	message = string(bytes.TrimSpace(s.stage.restore([]byte(message))))
	file, line, column, _ := agree.Place(message)
	return diag.Pos{File: file, Line: line, Column: column}, message
}
