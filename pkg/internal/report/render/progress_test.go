package render

import (
	"testing"
	"time"
)

func TestRender(t *testing.T) {
	for _, test := range []struct {
		columns, total int
		want           string
	}{
		{0, 100, "compiling: 25/100 nodes, 1 failed, 12.5/s, 7s left\n"},
		{0, -1, "compiling: 25 nodes, 1 failed, 12.5/s\n"},
		{80, 100, eraseLine + "compiling [======                  ] 25/100 nodes, 1 failed, 12.5/s, 7s left"},
		{20, 100, eraseLine + "compiling 25/100 no"},
	} {
		m := &Meter{columns: test.columns, verb: "compiling", total: test.total, done: 25, failed: 1}
		if got := m.render(2 * time.Second); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
