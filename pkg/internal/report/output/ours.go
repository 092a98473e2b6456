package output

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"troupe/pkg/internal/diag"
)

// A file is known for ours by what it holds. A list of the files that were written would be
// lacking in the folders of earlier releases, and wrong once the user had put another in one's place.

// A Kind tells whether content is of one sort that troupe writes.
type Kind func(content io.Reader) bool

// MayReplace gives an error if name is a file of the user's. An empty file, a device or a pipe loses nothing.
func MayReplace(name string, ours Kind) error {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && (!info.Mode().IsRegular() || info.Size() == 0) || holds(name, ours) {
		return nil
	}
	return notOurs(name)
}

func notOurs(name string) error {
	return fmt.Errorf("%s is not a file that troupe wrote, so it is not replaced; remove it, or name another place", name)
}

func holds(name string, ours Kind) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	return ours(file)
}

// isRegular is false for a link: troupe writes none.
func isRegular(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode().IsRegular()
}

// isVoid reports whether there is nothing to lose at name.
func isVoid(name string) bool {
	info, err := os.Lstat(name)
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0
}

func start(content io.Reader, size int) []byte {
	first := make([]byte, size)
	read, _ := io.ReadFull(content, first) // a short file has a short start
	return first[:read]
}

// Trace is the Kind of a file of spans.
func Trace(content io.Reader) bool {
	return bytes.HasPrefix(start(content, 32), []byte(`{"resourceSpans":[`))
}

// Pprof is the Kind of a profile.
func Pprof(content io.Reader) bool {
	unpacked, err := gzip.NewReader(content)
	if err != nil {
		return false
	}
	const sampleTypes, longest = "\x0a", 256 << 20 // the field that comes first
	whole, err := io.ReadAll(io.LimitReader(unpacked, longest))
	return err == nil && bytes.HasPrefix(whole, []byte(sampleTypes)) && bytes.Contains(whole, []byte("\x0bnanoseconds")) && bytes.Contains(whole, []byte("\x06puppet"))
}

// document returns the Kind of a catalog or of exports, which begin in one way and soon have a telling key.
func document(beginning *regexp.Regexp, key string) Kind {
	return func(content io.Reader) bool {
		const step, farthest = 16 << 10, 64 << 20 // the tags come before the key
		read := start(content, step)
		if !beginning.Match(bytes.ToValidUTF8(read[:min(len(read), 24)], []byte("?"))) {
			return false
		}
		for total := 0; total < farthest && !bytes.Contains(read, []byte(key)); total += step {
			more := start(content, step)
			if len(more) == 0 {
				return false
			}
			read = append(read[max(0, len(read)-len(key)):], more...)
		}
		return bytes.Contains(read, []byte(key))
	}
}

// endingLine tells our JSON from that of Puppet's server and its agents' caches, which is the same but for the last newline.
func endingLine(kind Kind) Kind {
	return func(content io.Reader) bool {
		file, seeks := content.(io.Seeker)
		if !seeks || !kind(content) {
			return false
		}
		_, err := file.Seek(-1, io.SeekEnd)
		return err == nil && string(start(content, 1)) == "\n"
	}
}

// In msgpack the headers are no text, and read as "?" and perhaps a length.
var kinds = map[string]Kind{
	"json":    endingLine(document(regexp.MustCompile(`\A\{"tags":\[`), `"catalog_uuid":`)),
	"msgpack": document(regexp.MustCompile(`(?s)\A.{1,4}tags`), "\xaccatalog_uuid"),
	"exports": document(regexp.MustCompile(`(?s)\A(\[\{"type":"|.{1,8}type)`), "exported"),
	ErrorFile: func(content io.Reader) bool {
		word, rest, _ := bytes.Cut(start(content, 4<<10), []byte(" "))
		return len(rest) > 0 && slices.Contains([]diag.Kind{diag.Compile, diag.Declined, diag.Refused, diag.Limit, diag.Input, diag.Internal}, diag.Kind(word))
	},
}
