// Package mtrand gives the very numbers that Ruby's Random gives for a seed.
// Seeded choices, such as fqdn_rand's, end up in catalogs.
package mtrand

import (
	"encoding/binary"
	"math/big"
	"math/bits"
	"slices"
	"sync"
)

const (
	stateWords = 624
	shift      = 397
)

// Random is a Mersenne Twister, MT19937. It is not safe for concurrent use.
type Random struct {
	state [stateWords]uint32
	next  int
}

// New is Ruby's Random.new(seed).
func New(seed *big.Int) *Random {
	r := &Random{} // on the caller's stack, as this is inlined
	r.seed(seed)
	return r
}

func (r *Random) seed(seed *big.Int) {
	key := words(seed)
	if len(key) > 1 && key[len(key)-1] == 1 { // Ruby takes this for a guard of leading zeros
		key = key[:len(key)-1]
	}
	if len(key) == 1 {
		r.state = linearState(key[0])
	} else {
		r.mix(key)
	}
}

// words splits the magnitude of number into at least one word, lowest first.
func words(number *big.Int) []uint32 {
	split := make([]uint32, max((number.BitLen()+31)/32, 1))
	bytes := number.FillBytes(make([]byte, 4*len(split)))
	for i := range split {
		split[i] = binary.BigEndian.Uint32(bytes[len(bytes)-4*(i+1):])
	}
	return split
}

func linearState(seed uint32) (state [stateWords]uint32) {
	for i := range state {
		state[i] = seed
		seed = 1812433253*(seed^seed>>30) + uint32(i+1)
	}
	return state
}

var unmixedState = sync.OnceValue(func() [stateWords]uint32 { return linearState(19650218) })

func (r *Random) mix(key []uint32) {
	r.state = unmixedState()
	at, previous := 1, r.state[0]
	stir := func(multiplier, added uint32) {
		previous = (r.state[at] ^ (previous^previous>>30)*multiplier) + added
		r.state[at] = previous
		at++
		if at == stateWords {
			at = 1
		}
	}
	index := 0
	for range max(stateWords, len(key)) {
		stir(1664525, key[index]+uint32(index))
		index++
		if index == len(key) {
			index = 0
		}
	}
	for range stateWords - 1 {
		stir(1566083941, -uint32(at))
	}
	r.state[0] = 1 << 31
}

// Uint32 returns the next word. It renews the state a word at a time, since most generators are asked once.
func (r *Random) Uint32() uint32 {
	at := r.next
	r.next = (at + 1) % stateWords
	joined := r.state[at]&(1<<31) | r.state[r.next]&(1<<31-1)
	word := r.state[(at+shift)%stateWords] ^ joined>>1 ^ (joined&1)*0x9908b0df
	r.state[at] = word
	word ^= word >> 11
	word ^= word << 7 & 0x9d2c5680
	word ^= word << 15 & 0xefc60000
	return word ^ word>>18
}

// Float is Ruby's rand with no argument: at least 0 and below 1.
func (r *Random) Float() float64 {
	high, low := r.Uint32()>>5, r.Uint32()>>6
	return float64(uint64(high)<<26|uint64(low)) / (1 << 53)
}

// FloatInclusive is Ruby's rand(0.0..1.0).
func (r *Random) FloatInclusive() float64 {
	high, low := r.Uint32(), r.Uint32()
	scaled, _ := bits.Mul64(uint64(high)<<32|uint64(low), 1<<53|1)
	return float64(scaled) / (1 << 53)
}

// Below is Ruby's rand(n), for n above 0.
func (r *Random) Below(n int64) int64 {
	drawn := r.upTo([]uint32{uint32(n - 1), uint32((n - 1) >> 32)})
	return int64(drawn[1])<<32 | int64(drawn[0])
}

// BelowBig is Below for any size.
func (r *Random) BelowBig(n *big.Int) *big.Int {
	var bytes []byte
	for _, word := range slices.Backward(r.upTo(words(new(big.Int).Sub(n, big.NewInt(1))))) {
		bytes = binary.BigEndian.AppendUint32(bytes, word)
	}
	return new(big.Int).SetBytes(bytes)
}

// upTo draws words from the highest down, and starts again as soon as they pass limit.
func (r *Random) upTo(limit []uint32) []uint32 {
	drawn := make([]uint32, len(limit))
again:
	for {
		mask, atLimit := uint32(0), true
		for i, most := range slices.Backward(limit) {
			if mask != 0 {
				mask = 1<<32 - 1
			} else if mask = 1<<bits.Len32(most) - 1; mask == 0 {
				continue
			}
			if drawn[i] = r.Uint32() & mask; atLimit && drawn[i] > most {
				continue again
			}
			atLimit = atLimit && drawn[i] == most
		}
		return drawn
	}
}

// Bytes is Ruby's Random#bytes.
func (r *Random) Bytes(count int) []byte {
	bytes := make([]byte, 0, count+3)
	for len(bytes) < count {
		bytes = binary.LittleEndian.AppendUint32(bytes, r.Uint32())
	}
	return bytes[:count]
}

// Shuffle is Ruby's Array#shuffle! on count elements.
func (r *Random) Shuffle(count int, swap func(i, j int)) {
	for i := count; i > 1; i-- {
		swap(i-1, int(r.Below(int64(i))))
	}
}

// Sample returns the indexes that Ruby's Array#sample(wanted) picks among count elements.
func (r *Random) Sample(count, wanted int) []int {
	const fewPicks = 10 // Ruby changes its method above this
	picks := make([]int, min(wanted, count))
	var sorted []int
	moved := map[int]int{}
	for i := range picks {
		pick := int(r.Below(int64(count - i)))
		if len(picks) > fewPicks {
			picks[i] = pick + i + moved[pick+i]
			moved[pick+i] = moved[i] - pick // as an offset from its own index
			continue
		}
		place := 0
		for ; place < len(sorted) && pick >= sorted[place]; place++ {
			pick++
		}
		sorted, picks[i] = slices.Insert(sorted, place, pick), pick
	}
	return picks
}
