package puppetfile

import (
	"cmp"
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
	// Branch is what :control_branch stands for.
	Branch  string
	Offline bool
	// Sandbox allows a Puppetfile only https and ssh addresses.
	Sandbox bool
	// Note is told what a reader of the results must know.
	Note func(string)
	// Client, if set, reaches the Forge.
	Client *http.Client

	answers sync.Map // question → func() (string, error)
}

// Got is a module's files, or the reason why there are none.
type Got struct {
	Module
	Files string // a folder
	Err   error
}

// Get returns the modules, in their order. What is deployed under the given
// environment's folder is used if it is what a module pins.
func (c *Cache) Get(ctx context.Context, modules []Module, environment string) []Got {
	all, slots := make([]Got, len(modules)), make(chan struct{}, parallelDownloads)
	var running sync.WaitGroup
	for i, m := range modules {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			got, deployed := Got{Module: m}, filepath.Join(environment, m.Folder)
			switch m.Kind {
			case Forge:
				got.Files, got.Err = c.fromForge(ctx, m, deployed)
			case Git:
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

// Title names a module with its pin, for people.
func (m *Module) Title() string {
	if m.Kind == Forge {
		return m.slug() + " " + cmp.Or(m.Version, "(latest)")
	}
	return strings.TrimSpace(m.Name + " " + m.Version)
}

func (m *Module) slug() string { return m.Owner + "-" + m.Name }
