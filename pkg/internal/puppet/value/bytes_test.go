package value

import (
	"runtime"
	"strings"
	"testing"
)

func TestOnlyTheTaggedStringIsBytes(t *testing.T) {
	for size := 1; size < 300; size += 7 {
		text := strings.Repeat("x", size)
		var held Value = Bytes(text)
		runtime.GC()
		if !held.(String).IsBytes() || !Same(held, String(text)) {
			t.Errorf("a string of %d bytes lost its tag or its text", size)
		}
		for start := range size {
			if String(text[start:]).IsBytes() {
				t.Fatalf("an untagged string counts as bytes")
			}
		}
	}
}
