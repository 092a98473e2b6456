package output

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// Late in a run, whole aligned blocks take another way to the disk than the rest of a file.
func TestALargeRunsFilesAreWhole(t *testing.T) {
	path := t.TempDir()
	folder, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	folder.written.Store(cachedBytes)
	buffer := make([]byte, 1<<20) // so large that it starts a page
	_, _ = rand.NewChaCha8([32]byte{}).Read(buffer)
	for _, offset := range []int{0, 1, 512, 4096} {
		for _, size := range []int{0, 1, 4095, 4096, 4097, 3 * 4096, 300_001} {
			want := buffer[offset:][:size]
			if err := folder.Write("node", []File{{Extension: "msgpack", Data: want}}); err != nil {
				t.Fatal(err)
			}
			if got, err := os.ReadFile(filepath.Join(path, "node.msgpack")); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%d bytes from %d came back as %d other ones: %v", size, offset, len(got), err)
			}
		}
	}
}
