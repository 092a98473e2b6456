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

// upload makes snapshots available to the workers, and returns their names.
func (p *Pool) upload(ctx context.Context, code []*snapshot.Snapshot) ([]string, error) {
	if p.embedded() {
		return nil, nil
	}
	p.uploading.Lock()
	defer p.uploading.Unlock()
	ids := make([]string, len(code))
	for i, each := range code {
		if p.uploaded[each] == "" {
			id, err := p.uploadOne(ctx, each)
			if err != nil {
				return nil, fmt.Errorf("cannot send the code to the pool: %w", err)
			}
			p.uploaded[each] = id
		}
		ids[i] = p.uploaded[each]
	}
	return ids, nil
}

func (p *Pool) uploadOne(ctx context.Context, code *snapshot.Snapshot) (id string, err error) {
	var stored map[string]bool
	if err := p.retry(ctx, func(ctx context.Context) (err error) {
		stored, err = p.bucket.Keys(ctx)
		return err
	}); err != nil {
		return "", err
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
		return "", err
	}
	// A pack may expire, be lost with a server's storage or be damaged, at any time.
	stop, err := p.bucket.OfferRepairs(packed.ID, func(key string) []byte { return p.repair(packed, key) })
	if err != nil {
		return "", err
	}
	p.onClose = append(p.onClose, stop)
	return packed.ID, nil
}

func (p *Pool) repair(packed *packs.Packed, key string) []byte {
	content, err := packed.Content(key)
	if err != nil {
		p.config.Notify("cannot replace a pack that the pool has lost: " + err.Error())
		return nil
	}
	sealed := packs.Seal(content)
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// This is for the other workers. The one that asked has its answer either way.
	_ = p.bucket.Put(ctx, key, sealed)
	return sealed
}
