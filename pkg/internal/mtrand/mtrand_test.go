package mtrand

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/rubyfmt"
)

func TestAgreesWithRuby(t *testing.T) {
	seeds := []string{"0", "1", "-7", "4294967295", "4294967296", "8589934597", "18446744073709551621", "281949768489412648962353822266799178366", strings.Repeat("9", 7000)}
	const block = `|seed| r = Random.new(seed.to_i)
		[r.rand(1), r.rand(60), r.rand(2**32), r.rand(2**32 + 1), r.rand(10**15), r.rand(10**30), r.rand, r.rand(0.0..1.0), r.bytes(5).unpack1("H*"),
		 *(0...8).to_a.shuffle(random: r), *[1, 2, 3, 7, 15, 40].flat_map { |n| (0...30).to_a.sample(n, random: r) },
		 *(0...900).to_a.sample(12, random: r), Array.new(2000) { r.rand(1000) }.sum].join(" ")`
	for i, want := range testkit.AskRuby(t, block, seeds) {
		r := New(rubyfmt.ToI(seeds[i], 10))
		huge := new(big.Int).Exp(big.NewInt(10), big.NewInt(30), nil)
		head := fmt.Sprintln(r.Below(1), r.Below(60), r.Below(1<<32), r.Below(1<<32+1), r.Below(1e15), r.BelowBig(huge),
			rubyfmt.Float(r.Float()), rubyfmt.Float(r.FloatInclusive()), fmt.Sprintf("%x", r.Bytes(5)))
		numbers := []int{0, 1, 2, 3, 4, 5, 6, 7}
		r.Shuffle(len(numbers), func(i, j int) { numbers[i], numbers[j] = numbers[j], numbers[i] })
		for _, wanted := range []int{1, 2, 3, 7, 15, 40} {
			numbers = append(numbers, r.Sample(30, wanted)...)
		}
		numbers = append(numbers, r.Sample(900, 12)...)
		sum := 0
		for range 2000 {
			sum += int(r.Below(1000))
		}
		if got := strings.TrimSpace(head) + " " + strings.Trim(fmt.Sprint(append(numbers, sum)), "[]"); got != want {
			t.Errorf("seed %.40s\n got %s\nwant %s", seeds[i], got, want)
		}
	}
}
