package value

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"math"
)

// Fingerprint is equal for two values of plain data only if no code could tell them apart. Beyond what == sees,
// it covers each kind, the order of keys, the mark of bytes, and which collections are one and the same.
type Fingerprint [sha256.Size]byte

// FingerprintOf reads each collection once, however often the value holds it.
func FingerprintOf(v Value) Fingerprint {
	f := fingerprinter{sha256.New(), map[Value]int{}}
	f.add(v)
	return Fingerprint(f.Sum(nil))
}

type fingerprinter struct {
	hash.Hash
	seen map[Value]int // collections, numbered as they come
}

// write gives each text its length, so that no two values run together alike.
func (f fingerprinter) write(label any, text string) {
	_, _ = fmt.Fprintf(f, "%v %d %s", label, len(text), text) // a hash takes all
}

func (f fingerprinter) add(v Value) {
	v = OrUndef(v)
	f.write(v.Kind(), TypeName(v))
	switch v := v.(type) {
	case String:
		f.write(v.IsBytes(), string(v))
	case Binary:
		f.write("", string(v))
	case Float:
		f.write(math.Float64bits(float64(v)), "")
	case *Sensitive:
		f.add(v.Value)
	case *Opaque:
		f.write(v.Class, v.Text)
	case *Array:
		if f.isNew(v, len(v.Items)) {
			for _, item := range v.Items {
				f.add(item)
			}
		}
	case *Hash:
		if f.isNew(v, v.Len()) {
			for _, entry := range v.Entries() {
				f.add(entry.Key)
				f.add(entry.Value)
			}
		}
	default:
		f.write("", Inspect(v))
	}
}

func (f fingerprinter) isNew(collection Value, size int) bool {
	number, known := f.seen[collection]
	if known {
		f.write(number, "again")
	} else {
		f.seen[collection] = len(f.seen)
		f.write(size, "new")
	}
	return !known
}
