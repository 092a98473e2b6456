package inventory

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/transform"
)

// An export is a file of PuppetDB's rows, as one array or as JSON lines. A row of
// the inventory or of the factsets is a node; a row of the facts is one fact.

var errNoExport = errors.New("not an export")

// mayBeExport looks at a file's start, so that plain facts are not parsed twice.
func mayBeExport(file string, head []byte) bool {
	head = bytes.TrimSpace(head[:min(len(head), 512)])
	return extension(file) == ".jsonl" || extension(file) == ".ndjson" ||
		bytes.HasPrefix(head, []byte("[")) || bytes.Contains(head, []byte(`"certname"`)) || bytes.Contains(head, []byte(`"facts"`))
}

type row struct {
	Certname    string
	Environment string
	Name        string
	Facts       present
	Values      present // as in an archive
	Value       present
	Kernel, OS  present // no row has these, but nearly any node's facts do
}

// present notes that a field is there, without keeping it.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

// indexExport sorts the rows by node. A fault in an export is an error of the
// run: what follows it is unknown, and the fleet would silently shrink.
func indexExport(file string) ([]entry, error) {
	opened, _, err := openRegular(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}
	defer opened.Close()
	text := bufio.NewReader(transform.NewReader(opened, byMark()))
	head, _ := text.Peek(512)
	isArray, startsAsRow := bytes.HasPrefix(bytes.TrimSpace(head), []byte("[")), bytes.Contains(head, []byte(`"certname"`))
	rows := newRowReader(text)
	if isArray {
		_, _ = rows.Token() // the bracket
		rows.take()
	}
	var entries []entry
	var packer packer
	ofFactRows := map[string]*packedRows{}
	for count := 1; rows.More(); count++ {
		var next row
		err := rows.Decode(&next)
		next.Facts = next.Facts || next.Values
		if err == nil && (next.Certname == "" || !bool(next.Facts) && (next.Name == "" || !bool(next.Value))) {
			err = errors.New(`expected "certname" with "facts", or with "name" and "value"`)
		}
		switch {
		case err != nil && count == 1 && next.Certname == "" && !startsAsRow:
			return nil, errNoExport
		case (err != nil || bool(next.Kernel || next.OS)) && count == 1 && !isArray && !rows.More():
			return nil, errNoExport // one node's facts, among which is a "certname"
		case err != nil:
			return nil, fmt.Errorf("%s:%d: row %d: %w", file, rows.line(), count, err)
		}
		own := ofFactRows[next.Certname]
		if own == nil || next.Facts {
			own = &packedRows{}
			entries = append(entries, entry{name: next.Certname, file: file, environment: next.Environment, rows: own})
		}
		if !next.Facts {
			ofFactRows[next.Certname] = own
		}
		packer.add(own, rows.take())
	}
	packer.flush()
	if isArray {
		if _, err := rows.Token(); err != nil {
			return nil, fmt.Errorf("%s: the array of rows is cut short", file)
		}
		rows.take()
	}
	if _, err := rows.Token(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s:%d: more data follows the last row", file, rows.line())
	}
	return entries, nil
}

// A rowReader is a decoder that also gives the text of what it has decoded.
type rowReader struct {
	*json.Decoder
	untaken  bytes.Buffer
	taken    int64
	newlines int // in what is taken
}

func newRowReader(text *bufio.Reader) *rowReader {
	r := &rowReader{}
	r.Decoder = json.NewDecoder(io.TeeReader(filling{text}, &r.untaken))
	return r
}

// filling makes no short reads, after each of which a json.Decoder would scan a run of spaces again.
type filling struct{ *bufio.Reader }

func (f filling) Read(buffer []byte) (count int, err error) {
	for more := 0; count < len(buffer) && err == nil; count += more {
		more, err = f.Reader.Read(buffer[count:])
	}
	return count, err
}

const separators = ", \t\r\n"

// take returns what was decoded since the last call. It is valid until the next read.
func (r *rowReader) take() []byte {
	text := r.untaken.Next(int(r.InputOffset() - r.taken))
	r.taken, r.newlines = r.InputOffset(), r.newlines+bytes.Count(text, []byte("\n"))
	return bytes.TrimLeft(text, separators)
}

// line returns the line of the first value that is not yet taken.
func (r *rowReader) line() int {
	rest := r.untaken.Bytes()
	return 1 + r.newlines + bytes.Count(rest[:len(rest)-len(bytes.TrimLeft(rest, separators))], []byte("\n"))
}
