package value

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// The model is a plain list, so the index is checked on both sides of smallHash.
func TestHashActsLikeAListOfPairs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	key := func() Value {
		n := random.IntN(12)
		return []Value{String(strconv.Itoa(n)), Int(n), Float(n), NewArray(Int(n), Undef), NewRef("File", strconv.Itoa(n))}[random.IntN(5)]
	}
	for range 200 {
		hash, model := NewHash(random.IntN(20)), []Entry(nil)
		for step := range 80 {
			k := key()
			at := slices.IndexFunc(model, func(entry Entry) bool { return Same(entry.Key, k) })
			if got := hash.Find(k); got != at {
				t.Fatalf("%s is at %d in %s, want %d", Inspect(k), got, Inspect(hash), at)
			}
			switch action := random.IntN(6); {
			case action == 0 && at >= 0:
				hash.Delete(k)
				model = slices.Delete(model, at, at+1)
			case action == 1:
				hash = hash.Copy(random.IntN(3))
			case at >= 0:
				hash.Put(k, Int(step))
				model[at].Value = Int(step)
			default:
				hash.Put(k, Int(step))
				model = append(model, Entry{k, Int(step)})
			}
		}
		if got, want := Inspect(hash), Inspect(&Hash{entries: model}); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestAChangeToACloneReachesNoOtherHolder(t *testing.T) {
	shared := NewHash(1)
	shared.PutField("list", NewArray(Int(1), NewArray(Int(2))))
	clone := Clone(shared).(*Hash)

	list := clone.Field("list").(*Array)
	inner := list.Items[1].(*Array)
	inner.Items = append(inner.Items, Int(3))
	list.Items = append(list.Items, Int(4))
	if got := Text(clone); got != "{list => [1, [2, 3], 4]}" {
		t.Errorf("the clone is %s", got)
	}
	clone.Replace(NewHash(0))
	if got := Text(shared); got != "{list => [1, [2]]}" {
		t.Errorf("the shared value became %s", got)
	}
}
