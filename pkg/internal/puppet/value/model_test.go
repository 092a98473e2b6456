package value

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// randomData may hold a collection twice, and something that is not plain.
func randomData(r *rand.Rand, depth int, made *[]Value) (v Value) {
	switch kind := r.IntN(12); {
	case depth == 0 || kind < 2:
		return Int(r.IntN(3))
	case kind == 2:
		return Binary("b")
	case kind == 3 && len(*made) > 0:
		return (*made)[r.IntN(len(*made))]
	case kind < 7:
		v = NewArray(randomData(r, depth-1, made), randomData(r, depth-1, made))
	default:
		entries := []Entry{{String("a"), randomData(r, depth-1, made)}, {String("b"), randomData(r, depth-1, made)}}
		for i := range r.IntN(3) * 16 { // enough to give out one or two parts, and stay folded
			entries = append(entries, Entry{Int(i), Int(0)})
		}
		v = HashOf(entries)
	}
	*made = append(*made, v)
	return v
}

// wholeCopy is what Clone must be like.
func wholeCopy(v Value) Value {
	switch v := v.(type) {
	case *Array:
		items := slices.Clone(v.Items)
		for i := range items {
			items[i] = wholeCopy(items[i])
		}
		return NewArray(items...)
	case *Hash:
		entries := slices.Clone(v.Content())
		for i := range entries {
			entries[i].Value = wholeCopy(entries[i].Value)
		}
		return HashOf(entries)
	}
	return v
}

// partOf reaches a part in each of the ways that code can.
func partOf(v Value, way int) Value {
	switch v := v.(type) {
	case *Array:
		return v.Items[way%len(v.Items)]
	case *Hash:
		key := v.Content()[way%2].Key
		return []func() Value{
			func() Value { return v.Get(key) },
			func() Value { return v.Field(Text(key)) },
			func() Value { return v.Entries()[way%2].Value },
			func() Value { return v.Copy(0).Get(key) },
			func() Value { return v.WithValues(func(entry Entry) Value { return entry.Value }).Get(key) },
		}[way%5]()
	}
	return v
}

func change(v Value, n Int) {
	switch v := v.(type) {
	case *Array:
		v.Replace(append(slices.Clip(v.Items), n))
	case *Hash:
		v.Replace(v.Merge(HashOf([]Entry{{String("c"), n}})))
	}
}

func TestAClonedModelActsLikeAWholeCopy(t *testing.T) {
	known := 0
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		shared := Settle(randomData(r, 4, new([]Value)))
		before := Inspect(shared)
		ours, plain := []Value{Clone(shared)}, []Value{wholeCopy(shared)}
		for step := range 30 {
			switch at, way := r.IntN(len(ours)), r.IntN(10); r.IntN(6) {
			case 0:
				change(ours[at], Int(step))
				change(plain[at], Int(step))
			case 1:
				ours, plain = append(ours, Clone(ours[at])), append(plain, wholeCopy(plain[at]))
			default:
				ours, plain = append(ours, partOf(ours[at], way)), append(plain, partOf(plain[at], way))
			}
			for i, v := range ours {
				want := Inspect(plain[i])
				if got := Inspect(v); got != want {
					t.Fatalf("seed %d, step %d: got %s, want %s", seed, step, got, want)
				}
				if model, _ := ModelOf(v); model != nil {
					known++
					if got := Inspect(model); got != want {
						t.Fatalf("seed %d, step %d: %s has the model %s", seed, step, want, got)
					}
				}
			}
		}
		if after := Inspect(shared); after != before {
			t.Fatalf("seed %d: the model %s became %s", seed, before, after)
		}
	}
	if known < 1000 {
		t.Errorf("only %d clones knew their model", known)
	}
}

func TestOnePartOfALargeCloneCostsNoMore(t *testing.T) {
	hosts := NewHash(0)
	for i := range 1000 {
		hosts.Put(Int(i), NewArray(Int(i)))
	}
	Settle(hosts)
	if made := testing.AllocsPerRun(5, func() { Clone(hosts).(*Hash).Get(Int(7)) }); made > 10 {
		t.Errorf("it takes %v allocations", made)
	}
}

func TestAModelAdoptsOnlyWhatRubyCouldNotTellFromIt(t *testing.T) {
	twice := func() Value { list := NewArray(Int(1)); return NewArray(list, list) }
	apart := func() Value { return NewArray(NewArray(Int(1)), NewArray(Int(1))) }
	other := func() Value { return NewArray(NewArray(Int(1)), NewArray(Int(2))) }
	frozen := func() Value { v := apart(); Freeze(v); return v }
	models := []*Model{NewModel(twice(), 2, true), NewModel(apart(), 3, false)}
	for i, model := range models {
		for j, build := range []func() Value{twice, apart, other, frozen} {
			v := build()
			if adopted := model.Adopt(v, Same); adopted != (i == j) || model.IsAsMade(v) != adopted {
				t.Errorf("model %d, value %d: adopted is %v", i, j, adopted)
			}
		}
		replica := model.Replica().(*Array)
		if (replica.Items[0] == replica.Items[1]) != model.twins || !model.IsAsMade(replica) {
			t.Errorf("model %d has a replica that is not like it", i)
		}
		change(replica.Items[1], 2)
		if model.IsAsMade(replica) {
			t.Errorf("model %d: a change within the replica went unnoticed", i)
		}
	}
}

func TestWhatIsTooLargeToWalkHasNoModel(t *testing.T) {
	var v Value = NewArray(Int(1))
	for level := 1; level <= 24; level++ {
		v = NewArray(v, v)
	}
	if NewModel(v, 25, true) != nil {
		t.Error("it has a model, whose clones would not hide its collections")
	}
}
