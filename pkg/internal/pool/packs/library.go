package packs

import (
	"context"
	"fmt"
	"sync/atomic"

	"troupe/pkg/snapshot"
	"troupe/proto"
)

// A Source supplies sealed packs.
type Source interface {
	// Get returns a pack from the store.
	Get(ctx context.Context, key string) ([]byte, error)
	// Repair returns a pack of a snapshot from a dispatcher, when the store's is lost or damaged.
	Repair(ctx context.Context, snapshot, key string) ([]byte, error)
}

// A Library is a worker's view of the code in a pool. It fetches a pack when a file in it is
// first read. It is safe for concurrent use.
type Library struct {
	source    Source
	packs     *cache[[]byte]
	revisions *cache[*Revision]
}

// NewLibrary returns a library that keeps about cacheBytes in memory.
func NewLibrary(source Source, cacheBytes int64) *Library {
	return &Library{source, newCache[[]byte]("packs", cacheBytes/2), newCache[*Revision]("snapshots", cacheBytes/2)}
}

// Caches describes the library's caches.
func (l *Library) Caches() []proto.CacheStats {
	return []proto.CacheStats{l.packs.describe(), l.revisions.describe()}
}

// A Revision is a snapshot whose files come from packs.
type Revision struct {
	Snapshot *snapshot.Snapshot

	id      string
	library *Library
	nodes   map[string]*node
	fault   atomic.Pointer[error]
}

// Fault returns the first failure to fetch a file. Code that met it may have taken the file for
// absent and remembered so, so after a fault nothing that came of this revision can be trusted.
// The library makes a new one.
func (r *Revision) Fault() error {
	if fault := r.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

func (r *Revision) fail(err error) error {
	r.fault.CompareAndSwap(nil, &err)
	r.library.revisions.removeIf(r.id, func(cached *Revision) bool { return cached == r })
	return err
}

// Open returns the revision whose manifest has the given key.
func (l *Library) Open(id string) (*Revision, error) {
	return l.revisions.get(id, func() (*Revision, int64, error) {
		r := &Revision{id: id, library: l, nodes: map[string]*node{}}
		bytes, err := r.load()
		return r, bytes, err
	})
}

func (r *Revision) load() (bytes int64, err error) {
	var manifest proto.Manifest
	if err := r.message(r.id, &manifest); err != nil {
		return 0, err
	}
	hasSecrets := false
	for _, key := range manifest.Indexes {
		var index proto.Index
		if err := r.message(key, &index); err != nil {
			return 0, err
		}
		for _, entry := range index.Entries {
			r.insert(entry, index.Packs)
			hasSecrets = hasSecrets || entry.Secret
			bytes += int64(nodeOverhead + len(entry.Path))
		}
	}
	mounts := make([]snapshot.Mount, len(manifest.Mounts))
	for i, root := range manifest.Mounts {
		mounts[i] = snapshot.Mount{Path: root, FS: &tree{r, root}}
	}
	if r.Snapshot, err = snapshot.New(mounts...); err == nil && hasSecrets {
		r.Snapshot = r.Snapshot.WithPrivacy(snapshot.Privacy{Secret: func(name, _ string) bool { return r.nodes[name] != nil && r.nodes[name].Secret }})
	}
	return bytes, err
}

func (r *Revision) message(key string, message any) error {
	frame, err := r.pack(key)
	if err != nil {
		return err
	}
	return proto.Unmarshal(frame, message)
}

func (r *Revision) pack(key string) ([]byte, error) {
	if !isKey(key) || !isKey(r.id) {
		return nil, proto.ErrDamaged
	}
	return r.library.packs.get(key, func() ([]byte, int64, error) {
		// Jobs share the fetch, so no one job's context may end it. The source has its own limit.
		ctx, source := context.Background(), r.library.source
		var content []byte
		sealed, err := source.Get(ctx, key)
		if err == nil {
			content, err = unseal(key, sealed)
		}
		if err != nil {
			if sealed, repairErr := source.Repair(ctx, r.id, key); repairErr == nil {
				content, err = unseal(key, sealed)
			}
		}
		if err != nil {
			return nil, 0, fmt.Errorf("cannot fetch the pack %.12s: %w", key, err)
		}
		return content, int64(cap(content)), nil
	})
}
