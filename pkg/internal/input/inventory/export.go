package inventory

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
)

// export is a file of PuppetDB's rows, as one array or as JSON lines. A row of
// the inventory or of the factsets is a node; a row of the facts is one fact.
type export struct {
	file string
	text []byte // only if the file had to be decoded; otherwise it is read in place
}

type span struct{ from, to int64 }

var errNoExport = errors.New("not an export")

// mayBeExport looks at a file's start, so that plain facts are not parsed twice.
func mayBeExport(file string) bool {
	if extension(file) != ".json" {
		return true
	}
	opened, _, err := openRegular(file)
	if err != nil {
		return false
	}
	defer opened.Close()
	head := make([]byte, 512)
	n, _ := opened.Read(head)
	head = bytes.TrimSpace(ToUTF8(head[:n]))
	return bytes.HasPrefix(head, []byte("[")) || bytes.Contains(head, []byte(`"certname"`)) || bytes.Contains(head, []byte(`"facts"`))
}

type row struct {
	Certname    string
	Environment string
	Name        string
	Facts       present
	Value       present
}

// present notes that a field is there, without keeping it.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

// indexExport notes where each node's rows lie. A fault in an export is an error
// of the run: what follows it is unknown, and the fleet would silently shrink.
func indexExport(file string) ([]entry, error) {
	opened, _, err := openRegular(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}
	defer opened.Close()
	source := &export{file: file}
	reader := bufio.NewReader(opened)
	if head, _ := reader.Peek(3); hasByteOrderMark(head) {
		content, err := io.ReadAll(reader)
		if err != nil {
			return nil, err
		}
		source.text = ToUTF8(content)
		reader = bufio.NewReader(bytes.NewReader(source.text))
	}
	head, _ := reader.Peek(512)
	decoder, isArray := json.NewDecoder(reader), bytes.HasPrefix(bytes.TrimSpace(head), []byte("["))
	if isArray {
		_, _ = decoder.Token() // the bracket
	}
	var entries []entry
	ofFactRows := map[string]int{}
	for count := 1; decoder.More(); count++ {
		var next row
		from := decoder.InputOffset()
		err := decoder.Decode(&next)
		if err == nil && (next.Certname == "" || !bool(next.Facts) && (next.Name == "" || !bool(next.Value))) {
			err = errors.New(`expected "certname" with "facts", or with "name" and "value"`)
		}
		switch {
		case err != nil && count == 1 && next.Certname == "" && !bytes.Contains(head, []byte(`"certname"`)):
			return nil, errNoExport
		case err != nil && count == 1 && !isArray && !decoder.More():
			return nil, errNoExport // one node's facts, among which is a "certname"
		case err != nil:
			return nil, fmt.Errorf("%s:%d: row %d: %w", file, source.lineOfRow(opened, from), count, err)
		}
		place := span{from, decoder.InputOffset()}
		if index, known := ofFactRows[next.Certname]; known && !bool(next.Facts) {
			entries[index].rows = append(entries[index].rows, place)
			continue
		}
		if !next.Facts {
			ofFactRows[next.Certname] = len(entries)
		}
		entries = append(entries, entry{name: next.Certname, file: file, environment: next.Environment, export: source, rows: []span{place}})
	}
	if isArray {
		if _, err := decoder.Token(); err != nil {
			return nil, fmt.Errorf("%s: the array of rows is cut short", file)
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s:%d: more data follows the last row", file, source.lineOfRow(opened, decoder.InputOffset()))
	}
	return entries, nil
}

// lineOfRow returns the line on which the first row after an offset begins.
func (e *export) lineOfRow(source io.ReaderAt, offset int64) int {
	if e.text != nil {
		source = bytes.NewReader(e.text)
	}
	reader, line := bufio.NewReader(io.NewSectionReader(source, 0, math.MaxInt64)), 1
	for at := int64(0); ; at++ {
		next, err := reader.ReadByte()
		if err != nil || at >= offset && strings.IndexByte(separators, next) < 0 {
			return line
		}
		if next == '\n' {
			line++
		}
	}
}

const separators = ", \t\r\n"

// read returns the rows as a JSON array.
func (e *export) read(rows []span) ([]byte, error) {
	var source io.ReaderAt = bytes.NewReader(e.text)
	if e.text == nil {
		opened, err := os.Open(e.file)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		source = opened
	}
	array := []byte{'['}
	for _, place := range rows {
		if int64(len(array))+place.to-place.from > MaxFacts {
			return nil, errTooLarge
		}
		text := make([]byte, place.to-place.from)
		if _, err := source.ReadAt(text, place.from); err != nil {
			return nil, err
		}
		array = append(append(array, bytes.TrimLeft(text, separators)...), ',')
	}
	array[len(array)-1] = ']'
	return array, nil
}
