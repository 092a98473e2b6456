package value

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Each step adds to the latest value, or now and then to an earlier one. None may change afterwards.
func TestJoinersLeaveEarlierValuesAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	type version struct {
		array, wantArray *Array
		hash, wantHash   *Hash
		text, wantText   String
	}
	var (
		arrays ArrayJoiner
		hashes HashJoiner
		texts  TextJoiner
	)
	const steps = 400
	versions := []version{{NewArray(), NewArray(), NewHash(0), NewHash(0), "", ""}}
	var readers sync.WaitGroup
	for step := range steps {
		from, key := versions[step], String(fmt.Sprint("key of step ", step))
		if random.IntN(20) == 0 {
			from = versions[max(0, step-random.IntN(5))]
		}
		added := HashOf([]Entry{{key, Int(step)}})
		if random.IntN(30) == 0 {
			added.Put(String("key of step 0"), Int(step))
		}
		next := version{
			arrays.Join(from.array, []Value{key}), NewArray(append(slices.Clone(from.wantArray.Items), key)...),
			hashes.Join(from.hash, added), from.wantHash.Merge(added),
			texts.Join(from.text, []byte(key)), from.wantText + key,
		}
		versions = append(versions, next)
		readers.Go(func() { next.hash.Copy(0).Field("absent") })
	}
	readers.Wait()
	for i, v := range versions {
		if !slices.Equal(v.array.Items, v.wantArray.Items) || !slices.Equal(v.hash.Entries(), v.wantHash.Entries()) || v.text != v.wantText {
			t.Fatalf("version %d has changed", i)
		}
		copied := v.hash.Copy(1)
		copied.PutField("own", Undef)
		for step := max(0, i-9); step < i+9; step++ {
			key := fmt.Sprint("key of step ", step)
			if want := v.wantHash.Field(key); v.hash.Field(key) != want || copied.Field(key) != want {
				t.Fatalf("version %d is wrong about the %s", i, key)
			}
		}
	}
	inPlace := 0
	for i := longList; i < steps; i++ {
		if a, b := versions[i], versions[i+1]; &a.array.Items[0] == &b.array.Items[0] && &a.hash.entries[0] == &b.hash.entries[0] {
			inPlace++
		}
	}
	if inPlace < steps/2 {
		t.Errorf("only %d steps were made in place", inPlace)
	}
}

func randomValue(random *rand.Rand, depth int) Value {
	n := random.IntN(12)
	switch kind := random.IntN(8 - 3*depth); kind {
	case 0:
		return Int(n)
	case 1:
		return Float(n) / 2
	case 2:
		return String(strings.Repeat("a", n/2) + "bB"[n%2:][:1])
	case 3:
		return Bool(n%2 == 0)
	case 4:
		return Undef
	case 5:
		return NewArray(randomValue(random, 1))
	case 6:
		return &Sensitive{randomValue(random, 1)}
	}
	return HashOf([]Entry{{Int(n % 2), randomValue(random, 1)}})
}

func TestWithoutAgreesWithComparingAllPairs(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		var items, removed []Value
		for range 30 {
			items, removed = append(items, randomValue(random, 0)), append(removed, randomValue(random, 0))
		}
		want := slices.DeleteFunc(slices.Clone(items), func(item Value) bool {
			return slices.ContainsFunc(removed, func(other Value) bool { return RubyEqual(item, other) })
		})
		if got := Without(items, removed, func() {}); !slices.Equal(got, want) {
			t.Fatalf("%s without %s gave %s", Inspect(NewArray(items...)), Inspect(NewArray(removed...)), Inspect(NewArray(got...)))
		}
	}
}

func TestFinderAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var items []Value
	for i := range 150 {
		items = append(items, String(fmt.Sprint("Name", i)), Int(i))
	}
	items[280] = Float(1000)
	var finder Finder
	answered := 0
	for range 1000 {
		n := random.IntN(160)
		prefix, sought := items[:1+random.IntN(len(items))], []Value{Int(n), String(fmt.Sprint("nAME", n)), Int(1000), Float(n)}[random.IntN(4)]
		found, known := finder.Has(NewArray(prefix...), sought)
		if !known {
			continue
		}
		answered++
		if found != slices.ContainsFunc(prefix, func(item Value) bool { return Equal(item, sought) }) {
			t.Fatalf("%v among the first %d gave %v", sought, len(prefix), found)
		}
	}
	if answered < 300 {
		t.Errorf("it answered only %d times", answered)
	}
}
