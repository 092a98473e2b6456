package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"troupe/pkg/internal/pool/packs"
	"troupe/pkg/snapshot"
)

const concurrentUploads = 8

// An upload is a snapshot that the pool has. Until stop is called, packs that it loses are replaced.
type upload struct {
	id   string
	stop func()
}

// Forget frees a snapshot that no job will name again.
func (p *Pool) Forget(code *snapshot.Snapshot) {
	p.uploading.Lock()
	defer p.uploading.Unlock()
	if sent, found := p.uploaded[code]; found {
		sent.stop()
		delete(p.uploaded, code)
	}
}

// upload makes snapshots available to the workers, and returns their names.
func (p *Pool) upload(ctx context.Context, code []*snapshot.Snapshot) ([]string, error) {
	if p.embedded() {
		return nil, nil
	}
	p.uploading.Lock()
	defer p.uploading.Unlock()
	ids := make([]string, len(code))
	for i, each := range code {
		if p.uploaded[each].id == "" {
			sent, err := p.uploadOne(ctx, each)
			if err != nil {
				return nil, fmt.Errorf("cannot send the code to the pool: %w", err)
			}
			p.uploaded[each] = sent
		}
		ids[i] = p.uploaded[each].id
	}
	return ids, nil
}

func (p *Pool) uploadOne(ctx context.Context, code *snapshot.Snapshot) (_ upload, err error) {
	var stored map[string]bool
	if err := p.retry(ctx, func(ctx context.Context) (err error) {
		stored, err = p.bucket.Keys(ctx)
		return err
	}); err != nil {
		return upload{}, err
	}
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(concurrentUploads)
	packed, err := packs.Build(code, p.conn.MaxData(), p.config.Secret, func(key string, content []byte) error {
		if !stored[key] {
			uploads.Go(func() error {
				sealed := packs.Seal(content)
				return p.retry(ctx, func(ctx context.Context) error { return p.bucket.Put(ctx, key, sealed) })
			})
		}
		return context.Cause(ctx)
	})
	if err := cmp.Or(uploads.Wait(), err); err != nil {
		return upload{}, err
	}
	// A pack may expire, be lost with a server's storage or be damaged, at any time.
	stop, err := p.bucket.OfferRepairs(packed.ID, func(key string) []byte { return p.repair(packed, key) })
	return upload{packed.ID, stop}, err
}

func (p *Pool) repair(packed *packs.Packed, key string) []byte {
	content, err := packed.Content(key)
	if err != nil {
		p.config.Notify("cannot replace a pack that the pool has lost: " + err.Error())
		return nil
	}
	sealed := packs.Seal(content)
	if packed.OnRequest(key) {
		return sealed
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// This is for the other workers. The one that asked has its answer either way.
	_ = p.bucket.Put(ctx, key, sealed)
	return sealed
}
