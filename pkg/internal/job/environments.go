package job

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
	"troupe/proto"
)

const maxEnvironments = 64

// environments keeps the environments that were used last. They grow as they are
// used, so their size is checked at each use, and the least recent are dropped whole.
type environments struct {
	files *source.Cache
	limit int64

	mu           sync.Mutex
	open         *simplelru.LRU[environmentKey, *engine.Environment]
	hits, misses uint64
}

type environmentKey struct {
	code    *snapshot.Snapshot
	options string
}

func newEnvironments(files *source.Cache, limit int64) *environments {
	open, _ := simplelru.NewLRU[environmentKey, *engine.Environment](maxEnvironments, nil) // the size is positive
	return &environments{files: files, limit: limit, open: open}
}

func (e *environments) get(code *snapshot.Snapshot, options *engine.Options) (*engine.Environment, error) {
	key := environmentKey{code, string(Encode(options))}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.open.Get(key) // so that it is dropped last
	for size := e.size(); size > e.limit && e.open.Len() > 0; {
		_, dropped, _ := e.open.RemoveOldest()
		size -= dropped.Size()
	}
	if environment, found := e.open.Peek(key); found {
		e.hits++
		return environment, nil
	}
	e.misses++
	environment, err := engine.Open(code, *options, engine.Extensions{}, e.files)
	if err == nil {
		e.open.Add(key, environment)
	}
	return environment, err
}

// Forget frees what has been worked out from a snapshot that no job will name again.
func (e *Executor) Forget(code *snapshot.Snapshot) {
	known := e.environments
	known.mu.Lock()
	defer known.mu.Unlock()
	for _, key := range known.open.Keys() {
		if key.code == code {
			known.open.Remove(key)
		}
	}
}

func (e *environments) size() (bytes int64) {
	for _, environment := range e.open.Values() {
		bytes += environment.Size()
	}
	return bytes
}

func (e *environments) stats() proto.CacheStats {
	e.mu.Lock()
	defer e.mu.Unlock()
	return proto.CacheStats{Name: "environments", Bytes: e.size(), Hits: e.hits, Misses: e.misses}
}
