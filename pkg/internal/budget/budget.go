// Package budget bounds what one compile may use. Go can neither interrupt a
// goroutine nor recover from a stack overflow, so the evaluators count.
// Every check unwinds with a diag.Limit error when its limit is passed.
package budget

import (
	"context"
	"errors"
	"runtime"

	"troupe/pkg/internal/diag"
)

// The limits, all far above real use.
const (
	MaxDepth      = 4000      // nested calls, classes and templates
	MaxNesting    = 1000      // nested expressions in a file, or collections in a value
	MaxFile       = 64 << 20  // bytes in a file that a compile reads
	MaxString     = 128 << 20 // bytes in a string
	MaxCollection = 10 << 20  // elements in an array or hash
	MaxParts      = 2 << 20   // tokens, operands or values in a text that is parsed
	MaxMemory     = 768 << 20 // bytes that the work on one node holds at a time; see Guard
	MaxResources  = 500_000   // resources in a catalog
	MaxCatalog    = 256 << 20 // bytes in an encoded catalog
)

const (
	ticksPerCheck = 1024
	// From this size on, an allocation takes longer than a check of the deadline.
	largeAllocation = 4 << 10
	elementSize     = 16
)

// Budget is one compile's account. It is not safe for concurrent use.
type Budget struct {
	ctx    context.Context
	depth  int
	probed int // the depth at the last probeStack
	ticks  uint
	watch  *watch
}

// New returns a budget that also ends when ctx does.
func New(ctx context.Context) *Budget { return &Budget{ctx: ctx, watch: watchOf(ctx)} }

// Context returns the context that bounds the compile.
func (b *Budget) Context() context.Context { return b.ctx }

// Enter counts one more level of calls. Pair it with Leave.
func (b *Budget) Enter() {
	b.depth++
	if b.depth > MaxDepth {
		exceed("calls nest more than %d deep; is there endless recursion?", MaxDepth)
	}
	if b.depth%callsPerProbe == 0 && b.depth != b.probed {
		b.probeStack()
	}
	b.Tick()
}

// Each call may stand in an expression or a walk that is MaxNesting deep, and the product of the
// two limits would overflow the stack. So its frames are counted now and then, which takes a walk.
const callsPerProbe, maxFrames = 64, 400_000

func (b *Budget) probeStack() {
	var beyond [1]uintptr
	b.probed = b.depth
	if runtime.Callers(maxFrames, beyond[:]) > 0 {
		exceed("calls nest too deep, at %d, for the expressions and values in them; is there endless recursion?", b.depth)
	}
}

// Leave undoes Enter.
func (b *Budget) Leave() { b.depth-- }

// Depth returns the current level, for Unwind.
func (b *Budget) Depth() int { return b.depth }

// Unwind restores the level after a recovered panic skipped some calls of Leave.
func (b *Budget) Unwind(depth int) { b.depth = depth }

// Tick counts one round of a loop, and now and then checks the deadline and the memory.
func (b *Budget) Tick() {
	b.ticks++
	if b.ticks%ticksPerCheck == 0 || b.watch.due.Load() {
		b.CheckDeadline()
	}
}

// CheckDeadline unwinds if the compile's time is up, it was cancelled, or it holds too much memory.
func (b *Budget) CheckDeadline() {
	if b.watch.due.Load() {
		b.watch.look()
	}
	switch err := b.ctx.Err(); {
	case errors.Is(err, context.DeadlineExceeded):
		b.watch.timedOut()
		panic(diag.Errorf(diag.Limit, "the compile ran out of time").Coded(diag.OutOfTime, ""))
	case err != nil:
		panic(diag.Errorf(diag.Limit, "the compile was cancelled"))
	}
}

// String accounts for a new string of size bytes. Call it before allocating.
func (b *Budget) String(size int) { b.GrowString(size, size) }

// GrowString accounts for added bytes that bring a string to size.
func (b *Budget) GrowString(size, added int) {
	if size >= largeAllocation || size < 0 {
		b.largeString(size, added)
	}
}

// Collection accounts for a new array or hash of count elements. Call it before allocating.
func (b *Budget) Collection(count int) { b.GrowCollection(count, count) }

// GrowCollection accounts for added elements that bring a collection to count.
func (b *Budget) GrowCollection(count, added int) {
	if count >= largeAllocation/elementSize || count < 0 {
		b.largeCollection(count, added)
	}
}

func (b *Budget) largeString(size, added int) {
	if size > MaxString || size < 0 {
		exceed("a string grew beyond %d MiB", MaxString>>20)
	}
	b.allocate(added)
}

func (b *Budget) largeCollection(count, added int) {
	if count > MaxCollection || count < 0 {
		exceed("a collection grew beyond %d elements", MaxCollection)
	}
	b.allocate(added * elementSize)
}

func (b *Budget) allocate(size int) {
	if size >= largeAllocation || b.watch.due.Load() {
		b.CheckDeadline()
	}
}

// CheckNesting unwinds if a walk through a value or a syntax tree has gone too deep.
func CheckNesting(depth int) {
	if depth > MaxNesting {
		exceed("values or expressions nest more than %d deep", MaxNesting)
	}
}

func exceed(format string, limit int) { panic(diag.Errorf(diag.Limit, format, limit)) }

// CheckCollection unwinds if a collection has grown too large. It is for code
// that has no Budget at hand.
func CheckCollection(count int) {
	if count > MaxCollection {
		exceed("a collection grew beyond %d elements", MaxCollection)
	}
}

// CheckString is CheckCollection for the bytes of a string.
func CheckString(size int) {
	if size > MaxString {
		exceed("a string grew beyond %d MiB", MaxString>>20)
	}
}

// CheckCatalog is CheckCollection for the bytes of an encoded catalog.
func CheckCatalog(size int) {
	if size > MaxCatalog {
		exceed("the catalog is larger than %d MiB", MaxCatalog>>20)
	}
}
