package puppetfile

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

const parallelDownloads = 8

// Cache gets modules, and keeps them in a folder that several runs may share. It
// settles each floating reference once, so that both sides of a diff agree on it.
type Cache struct {
	Folder string
	// Forge, if set, is used whichever Forge a Puppetfile names.
	Forge string
	// Token is sent to Forge, and to no address that a Puppetfile or an answer names.
	Token   string
	Offline bool
	// Sandbox allows a Puppetfile only https and ssh addresses, and the user's git
	// credentials only for those that Trust was given or that TrustedSources match.
	Sandbox        bool
	TrustedSources []string
	// Note is told what a reader of the results must know.
	Note func(string)
	// Client, if set, reaches the Forge.
	Client *http.Client

	trusted map[string]bool
	answers sync.Map // question → func() (string, error)
}

// Got is a module's files, or the reason why there are none.
type Got struct {
	Module
	Files string // a folder
	Err   error
}

// Environment is what modules are got for.
type Environment struct {
	// Folder may hold deployed modules, which are used where r10k would leave them as they are.
	Folder string
	// Branch is what :control_branch stands for.
	Branch string
}

// Get returns the modules, in their order.
func (c *Cache) Get(ctx context.Context, modules []Module, environment Environment) []Got {
	all, slots := make([]Got, len(modules)), make(chan struct{}, parallelDownloads)
	var running sync.WaitGroup
	for i, m := range modules {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			got, deployed := Got{Module: m}, m.In(environment.Folder)
			if m.ControlBranch {
				m.Version = environment.Branch
			}
			switch {
			case m.Fault != nil:
				got.Err = m.Fault
			case m.Kind == Forge:
				got.Files, got.Err = c.fromForge(ctx, m, deployed)
			case m.Kind == Git:
				got.Files, got.Err = c.fromGit(ctx, m, deployed)
			default:
				got.Err = errors.New("only modules from a Forge or from git can be downloaded")
			}
			all[i] = got
		})
	}
	running.Wait()
	return all
}

// once answers a question at most once in the cache's life.
func (c *Cache) once(question string, answer func() (string, error)) (string, error) {
	known, _ := c.answers.LoadOrStore(question, sync.OnceValues(answer))
	return known.(func() (string, error))()
}

var errOffline = errors.New("it is not in the cache, and --offline is set")

func (c *Cache) note(format string, args ...any) {
	if c.Note != nil {
		c.Note(fmt.Sprintf(format, args...))
	}
}

// place returns the folder for what comes from one address.
func (c *Cache) place(kind Kind, address string) string {
	sum := sha256.Sum256([]byte(address))
	return filepath.Join(c.Folder, string(kind), hex.EncodeToString(sum[:10]))
}

// publish makes a folder unless it is there. It appears whole or not at all.
func publish(folder string, fill func(draft string) error) error {
	if isFolder(folder) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(folder), 0o700); err != nil {
		return fmt.Errorf("cannot use the module cache (see --module-cache): %w", err)
	}
	draft, err := os.MkdirTemp(filepath.Dir(folder), ".draft-")
	if err != nil {
		return fmt.Errorf("cannot use the module cache (see --module-cache): %w", err)
	}
	defer os.RemoveAll(draft)
	if err := fill(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, folder); err != nil && !isFolder(folder) { // another run may have been quicker
		return err
	}
	return nil
}

func isFolder(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.IsDir()
}

// shown returns an address without its password or token. Over http, the user alone may be a token.
func shown(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	host, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(host, '@'); at >= 0 && (strings.HasPrefix(strings.ToLower(scheme), "http") || strings.Contains(host[:at], ":")) {
		address = scheme + "://" + rest[at+1:]
	}
	address, _, _ = strings.Cut(address, "?")
	return address
}
