package catalog

import (
	"bytes"
	"fmt"
	"math/big"

	"github.com/vmihailenco/msgpack/v5"
)

const bigIntegerExtension = 0

func decodeMsgpack(data []byte) (any, error) {
	// Strings are cut from one copy of the document, which saves an allocation for each.
	d := decoder{scanner: scanner{data: data}, text: string(data)}
	value := d.value(0)
	return value, d.finish()
}

type decoder struct {
	scanner
	text string
}

func (d *decoder) value(depth int) any {
	if depth > maxDepth {
		d.fail(errTooDeep)
	}
	switch t := d.next(); t.kind {
	case boolToken:
		return t.number != 0
	case intToken:
		return int64(t.number)
	case uintToken:
		return new(big.Int).SetUint64(t.number)
	case floatToken:
		return t.float()
	case stringToken:
		return d.textOf(t)
	case digitsToken:
		integer, _ := new(big.Int).SetString(d.textOf(t), 10)
		return integer
	case arrayToken:
		array := make([]any, 0, min(t.number, 1024))
		for i := uint64(0); i < t.number && d.err == nil; i++ {
			array = append(array, d.value(depth+1))
		}
		return array
	case hashToken:
		hash := make(Hash, 0, min(t.number, 1024))
		for i := uint64(0); i < t.number && d.err == nil; i++ {
			key := d.textOf(d.key())
			hash = append(hash, Entry{key, d.value(depth + 1)})
		}
		return hash
	}
	return nil
}

// textOf returns the payload of the token that was scanned last.
func (d *decoder) textOf(t token) string { return d.text[d.offset-int(t.number) : d.offset] }

func encodeMsgpack(value any) ([]byte, error) {
	var out bytes.Buffer
	if err := encodeValue(msgpack.NewEncoder(&out), value, 0); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

func encodeValue(e *msgpack.Encoder, value any, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	switch v := value.(type) {
	case nil:
		return e.EncodeNil()
	case bool:
		return e.EncodeBool(v)
	case int:
		return e.EncodeInt(int64(v))
	case int64:
		return e.EncodeInt(v)
	case *big.Int:
		return encodeBigInteger(e, v)
	case float64:
		return e.EncodeFloat64(v)
	case string:
		return e.EncodeString(v)
	case []string:
		return encodeArray(e, v, depth)
	case []any:
		return encodeArray(e, v, depth)
	case []Resource:
		return encodeArray(e, v, depth)
	case Hash:
		return encodeHash(e, v, depth)
	case Resource:
		return encodeHash(e, v.document(), depth)
	case *Catalog:
		return encodeHash(e, v.document(), depth)
	}
	return fmt.Errorf("a catalog cannot hold a %T", value)
}

func encodeArray[T any](e *msgpack.Encoder, array []T, depth int) error {
	err := e.EncodeArrayLen(len(array))
	for i := 0; i < len(array) && err == nil; i++ {
		err = encodeValue(e, array[i], depth+1)
	}
	return err
}

func encodeHash(e *msgpack.Encoder, hash Hash, depth int) error {
	err := e.EncodeMapLen(len(hash))
	for i := 0; i < len(hash) && err == nil; i++ {
		if err = e.EncodeString(hash[i].Key); err == nil {
			err = encodeValue(e, hash[i].Value, depth+1)
		}
	}
	return err
}

func encodeBigInteger(e *msgpack.Encoder, integer *big.Int) error {
	switch {
	case integer.IsInt64():
		return e.EncodeInt(integer.Int64())
	case integer.IsUint64():
		return e.EncodeUint(integer.Uint64())
	}
	digits := integer.Append(nil, 10)
	if err := e.EncodeExtHeader(bigIntegerExtension, len(digits)); err != nil {
		return err
	}
	_, err := e.Writer().Write(digits)
	return err
}
