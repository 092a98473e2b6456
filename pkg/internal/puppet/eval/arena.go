package eval

// arena hands out zeroed slices from chunks that the next compile takes over.
//
// Nothing that outlives a compile may point into one: no Puppet value, which a memo or a reused result
// could keep, and no part of a Result. Go would not notice, and the next node's data would show there.
// All of a chunk that is not handed out is zero, which reset restores. A slice's capacity ends where
// the next one begins, so the built-in append can never write over a neighbour; only grow widens one.
type arena[T any] struct {
	chunks [][]T
	used   int // how many chunks
	taken  []T // of the last used chunk
}

const (
	chunkLength = 512
	// mostChunks are kept. Further ones are ordinary garbage, so that a long loop does not pile them up.
	mostChunks = 256
)

func (a *arena[T]) make(length int) []T {
	if length > chunkLength/2 {
		return make([]T, length)
	}
	if length > cap(a.taken)-len(a.taken) {
		a.nextChunk()
	}
	start := len(a.taken)
	a.taken = a.taken[:start+length]
	return a.taken[start : start+length : start+length]
}

func (a *arena[T]) nextChunk() {
	if a.used < len(a.chunks) {
		a.taken = a.chunks[a.used][:0]
	} else {
		a.taken = make([]T, 0, chunkLength)
		if a.used < mostChunks {
			a.chunks = append(a.chunks, a.taken[:chunkLength])
		}
	}
	a.used++
}

func (a *arena[T]) new() *T { return &a.make(1)[0] }

// grow returns list with room for extra more elements. The newest list, which is the one that
// usually grows, does so in place.
func (a *arena[T]) grow(list []T, extra int) []T {
	size, end := len(list)+extra, len(a.taken)
	if size <= cap(list) {
		return list
	}
	if start := end - cap(list); cap(list) > 0 && start >= 0 && start+size <= cap(a.taken) && &list[:1][0] == &a.taken[start] {
		a.taken = a.taken[:start+size]
		return a.taken[start : start+len(list) : start+size]
	}
	return append(a.make(max(size, len(list)+len(list)/2))[:0], list...)
}

func (a *arena[T]) append(list []T, element T) []T { return append(a.grow(list, 1), element) }

func (a *arena[T]) clone(list []T) []T { return append(a.make(len(list))[:0], list...) }

func (a *arena[T]) reset() {
	for _, chunk := range a.chunks[:min(max(a.used-1, 0), mostChunks)] {
		clear(chunk)
	}
	clear(a.taken)
	a.used, a.taken = 0, nil
}
