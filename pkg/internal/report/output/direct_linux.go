package output

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// writeDirect writes the whole blocks at the start of content past the page cache, and returns
// how many bytes that was. It writes none where the file system or the buffer does not suit.
func writeDirect(file *os.File, content []byte) (written int, err error) {
	const block = 4096
	blocks := content[:len(content)/block*block]
	if uintptr(unsafe.Pointer(unsafe.SliceData(blocks)))%block != 0 {
		return 0, nil
	}
	fd := file.Fd()
	if _, err := unix.FcntlInt(fd, unix.F_SETFL, unix.O_DIRECT); err != nil {
		return 0, nil //nolint:nilerr // the file system has no such writes
	}
	// A fault that is not peculiar to direct writes will meet the rest too.
	written, _ = unix.Write(int(fd), blocks)
	_, err = unix.FcntlInt(fd, unix.F_SETFL, 0)
	return max(written, 0), err
}
