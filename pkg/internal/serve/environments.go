package serve

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/serve/frozen"
)

const (
	// A request looks at the disk if the last look was lookEvery ago, and lookShare times as long ago as it took.
	lookEvery = time.Second
	lookShare = 50
	// firstWait is how long a request waits for an environment that has no generation yet.
	firstWait = 30 * time.Second
	// idleAfter is when an environment that nobody asks for is freed. A site may have one for each branch.
	idleAfter = time.Hour
)

var errNoEnvironment = errors.New("no such environment")

// environments keeps the current generation of each environment that is in use.
// Requests drive all of it, so an environment that nobody asks for costs nothing.
type environments struct {
	service *fleet.Service
	path    []string
	settle  time.Duration
	log     *slog.Logger
	alive   atomic.Int64 // generations

	mu     sync.Mutex
	byName map[string]*environment
	// vouched is the time of the latest flush of all. An environment that is opened later, and has not changed since, needs no wait.
	vouched atomic.Int64
}

type environment struct {
	*environments
	name    string
	flushed atomic.Bool
	used    atomic.Int64 // in Unix seconds

	// turn is held while the disk is looked at, so that no request gets code older than what another has seen.
	turn     sync.Mutex
	current  *generation // or nil, with the reason in err
	err      error
	nextLook time.Time
	// pending is the latest scan that differs from the current generation, and since is when it was first seen.
	pending *frozen.Tree
	since   time.Time
}

func newEnvironments(service *fleet.Service, path []string, settle time.Duration, log *slog.Logger) *environments {
	return &environments{service: service, path: path, settle: settle, log: log, byName: map[string]*environment{}}
}

// folder returns the first folder of the path that has the environment, or "".
func (e *environments) folder(name string) string {
	for _, parent := range e.path {
		if folder := paths.Absolute(filepath.Join(parent, name)); paths.WantFolder("", folder) == nil {
			return folder
		}
	}
	return ""
}

// acquire returns an environment's current generation, which the caller must release.
func (e *environments) acquire(ctx context.Context, name string) (*generation, error) {
	e.mu.Lock()
	found := e.byName[name]
	if found == nil && e.folder(name) != "" {
		found = &environment{environments: e, name: name}
		e.byName[name] = found
	}
	if found != nil {
		found.used.Store(time.Now().Unix())
	}
	e.mu.Unlock()
	if found == nil {
		return nil, errNoEnvironment
	}
	for until := time.Now().Add(firstWait); time.Now().Before(until) && ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if current, err := found.acquire(); current != nil || err != nil {
			return current, err
		}
	}
	return nil, busy("the environment %s is being deployed", name)
}

// acquire returns neither a generation nor an error while the first one has yet to settle.
func (e *environment) acquire() (*generation, error) {
	e.turn.Lock()
	defer e.turn.Unlock()
	if e.flushed.Load() || time.Now().After(e.nextLook) {
		e.look()
	}
	if e.current != nil {
		e.current.users.Add(1)
	}
	return e.current, e.err
}

// look takes a new generation, if the folders have changed and then settled.
func (e *environment) look() {
	atOnce, started, folder := e.flushed.Swap(false), time.Now(), e.folder(e.name)
	places := []string{folder}
	if e.current != nil && e.current.side.Options.Code == folder {
		places = e.current.places
	}
	found := frozen.Scan(places)
	e.nextLook = time.Now().Add(max(lookEvery, lookShare*time.Since(started)))
	if e.current != nil && found.Same(e.current.tree) && !atOnce {
		e.pending = nil
		return
	}
	for range 3 {
		if !atOnce && !e.settled(found, folder) {
			return
		} else if folder == "" {
			e.replace(nil, errNoEnvironment)
			return
		}
		next, again, err := e.take(folder, found)
		if next != nil || err != nil {
			e.replace(next, err)
			return
		}
		found = again
	}
}

// settled reports whether nothing has been written for long enough.
func (e *environment) settled(found *frozen.Tree, folder string) bool {
	if e.pending == nil || !found.Same(e.pending) {
		e.pending, e.since = found, time.Now()
		// The files' own times spare a wait, unless their clock is ahead of ours.
		if folder != "" && found.Changed.Before(e.since) {
			e.since = found.Changed
		}
	}
	if folder != "" && found.Changed.UnixNano() < e.vouched.Load() {
		return true
	}
	quiet := e.settle
	// r10k may wait for a download between two modules, and writes this file last of all.
	if record, _, err := found.Find(filepath.Join(folder, ".r10k-deploy.json"), true); err == nil && record.ModTime().Before(found.Modified) {
		quiet *= 20
	}
	return time.Since(e.since) >= quiet
}

func (e *environment) replace(next *generation, err error) {
	if e.current != nil {
		e.current.release()
	}
	switch {
	case next != nil:
		e.pending = nil
		e.log.Info("new code", "environment", e.name, "version", next.side.Options.Version)
	case errors.Is(err, errNoEnvironment):
	case e.err == nil || e.err.Error() != err.Error():
		e.log.Error("cannot take the new code", "environment", e.name, "reason", err.Error())
	}
	e.current, e.err = next, err
}

// flush has one environment, or with "" all, taken as it is at the next request.
func (e *environments) flush(name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if name == "" {
		e.vouched.Store(time.Now().UnixNano())
	} else if e.byName[name] == nil && e.folder(name) != "" {
		e.byName[name] = &environment{environments: e, name: name}
	}
	for _, known := range e.byName {
		if name == "" || name == known.name {
			known.flushed.Store(true)
		}
	}
}

func (e *environments) dropIdle() {
	e.mu.Lock()
	idle := slices.DeleteFunc(slices.Collect(maps.Values(e.byName)), func(known *environment) bool {
		return time.Since(time.Unix(known.used.Load(), 0)) < idleAfter
	})
	for _, known := range idle {
		delete(e.byName, known.name)
	}
	e.mu.Unlock()
	for _, known := range idle {
		known.turn.Lock()
		known.replace(nil, errNoEnvironment)
		known.turn.Unlock()
	}
}
