package query

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf16"

	"troupe/pkg/catalog"
)

// PuppetDB's rows, tags and some values pass through Clojure's sets and maps, which order them by their hashes.
// Puppet code that iterates over them sees that order, and it shows in catalogs.

// asMap returns a hash as a map with keywords for keys has it. A small one keeps its order.
func asMap(hash catalog.Hash) catalog.Hash {
	const small = 8
	if len(hash) <= small {
		return hash
	}
	return inTrieOrder(hash, func(entry catalog.Entry) uint32 { return keywordHash(entry.Key) })
}

// inTrieOrder sorts by five bits of the hash at a time, from the lowest.
func inTrieOrder[T any](items []T, hash func(T) uint32) []T {
	type placed struct {
		item  T
		place uint64
	}
	all := make([]placed, len(items))
	for i, item := range items {
		all[i].item = item
		for rest, shift := hash(item), 0; shift < 32; rest, shift = rest>>5, shift+5 {
			all[i].place = all[i].place<<5 | uint64(rest&31)
		}
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Compare(a.place, b.place) })
	sorted := make([]T, len(items))
	for i := range all {
		sorted[i] = all[i].item
	}
	return sorted
}

func javaHash(text string) (hash uint32) {
	for _, unit := range utf16.Encode([]rune(text)) {
		hash = 31*hash + uint32(unit)
	}
	return hash
}

func stringHash(text string) uint32 {
	hash := javaHash(text)
	if hash == 0 {
		return 0
	}
	return murmur([]uint16{uint16(hash), uint16(hash >> 16)})
}

func keywordHash(text string) uint32 {
	const golden = 0x9e3779b9
	namespace, name, qualified := strings.Cut(text, "/")
	if !qualified || text == "/" {
		namespace, name = "", text
	}
	hash := murmur(utf16.Encode([]rune(name)))
	return hash ^ (javaHash(namespace) + golden + hash<<6 + uint32(int32(hash)>>2)) + golden
}

// murmur is MurmurHash3 of 32 bits, with the seed 0.
func murmur(units []uint16) (hash uint32) {
	scramble := func(block uint32) uint32 { return bits.RotateLeft32(block*0xcc9e2d51, 15) * 0x1b873593 }
	for pair := range slices.Chunk(units, 2) {
		if len(pair) == 1 {
			hash ^= scramble(uint32(pair[0]))
		} else {
			hash = bits.RotateLeft32(hash^scramble(uint32(pair[0])|uint32(pair[1])<<16), 13)*5 + 0xe6546b64
		}
	}
	hash ^= uint32(2 * len(units))
	hash = (hash ^ hash>>16) * 0x85ebca6b
	hash = (hash ^ hash>>13) * 0xc2b2ae35
	return hash ^ hash>>16
}
