package job

import (
	"context"
	cryptorand "crypto/rand"
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/snapshot"
)

type seed [32]byte

func newSeed() (s seed) {
	cryptorand.Read(s[:])
	return s
}

// steadyHost serves one compile. Its clock stands still, and its random numbers follow from a seed.
type steadyHost struct {
	host.Host
	now    time.Time
	random *rand.ChaCha8
	asked  bool // a command or DNS, whose answers may vary as well
	lacked bool // a file or a command, which the server may have
}

func newSteadyHost(outside host.Host, now time.Time, s seed) *steadyHost {
	return &steadyHost{Host: outside, now: now, random: rand.NewChaCha8(s)}
}

func (h *steadyHost) Now() time.Time       { return h.now }
func (h *steadyHost) Random(buffer []byte) { _, _ = h.random.Read(buffer) }

func (h *steadyHost) Run(ctx context.Context, command host.Command) (host.Output, error) {
	output, err := h.Host.Run(ctx, command)
	h.asked, h.lacked = true, h.lacked || err != nil || output.Status != 0
	return output, err
}

func (h *steadyHost) Stat(path string) (fs.FileInfo, error) {
	info, err := h.Host.Stat(path)
	h.lacked = h.lacked || err != nil
	return info, err
}

func (h *steadyHost) ReadFile(path string) ([]byte, error) {
	content, err := h.Host.ReadFile(path)
	h.lacked = h.lacked || err != nil
	return content, err
}

func (h *steadyHost) ReadDir(path string) ([]fs.DirEntry, error) {
	entries, err := h.Host.ReadDir(path)
	h.lacked = h.lacked || err != nil
	return entries, err
}

func (h *steadyHost) Resolve(ctx context.Context, record host.Record, name string) ([]string, error) {
	h.asked = true
	return h.Host.Resolve(ctx, record, name)
}

// maxDeltas is how many diffs a worker serves at once without comparing their files again.
const maxDeltas = 8

// deltas keeps what is known of the latest pairs of sides, the newest last.
type deltas struct {
	mu   sync.Mutex
	kept []keptDelta
}

type keptDelta struct {
	from, to *snapshot.Snapshot
	options  string
	// run tells runs apart. Snapshots do not, since they hold nothing of the served files that stay with the dispatcher.
	run   int64
	delta *diff.Delta
}

// get also reports whether this is the worker's first job with these sides.
func (d *deltas) get(open *environments, code []*snapshot.Snapshot, options []engine.Options, spec *DiffSpec) (_ *diff.Delta, isNew bool) {
	wanted := keptDelta{from: code[0], to: code[1], options: string(Encode(options)), run: spec.Now.UnixNano()}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, kept := range d.kept {
		if kept.from == wanted.from && kept.to == wanted.to && kept.options == wanted.options && kept.run == wanted.run {
			return kept.delta, false
		}
	}
	sides := []diff.Code{{Snapshot: code[0]}, {Snapshot: code[1]}}
	for i := range sides {
		// A side that cannot be opened fails its compiles.
		if environment, err := open.get(code[i], &options[i]); err == nil {
			sides[i].ModulePath = environment.Settings().ModulePath
		}
	}
	wanted.delta = diff.NewDelta(sides[0], sides[1], spec.Keys)
	wanted.delta.WatchNear(spec.NewKeys)
	d.kept = append(slices.Delete(d.kept, 0, max(0, len(d.kept)+1-maxDeltas)), wanted)
	return wanted.delta, true
}
