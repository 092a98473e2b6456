package serve

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"troupe/pkg/internal/serve/frozen"
)

// No program can give a file an old time of change, so the clock goes ahead instead.
func TestAnEmptiedFileIsNotBelievedToBeOld(t *testing.T) {
	folder := t.TempDir()
	scanWith := func(name, content string) *frozen.Tree {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return frozen.Scan([]string{folder})
	}
	scanWith(".gitkeep", "")
	served, rewritten, emptied := scanWith("site.pp", "include a"), scanWith("site.pp", "include a, b"), scanWith("site.pp", "")
	later := emptied.Changed.Add(time.Minute)
	for name, c := range map[string]struct {
		watch         watch
		found, served *frozen.Tree
		first, then   calm
	}{
		"rewritten long ago":         {watch{settle: 10 * time.Second}, rewritten, served, settled, settled},
		"emptied, with an old time":  {watch{settle: 10 * time.Second}, emptied, served, doubtful, settled},
		"emptied before any request": {watch{settle: 10 * time.Second}, emptied, nil, doubtful, settled},
		"emptied, as before a flush": {watch{settle: time.Hour, vouched: later}, emptied, nil, doubtful, settled},
		"rewritten after a flush":    {watch{settle: time.Hour, vouched: rewritten.Changed}, rewritten, served, restless, restless},
	} {
		first, then := c.watch.judge(c.found, c.served, folder, later), c.watch.judge(c.found, c.served, folder, later.Add(truncateTime))
		if first != c.first || then != c.then {
			t.Errorf("%s: got %d and then %d, want %d and %d", name, first, then, c.first, c.then)
		}
	}
}
