// Package packs carries snapshots from dispatchers to workers, as pieces named by their content.
package packs

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	// maxPack leaves room in a message of NATS's default size, even for what does not compress.
	maxPack = 768 << 10
	// A file above ownPackFrom has packs of its own. It is then fetched only when it is read, and
	// seldom moves the borders of its neighbours' packs.
	ownPackFrom = 64 << 10
	// maxContent bounds what a worker will decompress.
	maxContent = 64 << 20
)

var errDamaged = errors.New("the pack's content does not match its key")

// The options are constant, so neither constructor can fail.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(2),
			zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
		return encoder
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxContent))
		return decoder
	})
)

// keyOf names a pack by its content before compression, so that one which is stored already need
// not be compressed, and a new compressor changes no name.
func keyOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func isKey(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == sha256.Size
}

// Seal returns a pack's content as it is stored.
func Seal(content []byte) []byte { return encoder().EncodeAll(content, nil) }

func unseal(key string, sealed []byte) ([]byte, error) {
	content, err := decoder().DecodeAll(sealed, nil)
	if err != nil || keyOf(content) != key {
		return nil, errDamaged
	}
	return content, nil
}
