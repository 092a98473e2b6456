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
	"slices"
	"strings"
	"time"

	"troupe/pkg/internal/analysis/agree"
	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/process"
	"troupe/pkg/internal/puppet/engine"
)

//go:embed driver.rb
var driver []byte

//go:embed stand_ins.rb
var standIns []byte

var errOverran = errors.New("Puppet took too long") //nolint:staticcheck // a name

// server is one Ruby process that runs the driver.
type server struct {
	environment Environment
	version     string
	stage       *stage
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
	Logs     []struct{ Level, Message string }
	CPU      time.Duration
	Sizes    []int
	StandIns bool `json:"stand_ins"`
}

func start(ctx context.Context, install Install, environment Environment) (*server, error) {
	stage, err := newStage(environment)
	if err != nil {
		return nil, fmt.Errorf("cannot lay the code out for Puppet: %w", err)
	}
	s := &server{environment: environment, version: install.Version, stage: stage}
	if err = s.launch(install); err == nil {
		setup := map[string]any{"environment": environment.Name, "settings": stage.settings, "server_facts": environment.ServerFacts, "eyaml": environment.Eyaml}
		setup["stubs"], setup["mounts"], setup["scratch"] = environment.Stubs, stage.places, stage.scratch
		setup["global_layer"] = environment.Settings["hiera_config"] != ""
		_, _, err = s.exchange(ctx, setup, startTimeout)
	}
	if err != nil {
		s.stop()
		return nil, fmt.Errorf("cannot start Puppet %s: %s", install.Version, cmp.Or(s.output.String(), err.Error()))
	}
	return s, nil
}

func (s *server) launch(install Install) error {
	script := filepath.Join(s.stage.scratch, "driver.rb")
	if err := os.WriteFile(script, slices.Concat(siteDriver, standIns, driver), 0o600); err != nil {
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
	s.command = process.Command(lifetime, install.command[0], slices.Concat(install.command[1:], []string{script})...)
	s.command.Env = append(s.command.Environ(), "TZ=UTC") // the zone that troupe's own Ruby is in
	s.command.ExtraFiles = []*os.File{theirRequests, theirReplies}
	s.command.Stdout, s.command.Stderr = &s.output, &s.output
	return s.command.Start()
}

func (s *server) stop() {
	if s.kill != nil {
		s.kill()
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
	request := map[string]any{"name": node.Cert(), "amendments": node.Amendments, "skip_node_blocks": node.SkipNodeBlocks, "facts": string(node.Facts), "yaml": node.YAML}
	if node.Classification != nil {
		request["classification"] = string(node.Classification)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errOverran)
	defer cancel()
	request["store"] = [...]string{engine.StoreNothing: "", engine.StoreExports: "exports", engine.StoreAll: "all"}[outside.Store]
	asked := inquiry{outside: outside.Host, certname: node.Cert()}
	header, documents, err := s.exchange(ctx, request, limit)
	for err == nil && header.Ask != nil {
		header, documents, err = s.exchange(ctx, asked.answer(ctx, header.Ask), limit)
	}
	if err != nil {
		return nil, err
	}
	result := &Result{Version: s.version, CPU: header.CPU, StandInSecrets: header.StandIns, Collected: asked.collected, NoPuppetDB: asked.unheard}
	for _, log := range header.Logs {
		result.NoPuppetDB = result.NoPuppetDB || strings.Contains(log.Message, "without storeconfigs")
		// Puppet logs the error that ends a compile, too.
		if header.Error == nil || log.Level != "err" {
			pos, message := s.locate(log.Message)
			result.Warnings = append(result.Warnings, diag.Warning{Level: diag.Level(log.Level), Pos: pos, Message: message})
		}
	}
	switch {
	case asked.failure != nil:
		result.Err = asked.failure
	case header.Error != nil:
		pos, message := s.locate(*header.Error)
		result.Err = &diag.Error{Kind: diag.Compile, Pos: pos, Message: message}
	case len(documents) != 3:
		return nil, errors.New("the reply holds no catalog")
	default:
		result.Catalog, result.Exports, result.Stored = documents[0], append([]byte(nil), documents[1]...), append([]byte(nil), documents[2]...) // nil if empty
	}
	return result, nil
}

func (s *server) locate(message string) (diag.Pos, string) {
	message = string(bytes.TrimSpace(s.stage.restore([]byte(message))))
	file, line, column, _ := agree.Place(message)
	return diag.Pos{File: file, Line: line, Column: column}, message
}
