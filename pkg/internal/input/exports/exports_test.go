package exports

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// model is a node that exports one type, from its name and from all that it collects of a lower type.
type model struct{ collects, exports int }

func (m model) compile(name string, ledger *Ledger) (Share, string) {
	share, seen := Share{Certname: name, Collects: []string{fmt.Sprint(m.collects)}}, ""
	offer := ledger.Offer(0, share.Collects[0]).ByNode
	for _, other := range slices.Sorted(maps.Keys(offer)) {
		if other != name {
			seen += string(offer[other])
		}
	}
	share.Exports = map[string][]byte{fmt.Sprint(m.exports): []byte(name)}
	if m.exports > m.collects {
		share.Exports[fmt.Sprint(m.exports)] = []byte(name + "(" + seen + ")")
	}
	return share, seen
}

// When the rounds end, compiling any node once more must give what it last saw.
func TestRoundsEndInAFixedPoint(t *testing.T) {
	for seed := range uint64(300) {
		random, fleet := rand.New(rand.NewPCG(seed, 0)), map[string]model{}
		for i := range 1 + random.IntN(8) {
			fleet[fmt.Sprint("n", i)] = model{random.IntN(5), random.IntN(5)}
		}
		ledger, saw := NewLedger(1), map[string]string{}
		for stale, rounds := slices.Collect(maps.Keys(fleet)), 0; len(stale) > 0; rounds++ {
			if rounds > 6 {
				t.Fatalf("seed %d: the rounds do not end", seed)
			}
			round := Round{}
			for _, name := range stale {
				share, seen := fleet[name].compile(name, ledger)
				round[name], saw[name] = []Share{share}, seen
			}
			stale = ledger.Close(round).Stale
		}
		for name, node := range fleet {
			if _, seen := node.compile(name, ledger); seen != saw[name] {
				t.Fatalf("seed %d: %s saw %q, but there is %q", seed, name, saw[name], seen)
			}
		}
	}
}

func TestAnExporterThatFailsOnTheNewSide(t *testing.T) {
	ledger := NewLedger(2)
	stale := ledger.Close(Round{
		"web":     {{Certname: "web", Exports: map[string][]byte{"Member": []byte("old")}}, {Side: 1, Certname: "web", Failed: true}},
		"lb":      {{Certname: "lb", Collects: []string{"Member"}}},
		"monitor": {{Certname: "monitor", Collects: []string{"Check"}}},
	}).Stale
	got := fmt.Sprintf("%v %s %v", stale, ledger.Offer(1, "Member").ByNode["web"], ledger.Doubts(nil))
	if want := "[lb] old map[lb:[web]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDecoysAreOwedUntilACollectorWantsThem(t *testing.T) {
	exporter := func(name, typeName string) []Share {
		share := Share{Certname: name, Exports: map[string][]byte{typeName: []byte("secret")}}
		share.Owe()
		return []Share{share}
	}
	collector := Share{Certname: "lb", Collects: []string{"Member"}}
	ledger := NewLedger(1)
	next := ledger.Close(Round{"web": exporter("web", "Member"), "db": exporter("db", "Check"), "lb": {collector}})
	if offer := ledger.Offer(0, DecoysOf("Member")); next.Surveyed != nil || !offer.HasDecoys || string(offer.ByNode["web"]) == "secret" {
		t.Fatalf("before any is wanted: %v, with the offer %v", next, offer)
	}
	collector.WantsDecoys = true
	next = ledger.Close(Round{"lb": {collector}})
	if got := fmt.Sprint(next.Surveyed, ledger.WantedDecoys()); got != "[web] [Member]" {
		t.Fatalf("once they are wanted: %s", got)
	}
	next = ledger.Close(Round{"web": {{Certname: "web", Exports: map[string][]byte{"Member": []byte("secret")}}}})
	if got := fmt.Sprint(next.Stale, next.Surveyed); got != "[lb] []" {
		t.Errorf("once they are paid: %s", got)
	}
}

func TestACrowdWaitsForTheFew(t *testing.T) {
	// All collect keys. The monitor compiles only once it has checks, and then exports its own key.
	compile := func(name string, ledger *Ledger) Share {
		share := Share{Certname: name, Collects: []string{"Key"}, Exports: map[string][]byte{"Key": []byte(name), "Check": []byte(name)}}
		if name == "monitor" {
			share.Collects, share.Failed = []string{"Key", "Check"}, len(ledger.Offer(0, "Check").ByNode) == 0
		}
		return share
	}
	var rounds []string
	for ledger, due := NewLedger(1), []string{"a", "b", "c", "monitor"}; len(due) > 0; {
		round := Round{}
		for _, name := range due {
			round[name] = []Share{compile(name, ledger)}
		}
		rounds, due = append(rounds, fmt.Sprint(due)), ledger.Close(round).Stale
	}
	if got, want := fmt.Sprint(rounds), "[[a b c monitor] [monitor] [a b c]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
