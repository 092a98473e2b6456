package serve

import (
	"path/filepath"
	"time"

	"troupe/pkg/internal/serve/frozen"
)

// truncateTime is ample for a file system to finish emptying a file.
const truncateTime = 3 * time.Second

// A calm is what is known of whether a deploy has ended.
type calm uint8

const (
	// restless code is still being written, so the earlier generation serves.
	restless calm = iota
	// doubtful code has settled by its own times, which may be wrong. Requests wait until we know.
	doubtful
	settled
)

// A watch follows an environment's folder from its first change until it has settled.
type watch struct {
	settle time.Duration
	// vouched is when all deploys were last said to have ended.
	vouched time.Time
	// pending is the latest scan, and seen is when it was first found so.
	pending *frozen.Tree
	seen    time.Time
}

// judge takes a scan that differs from the served one, which may be nil. The folder is "" if it is gone.
func (w *watch) judge(found, served *frozen.Tree, folder string, now time.Time) calm {
	if w.pending == nil || !found.Same(w.pending) {
		w.pending, w.seen = found, now
	}
	quiet, watched := w.settle, now.Sub(w.seen)
	// r10k may wait for a download between two modules, and writes this file last of all.
	if record, _, err := found.Find(filepath.Join(folder, ".r10k-deploy.json"), true); err == nil && record.ModTime().Before(found.Modified) {
		quiet *= 20
	}
	switch {
	case watched >= quiet:
		return settled
	// The files' own times spare a wait.
	case folder == "" || now.Sub(found.Changed) < quiet && !found.Changed.Before(w.vouched):
		return restless
	// But a file that is opened for writing is empty at first, and keeps its old time until its blocks are freed.
	case found.HasEmptied(served) && watched < min(w.settle, truncateTime):
		return doubtful
	}
	return settled
}

// unwrittenSince reports whether a scan has no write that came after a moment. Times that lie ahead are of another clock, and say nothing.
func unwrittenSince(found *frozen.Tree, moment time.Time) bool {
	return !found.Changed.After(moment) || found.Changed.After(time.Now())
}
