package worker

import (
	"testing"
	"time"
)

func TestDefaultsFitTheContainer(t *testing.T) {
	for _, c := range []struct {
		memory int64
		slots  int
		cache  int64
	}{{0, 8, 512 << 20}, {512 << 20, 4, 128 << 20}, {64 << 20, 1, 16 << 20}, {256 << 20, 2, 64 << 20}, {64 << 30, 8, 512 << 20}} {
		if slots, cache := slotsFor(8, c.memory), cacheFor(c.memory); slots != c.slots || cache != c.cache {
			t.Errorf("%d bytes give %d slots and %d bytes of cache", c.memory, slots, cache)
		}
	}
}

func TestRateCoversTheLastSeconds(t *testing.T) {
	var m meter
	for now := time.Duration(0); now < 30*time.Second; now += 50 * time.Millisecond {
		m.add(now)
	}
	if busy, idle := m.rate(30*time.Second), m.rate(time.Minute); busy != 20 || idle != 0 || m.total() != 600 {
		t.Errorf("the rates are %v and %v, of %d", busy, idle, m.total())
	}
}
