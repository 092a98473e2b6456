package worker

import (
	"testing"
	"testing/fstest"
	"time"
)

func TestContainerLimits(t *testing.T) {
	for name, c := range map[string]struct {
		files []string
		slots int
		cache int64
	}{
		"no control groups": {nil, 8, 512 << 20},
		"no limit":          {[]string{"proc/self/cgroup", "0::/\n", "sys/fs/cgroup/memory.max", "max\n"}, 8, 512 << 20},
		"a pod":             {[]string{"proc/self/cgroup", "0::/\n", "sys/fs/cgroup/memory.max", "536870912\n"}, 4, 128 << 20},
		"a tight parent": {[]string{
			"proc/self/cgroup", "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max", "536870912\n", "sys/fs/cgroup/a/memory.max", "67108864\n",
		}, 1, 16 << 20},
		"first version": {[]string{
			"proc/self/cgroup", "5:cpu:/x\n4:memory:/docker/x\n", "sys/fs/cgroup/memory/memory.limit_in_bytes", "268435456\n",
		}, 2, 64 << 20},
		"first version, no limit": {[]string{
			"proc/self/cgroup", "4:memory:/\n", "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n",
		}, 8, 512 << 20},
	} {
		root := fstest.MapFS{}
		for i := 0; i < len(c.files); i += 2 {
			root[c.files[i]] = &fstest.MapFile{Data: []byte(c.files[i+1])}
		}
		if memory := memoryLimit(root); slotsFor(8, memory) != c.slots || cacheFor(memory) != c.cache {
			t.Errorf("%s: %d slots and %d bytes of cache", name, slotsFor(8, memory), cacheFor(memory))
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
