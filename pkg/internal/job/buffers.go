package job

import (
	"slices"
	"sync"
	"unsafe"

	"troupe/proto"
)

// A catalog's bytes would be a third of all that a node allocates, so their buffers go round.
var buffers sync.Pool // of *[]byte

// spareBuffer never gives nil. Add what is made in it to Job.borrowed.
func spareBuffer() []byte {
	if spare, ok := buffers.Get().(*[]byte); ok {
		return *spare
	}
	return []byte{}
}

// returnBuffers takes back all that the job does not pass on.
func (j *Job) returnBuffers() {
	for _, buffer := range j.borrowed {
		if !slices.ContainsFunc(j.Files, func(file proto.File) bool { return unsafe.SliceData(file.Data) == unsafe.SliceData(buffer) }) {
			recycle(buffer)
		}
	}
}

// Recycle takes back the files of a job, which nothing may use afterwards.
func Recycle(files []proto.File) {
	largest := 0
	for _, file := range files {
		largest = max(largest, len(file.Data))
	}
	for _, file := range files {
		if cap(file.Data) >= largest { // the next catalog would outgrow a smaller buffer
			recycle(file.Data)
		}
	}
}

func recycle(buffer []byte) {
	const small, large = 4 << 10, 16 << 20
	if small < cap(buffer) && cap(buffer) < large {
		buffers.Put(new(buffer[:0]))
	}
}
