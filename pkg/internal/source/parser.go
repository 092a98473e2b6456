package source

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/observe"
)

const maxParsers = 12

var parserCount int

// Parser turns content into a T that all compiles share. A T holds no path and never changes.
type Parser[T any] struct {
	id     int
	weight int
	parse  func(content string) (T, error)
}

// NewParser declares a parser, in a package's variables. Weight is about how
// many bytes of memory a byte of content becomes.
func NewParser[T any](weight int, parse func(content string) (T, error)) *Parser[T] {
	parserCount++
	if parserCount > maxParsers {
		panic("source: raise maxParsers")
	}
	return &Parser[T]{id: parserCount - 1, weight: weight, parse: parse}
}

// Parse returns the parsed file. The error matches fs.ErrNotExist if there is
// none; a parser's *diag.Error gets the file's name.
func (p *Parser[T]) Parse(r *Reader, name string) (T, error) { return p.parseFile(r, name, Content) }

// ParseData is Parse for a YAML or JSON hash of which only some top-level keys
// will matter. The caller must pass each key that it looks for to NoteKey.
func (p *Parser[T]) ParseData(r *Reader, name string) (T, error) { return p.parseFile(r, name, Data) }

// ParseText parses content that is no file, such as an inline template.
func (p *Parser[T]) ParseText(r *Reader, content string) (T, error) {
	return p.outcome(p.entry(r, "", content), "")
}

func (p *Parser[T]) parseFile(r *Reader, name string, aspect Aspect) (none T, err error) {
	f := r.open(name, aspect)
	if f == nil {
		content, err := r.readHost(name)
		if err != nil {
			return none, err
		}
		return p.outcome(p.entry(r, name, content), name)
	}
	entry := f.parsed[p.id].Load()
	if entry == nil {
		if r.observer != nil {
			defer r.observer.Leave(r.observer.Enter(observe.Step{Kind: observe.Parse, Name: name}))
		}
		content, err := r.readSnapshot(f)
		if err != nil {
			return none, err
		}
		entry = p.entry(r, name, content)
		if f.parsed[p.id].CompareAndSwap(nil, entry) && entry.err == nil {
			r.tree.size.Add(entry.size)
		}
	} else {
		r.Reused++
		r.tree.cache.hits.Add(1)
	}
	return p.outcome(entry, name)
}

func (p *Parser[T]) entry(r *Reader, name, content string) *parsed {
	key := cacheKey{sha256.Sum256([]byte(content)), p.id}
	entry, hit := r.tree.cache.entry(key, entrySize+int64(len(content)*p.weight))
	if hit {
		r.Reused++
	} else {
		r.Parsed++
		if r.observer != nil && !r.Covers(name) { // parseFile makes the step of a file of the snapshot
			defer r.observer.Leave(r.observer.Enter(observe.Step{Kind: observe.Parse, Name: name}))
		}
	}
	r.Budget.Parsing(len(content), func() { entry.once.Do(func() { p.fill(entry, content) }) })
	return entry
}

func (p *Parser[T]) fill(entry *parsed, content string) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *diag.Error:
			entry.err = cause
		default:
			entry.err = diag.Errorf(diag.Internal, "the parser failed: %s", fmt.Sprint(cause))
		}
	}()
	entry.result, entry.err = p.parse(content)
}

func (p *Parser[T]) outcome(entry *parsed, name string) (none T, err error) {
	if located, ok := errors.AsType[*diag.Error](entry.err); ok {
		return none, located.At(diag.Pos{File: name})
	} else if entry.err != nil {
		return none, entry.err
	}
	return entry.result.(T), nil
}
