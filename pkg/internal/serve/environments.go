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
	lookShare = 150
	// deployShare takes the place of lookShare while code has yet to settle.
	deployShare = 10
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
	vouched time.Time
}

type environment struct {
	*environments
	name string
	used atomic.Int64 // in Unix seconds

	// turn is held while the disk is looked at, so that no request gets code older than what another has seen.
	turn     sync.Mutex
	current  *generation // or nil, with the reason in err
	err      error
	places   []string // the folder, and those others that its code last named
	nextLook time.Time
	lookTook time.Duration
	watch    watch
	inDoubt  bool // see doubtful
	dropped  bool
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

// use returns an environment, or nil if there is none of that name.
func (e *environments) use(name string) *environment {
	e.mu.Lock()
	defer e.mu.Unlock()
	found := e.byName[name]
	if found == nil {
		if e.folder(name) == "" {
			return nil
		}
		found = &environment{environments: e, name: name, watch: watch{settle: e.settle, vouched: e.vouched}}
		e.byName[name] = found
	}
	found.used.Store(time.Now().Unix())
	return found
}

// acquire returns an environment's current generation, which the caller must release.
func (e *environments) acquire(ctx context.Context, name string) (*generation, error) {
	found := e.use(name)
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

// acquire returns neither a generation nor an error while the request has to wait for one.
func (e *environment) acquire() (*generation, error) {
	e.turn.Lock()
	defer e.turn.Unlock()
	if time.Now().After(e.nextLook) {
		e.look(time.Time{})
	}
	if e.inDoubt {
		return nil, nil
	} else if e.current != nil {
		e.current.users.Add(1)
	}
	return e.current, e.err
}

// look takes a new generation, if the folders have changed and then settled. If a deploy
// is said to have ended at some moment, it takes them at once, unless the next has begun.
func (e *environment) look(deployed time.Time) {
	started, folder := time.Now(), e.folder(e.name)
	if len(e.places) == 0 || e.places[0] != folder {
		e.places = []string{folder}
	}
	var served, found *frozen.Tree
	if e.current != nil {
		served = e.current.tree
	}
	told := !deployed.IsZero()
	if told || served == nil || e.watch.pending != nil || served.Places[0] != folder || !served.Unchanged() {
		found = frozen.Scan(e.places)
	}
	// The quicker of two counts, so that one stall does not put the next look off for long.
	took := time.Since(started)
	e.nextLook, e.lookTook, e.inDoubt = time.Now().Add(max(lookEvery, lookShare*min(took, e.lookTook))), took, false
	if found == nil || served != nil && !told && found.Same(served) {
		e.watch.pending = nil
		return
	}
	for range 3 {
		if !told || !unwrittenSince(found, deployed) {
			if calm := e.watch.judge(found, served, folder, time.Now()); calm != settled {
				e.inDoubt, e.nextLook = calm == doubtful, time.Now().Add(max(lookEvery, deployShare*took))
				return
			}
		}
		if folder == "" {
			e.replace(nil, errNoEnvironment)
			return
		}
		next, again, err := e.take(folder, found)
		if next != nil || err != nil {
			e.replace(next, err)
			return
		}
		// The first scan may only have lacked the modules. Otherwise something is writing.
		told = told && !slices.Equal(again.Places, e.places)
		found, e.places = again, again.Places
	}
}

func (e *environment) replace(next *generation, err error) {
	if e.current != nil {
		e.current.release()
	}
	switch {
	case next != nil:
		e.watch.pending, e.nextLook = nil, time.Now().Add(lookEvery) // a look is cheaper from now on
		e.log.Info("new code", "environment", e.name, "version", next.side.Options.Version)
	case errors.Is(err, errNoEnvironment):
	case e.err == nil || e.err.Error() != err.Error():
		e.log.Error("cannot take the new code", "environment", e.name, "reason", err.Error())
	}
	e.current, e.err = next, err
}

// flush takes one environment as it is now, or with "" all that are in use. It cannot be left
// to the next request, which may come in the middle of the next deploy.
func (e *environments) flush(name string) {
	deployed := time.Now()
	var flushed []*environment
	if name == "" {
		e.mu.Lock()
		e.vouched, flushed = deployed, slices.Collect(maps.Values(e.byName))
		e.mu.Unlock()
		// What the caller writes next then has a later time, even by the coarse clock of files.
		defer func() { time.Sleep(time.Until(deployed.Add(clockTick))) }()
	} else if named := e.use(name); named != nil {
		flushed = append(flushed, named)
	}
	var looks sync.WaitGroup
	for _, known := range flushed {
		looks.Go(func() {
			known.turn.Lock()
			defer known.turn.Unlock()
			if !known.dropped {
				known.look(deployed)
			}
		})
	}
	looks.Wait()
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
		known.dropped = true
		known.replace(nil, errNoEnvironment)
		known.turn.Unlock()
	}
}
