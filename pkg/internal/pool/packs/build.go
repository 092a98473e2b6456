package packs

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"

	"troupe/pkg/snapshot"
	"troupe/proto"
)

// A pack, and more rarely an index, ends after a path whose hash is a multiple of these. Borders
// thus depend on no file's content or size, and a change to one file leaves the other packs alone.
const (
	filesInPack  = 64
	filesInIndex = 8 * filesInPack
	maxInIndex   = 8 * filesInIndex
)

// indexEntrySize is ample for an entry with its pack's key, once they are compressed.
const indexEntrySize = 128

// Packed is a snapshot that has been cut into packs. It keeps no file's content.
type Packed struct {
	// ID is the key of the manifest.
	ID      string
	recipes map[string]recipe
}

// A recipe makes a pack again: it is either the content itself, or stretches of files.
type recipe struct {
	content   []byte
	stretches []stretch
	onRequest bool
}

type stretch struct {
	open   opener
	offset int64
	length int
}

// Build cuts a snapshot into packs and passes each to emit once, the manifest last. The files for
// whose paths secret is true are listed without their content; it may be nil. A pack fits in a
// message of maxMessage bytes. The files that the snapshot sends on request have packs of their
// own, which are not emitted.
func Build(code *snapshot.Snapshot, maxMessage int, secret func(path string) bool, emit func(key string, content []byte) error) (*Packed, error) {
	b := &builder{packed: &Packed{recipes: map[string]recipe{}}, emit: emit, most: min(maxPack, maxMessage-maxMessage/8)}
	w := &walker{snapshot: code, mounts: code.Mounts(), firstSeen: map[string]string{}, secret: secret, visit: b.add}
	for _, mount := range w.mounts {
		b.manifest.Mounts = append(b.manifest.Mounts, mount.Path)
	}
	if err := w.walk(); err != nil {
		return nil, err
	}
	if err := b.endIndex(); err != nil {
		return nil, err
	}
	var err error
	b.packed.ID, err = b.storeMessage(&b.manifest)
	return b.packed, err
}

// OnRequest reports whether a pack was not emitted, and is only for the worker that asks for it.
func (p *Packed) OnRequest(key string) bool { return p.recipes[key].onRequest }

// Content makes one of the packs again, from the files.
func (p *Packed) Content(key string) ([]byte, error) {
	recipe, known := p.recipes[key]
	if !known {
		return nil, fs.ErrNotExist
	}
	content := recipe.content
	for _, stretch := range recipe.stretches {
		piece, err := stretch.read()
		if err != nil {
			return nil, err
		}
		content = append(content, piece...)
	}
	if keyOf(content) != key {
		return nil, errors.New("the code has changed on disk during the run")
	}
	return content, nil
}

func (s stretch) read() ([]byte, error) {
	file, err := s.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if seeker, ok := file.(io.Seeker); ok {
		_, err = seeker.Seek(s.offset, io.SeekStart)
	} else {
		_, err = io.CopyN(io.Discard, file, s.offset)
	}
	if err != nil {
		return nil, err
	}
	return readUpTo(file, s.length)
}

func readUpTo(reader io.Reader, length int) ([]byte, error) {
	content := make([]byte, length)
	read, err := io.ReadFull(reader, content)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		err = nil
	}
	return content[:read], err
}

type builder struct {
	packed   *Packed
	most     int // bytes in a pack
	emit     func(key string, content []byte) error
	manifest proto.Manifest
	index    proto.Index
	// The pack of small files that is being filled, and its place in index.Packs.
	content   []byte
	stretches []stretch
	slot      int
}

func (b *builder) add(entry proto.Entry, content *body) error {
	if content != nil {
		if err := b.addContent(&entry, content); errors.Is(err, fs.ErrPermission) {
			entry.Withheld = proto.Denied
		} else if err != nil {
			return fmt.Errorf("%s: %w", entry.Path, err)
		}
	}
	b.index.Entries = append(b.index.Entries, entry)
	switch hash := crc32.ChecksumIEEE([]byte(entry.Path)); {
	case hash%filesInIndex == 0 || max(len(b.index.Entries), len(b.index.Packs)) >= min(maxInIndex, b.most/indexEntrySize):
		return b.endIndex()
	case hash%filesInPack == 0:
		return b.endPack()
	}
	return nil
}

func (b *builder) addContent(entry *proto.Entry, from *body) error {
	size := from.size
	file, err := from.open()
	if err != nil {
		return err
	}
	defer file.Close()
	hash, most := sha256.New(), int64(b.most)
	for offset := int64(0); offset < size; offset += most {
		content, err := readUpTo(file, int(min(size-offset, most)))
		if err != nil {
			return err
		}
		if int64(len(content)) != min(size-offset, most) {
			return errors.New("the file has changed while it was read")
		}
		hash.Write(content)
		piece, err := b.place(content, stretch{from.open, offset, len(content)}, from)
		if err != nil {
			return err
		}
		entry.Pieces = append(entry.Pieces, piece)
	}
	entry.Digest = hash.Sum(nil)
	return nil
}

// place puts content in a pack.
func (b *builder) place(content []byte, source stretch, of *body) (proto.Piece, error) {
	if of.size > ownPackFrom || of.onRequest {
		key, err := b.store(content, recipe{stretches: []stretch{source}, onRequest: of.onRequest})
		b.index.Packs = append(b.index.Packs, key)
		return proto.Piece{Pack: len(b.index.Packs) - 1, Length: len(content)}, err
	}
	if len(b.content)+len(content) > b.most {
		if err := b.endPack(); err != nil {
			return proto.Piece{}, err
		}
	}
	if len(b.stretches) == 0 {
		b.slot = len(b.index.Packs)
		b.index.Packs = append(b.index.Packs, "")
	}
	piece := proto.Piece{Pack: b.slot, Offset: len(b.content), Length: len(content)}
	b.content, b.stretches = append(b.content, content...), append(b.stretches, source)
	return piece, nil
}

func (b *builder) endPack() (err error) {
	if len(b.stretches) > 0 {
		b.index.Packs[b.slot], err = b.store(slices.Clone(b.content), recipe{stretches: b.stretches})
		b.content, b.stretches = b.content[:0], nil
	}
	return err
}

func (b *builder) endIndex() error {
	if err := b.endPack(); err != nil || len(b.index.Entries) == 0 {
		return err
	}
	key, err := b.storeMessage(&b.index)
	b.manifest.Indexes, b.index = append(b.manifest.Indexes, key), proto.Index{}
	return err
}

func (b *builder) storeMessage(message any) (key string, err error) {
	frame, err := proto.Marshal(message)
	if err != nil {
		return "", err
	}
	return b.store(frame, recipe{content: slices.Clone(frame)})
}

func (b *builder) store(content []byte, recipe recipe) (key string, err error) {
	key = keyOf(content)
	if known, found := b.packed.recipes[key]; found && (!known.onRequest || recipe.onRequest) {
		return key, nil
	}
	b.packed.recipes[key] = recipe
	if recipe.onRequest {
		return key, nil
	}
	return key, b.emit(key, content)
}
