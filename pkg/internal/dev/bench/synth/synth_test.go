package synth

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"troupe/pkg/internal/dev/testkit"
)

func TestASmallFleetIsPartOfALargeOne(t *testing.T) {
	fleet, err := NewFleet(filepath.Join(testkit.Root(t), "bench", "fleet", "base-facts"))
	if err != nil {
		t.Fatal(err)
	}
	small, large := t.TempDir(), t.TempDir()
	if err := errors.Join(fleet.WriteFacts(small, 0, 12), fleet.WriteFacts(large, 0, 36)); err != nil {
		t.Fatal(err)
	}
	if files, _ := os.ReadDir(large); len(files) != 36 {
		t.Errorf("%d files", len(files))
	}
	const name = "compute001.ams1.example.com"
	a, _ := os.ReadFile(filepath.Join(small, name+".json"))
	b, _ := os.ReadFile(filepath.Join(large, name+".json"))
	if !bytes.Equal(a, b) || !bytes.Contains(a, []byte(`"fqdn":"`+name)) || bytes.Contains(a, []byte("node.example.com")) {
		t.Errorf("got %.200s\nand %.200s", a, b)
	}
}
