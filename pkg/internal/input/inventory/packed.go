package inventory

import (
	"bytes"

	"github.com/klauspost/compress/s2"
)

// packedRows are one node's rows of JSON. A file of many nodes can only be read
// from its start, as it is decoded or unzipped, so its rows wait in memory.
type packedRows struct {
	dictionary *s2.Dict
	blocks     [][]byte // each row in them ends with a comma
	size       int
}

// A packer compresses the rows of one file. The first node's are the dictionary, as nodes differ little.
type packer struct {
	dictionary *s2.Dict
	// pending are the latest rows, which all belong to owner.
	pending, scratch []byte
	owner            *packedRows
}

func (p *packer) add(to *packedRows, row []byte) {
	if to != p.owner {
		p.flush()
	}
	if p.owner, to.size = to, to.size+len(row)+1; to.size <= MaxFacts {
		p.pending = append(append(p.pending, row...), ',')
	}
}

func (p *packer) flush() {
	if len(p.pending) == 0 {
		return
	}
	if p.dictionary == nil {
		p.dictionary = s2.MakeDict(append(make([]byte, s2.MinDictSize), p.pending[:min(len(p.pending), s2.MaxDictSize-s2.MinDictSize)]...), nil)
	}
	p.scratch = p.dictionary.Encode(p.scratch[:cap(p.scratch)], p.pending)
	p.owner.dictionary, p.owner.blocks = p.dictionary, append(p.owner.blocks, bytes.Clone(p.scratch))
	p.pending = p.pending[:0]
}

// unpack returns the rows as a JSON array.
func (r *packedRows) unpack() ([]byte, error) {
	if r.size > MaxFacts {
		return nil, errTooLarge
	}
	array := append(make([]byte, 0, 1+r.size), '[')
	for _, block := range r.blocks {
		rows, err := r.dictionary.Decode(nil, block)
		if err != nil {
			return nil, err
		}
		array = append(array, rows...)
	}
	array[len(array)-1] = ']'
	return array, nil
}
