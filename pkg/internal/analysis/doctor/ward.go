package doctor

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/gaps"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/report"
)

const (
	maxTrials    = 16  // for one failure of one node
	maxCures     = 200 // of one node
	maxRevisions = 4   // of one made-up key
	maxScouts    = 2   // that search in vain before a failure counts as lasting
	// manyNodes is the size from which a made-up node is left to the example of one with the same block.
	manyNodes = 100
)

// ward is the treatment of the nodes that fail.
//
// A patient that is done holds the result that it gives with all that is in force. What
// could change that either is kept from it, or sends it back into the queue.
type ward struct {
	patients       []*patient
	queue, current []*patient
	done           int
	inquiries      map[string]*inquiry // by Result.failure

	// superseded are the mends that others have replaced. None comes back, or two patients could take turns for ever.
	superseded []Mend

	keys      map[string]string // made up, in JSON
	revisions map[string]int
	// files are made up, as are all that the code misses in folders.
	files, folders []string
	lastFile       map[diag.Pos]string // that each line of code has failed for
	facts          *value.Hash         // an amendment of every patient
	shared         [][]string          // the paths that were set in it, in order
	missed         map[string]bool     // the facts that a patient which compiles does without
	inVain         map[string]int      // how many guesses at each fact or key have not helped
	learnt         *value.Hash         // the facts that have helped any node
}

// patient is a node that failed.
type patient struct {
	name  string
	twins []string // they share its block, and its treatment
	state
	// sound is its last state that compiled, while it looks for causes.
	sound *state

	done, stale bool // stale says that best is out of date
	waitsFor    *inquiry
	next        *trial
	trials      []*trial
	planned     string // the failure that trials are for
	tried       []*trial
	seen        map[string]bool // failures, and causes that were tried
}

type state struct {
	system string
	facts  *value.Hash // its own amendment
	data   *value.Hash // its own keys, in the place of undef
	best   *Result
	known  int // the length of ward.shared that best was compiled with
	cures  []Obstacle
}

// inquiry is the search for one failure's remedy.
type inquiry struct {
	scout  *patient // nil once it is over
	remedy *trial
	inVain int
}

// trial is a remedy that may work. Its obstacle's Mends are only for the report, unless setup is set.
type trial struct {
	Obstacle
	setup bool
	// wide says that it may change any node.
	wide   bool
	system string
	// A file is made up. If that helps, so are the others in its folder, if it has one.
	file, folder string
	// facts amend the patient alone.
	facts *value.Hash
	// A guess sets a value in the facts or in a made-up key.
	guess *guess
	// explains are the made-up keys that it should make needless.
	explains []string
}

type guess struct {
	kind  gaps.Kind
	path  []string
	value value.Value // for an undef key, undef leaves it to the type
	also  []string    // more undef keys
	own   bool        // it is no fact for other nodes
}

func (t *trial) isSameGuess(other *trial) bool {
	a, b := t.guess, other.guess
	return a != nil && b != nil && a.kind == b.kind && slices.Equal(a.path, b.path) && types.ExampleJSON(a.value) == types.ExampleJSON(b.value)
}

// register makes patients of the nodes that are not healthy, in an order whose beginning is a fair sample.
func (d *doctor) register(outdated bool) {
	d.inquiries, d.keys, d.revisions, d.missed = map[string]*inquiry{}, map[string]string{}, map[string]int{}, map[string]bool{}
	d.inVain, d.lastFile = map[string]int{}, map[diag.Pos]string{}
	byBlock := map[string]*patient{}
	for _, name := range slices.Sorted(maps.Keys(d.asIs)) {
		result, block := d.asIs[name], d.fleet.bodies[name]
		if d.healthy[name] != nil {
			continue
		} else if first := byBlock[block]; first != nil && block != "" && len(d.asIs) >= manyNodes && result.Err != nil {
			first.twins = append(first.twins, name)
			continue
		}
		p := &patient{name: name, state: state{system: result.System, best: result}, stale: outdated || result.Err != nil, seen: map[string]bool{}}
		if hinted := d.index.systemsNamedIn(name); p.system != "" && len(hinted) > 0 && (result.Err != nil || !d.given.Facts) {
			p.system, p.stale = hinted[0], p.stale || hinted[0] != p.system
		}
		byBlock[block], d.patients = p, append(d.patients, p)
	}
	d.queue = slices.Clone(d.patients)
	slices.SortStableFunc(d.queue, func(a, b *patient) int {
		return cmp.Compare(crc32.ChecksumIEEE([]byte(a.name)), crc32.ChecksumIEEE([]byte(b.name)))
	})
}

func (d *doctor) noteMissed(result *Result) {
	for _, gap := range result.Gaps {
		if gap.Kind == gaps.Fact {
			d.missed[factName(gap.Path)] = true
		}
	}
}

// wordless stands for the message of a brief visit's failure.
const wordless = "the compile fails here"

// treat goes on until each patient compiles, or has no remedy left.
func (d *doctor) treat(ctx context.Context) error {
	for told := 0; len(d.queue)+len(d.current) > 0; {
		for len(d.queue) > 0 && len(d.current) < min(1+d.done, 16+d.done/8) {
			d.current, d.queue = append(d.current, d.queue[0]), d.queue[1:]
		}
		if err := d.round(ctx); err != nil {
			return err
		}
		d.current = slices.DeleteFunc(d.current, func(p *patient) bool { return p.done })
		if d.done > told+told/2 {
			told = d.done
			well := 0
			for _, p := range d.patients {
				if p.done && p.best.Err == nil {
					well++
				}
			}
			d.clinic.Tell(fmt.Sprintf("treated %d of %s: %d compile", d.done, report.Count(len(d.patients), "node"), well))
		}
	}
	return d.hearOut(ctx)
}

// hearOut gets the words of each failure that is left.
func (d *doctor) hearOut(ctx context.Context) error {
	var turn []*patient
	heard := map[string]bool{}
	for _, p := range d.patients {
		if failure := p.best.Err; failure != nil && strings.HasPrefix(failure.Message, wordless) && !heard[p.best.failure()] {
			turn, heard[p.best.failure()] = append(turn, p), true
		}
	}
	if len(turn) == 0 {
		return nil
	}
	results, err := d.visit(ctx, turn, false)
	for _, p := range turn {
		if err == nil && results[p.name].failure() == p.best.failure() {
			p.best.Err = results[p.name].Err
		}
	}
	return err
}

// round has each patient that can go on compiled once. Trials of setup cost a new site, so they wait for each other.
func (d *doctor) round(ctx context.Context) error {
	var plain, setups []*patient
	for _, p := range d.current {
		d.advance(p)
		switch {
		case p.done || p.waitsFor != nil:
		case p.next != nil && p.next.setup && !d.inForce(p.next.Mends):
			setups = append(setups, p)
		default:
			plain = append(plain, p)
		}
	}
	turn, before := plain, d.setup
	if len(plain) == 0 {
		turn = setups
		if slices.ContainsFunc(setups, func(p *patient) bool { return p.next.wide }) {
			turn = setups[:1]
		}
		for _, p := range turn {
			d.setup = enforce(d.setup, p.next.Mends)
		}
	}
	if len(turn) == 0 {
		return nil
	}
	results, err := d.visit(ctx, turn, true)
	if err != nil {
		return err
	}
	tried, known := d.setup, len(d.shared)
	d.setup = before
	for _, p := range turn {
		d.judge(p, results[p.name], known)
	}
	if len(tried) != len(d.setup) || !d.inForce(tried) { // a result may rest on a trial that was given up
		for _, p := range turn {
			p.stale = p.stale || p.best == results[p.name]
		}
	} else {
		d.setup = tried
	}
	return nil
}

func (d *doctor) inForce(mends []Mend) bool {
	return !slices.ContainsFunc(mends, func(mend Mend) bool { return !slices.Contains(d.setup, mend) })
}

// enforce returns setup with more mends, each in the place of an earlier one for the same thing.
func enforce(setup, mends []Mend) []Mend {
	for _, mend := range mends {
		if !slices.Contains(setup, mend) {
			setup = append(slices.DeleteFunc(slices.Clone(setup), func(m Mend) bool { return m.Key != "" && m.Flag == mend.Flag && m.Key == mend.Key }), mend)
		}
	}
	return setup
}

func (d *doctor) visit(ctx context.Context, turn []*patient, brief bool) (map[string]*Result, error) {
	if err := d.open(ctx); err != nil {
		return nil, err
	}
	visit := Visit{Cases: map[string]Case{}, Request: gaps.Request{MakeUp: true, Brief: brief, Known: d.keys, Trials: map[string]map[string]string{}, Own: map[string]map[string]string{}, Files: slices.Clip(d.files), Folders: d.folders}}
	for _, p := range turn {
		system, facts, data := p.system, merged(d.facts, p.facts), p.data
		if t := p.next; t != nil {
			system, facts = cmp.Or(t.system, system), merged(facts, t.facts)
			if t.file != "" {
				visit.Files = append(visit.Files, t.file)
			}
			switch g := t.guess; {
			case g == nil:
			case g.kind == gaps.Fact:
				facts = with(facts, g.path, g.value)
			case g.kind == gaps.Undef:
				data = with(data, g.path, g.value)
				for _, key := range g.also {
					data = with(data, []string{key}, g.value)
				}
			default:
				visit.Trials[p.name] = map[string]string{g.path[0]: d.keyWith(g)}
			}
		}
		visit.Own[p.name] = map[string]string{}
		for _, entry := range data.Entries() {
			text := ""
			if !value.IsUndef(entry.Value) {
				text = types.ExampleJSON(entry.Value)
			}
			visit.Own[p.name][value.Text(entry.Key)] = text
		}
		visit.Cases[p.name] = Case{System: system, Amendment: types.ExampleJSON(facts)}
	}
	results, err := d.clinic.Examine(ctx, visit)
	for _, p := range turn {
		result := results[p.name]
		switch {
		case err != nil:
		case result == nil:
			return nil, fmt.Errorf("the node %s is gone from the fleet", p.name)
		case result.Wordless:
			failure := *result.Err
			failure.Message, result.Err = wordless, &failure
			if failure.Code == diag.WrongType {
				failure.Subject, failure.Wanted = result.Got, result.Wanted
			}
		}
	}
	return results, err
}

// keyWith returns the value of a made-up key with a guess in it.
func (d *doctor) keyWith(g *guess) string {
	return types.ExampleJSON(with(with(nil, g.path[:1], parse(d.keys[g.path[0]])), g.path, g.value).Field(g.path[0]))
}

// advance chooses a patient's next trial, unless it is stale, must wait, or is done.
func (d *doctor) advance(p *patient) {
	if p.waitsFor != nil && p.waitsFor.scout == nil {
		p.waitsFor = nil
	}
	if p.next != nil || p.waitsFor != nil {
		return
	}
	if p.stale = p.stale || d.isOutdated(p); p.stale {
		return
	}
	if p.next = d.cause(p); p.next != nil {
		return
	} else if p.best.Err == nil {
		d.discharge(p)
		return
	}
	if failure := p.best.failure(); p.planned != failure {
		q := d.inquiries[failure]
		if q == nil {
			q = &inquiry{}
			d.inquiries[failure] = q
		} else if q.scout != nil {
			p.waitsFor = q
			return
		}
		p.planned, p.tried, p.trials = failure, nil, nil
		if q.remedy != nil {
			p.trials = append(p.trials, q.remedy)
		}
		if q.inVain < maxScouts && len(p.cures) < maxCures {
			p.trials = append(p.trials, d.remedies(p)...)
		}
		if q.remedy == nil {
			q.scout = p
		}
	}
	for len(p.trials) > 0 && len(p.tried) < maxTrials && p.next == nil {
		if t := p.trials[0]; d.isOpen(p, t) && !slices.ContainsFunc(p.tried, t.isSameGuess) {
			p.next, p.tried = t, append(p.tried, t)
		}
		p.trials = p.trials[1:]
	}
	if p.next == nil {
		d.giveUp(p)
	}
}

// isOpen reports whether a patient may try a remedy.
func (d *doctor) isOpen(p *patient, t *trial) bool {
	switch {
	case t.system != "":
		return p.system != "" && p.system != t.system
	case t.guess != nil && t.guess.kind == gaps.Key:
		return d.revisions[t.guess.path[0]] < maxRevisions || d.keyWith(t.guess) == d.keys[t.guess.path[0]]
	}
	return !slices.ContainsFunc(t.Mends, func(mend Mend) bool { return slices.Contains(d.banned, mend) || slices.Contains(d.superseded, mend) })
}

// isOutdated reports whether a fact or a key that a patient's last compile rests on has changed since.
func (d *doctor) isOutdated(p *patient) bool {
	for key, text := range p.best.Keys {
		if d.keys[key] != text {
			return true
		}
	}
	return slices.ContainsFunc(d.shared[p.known:], func(path []string) bool {
		return slices.ContainsFunc(p.best.Gaps, func(gap gaps.Gap) bool { return gap.Kind == gaps.Fact && startsWith(path, gap.Path) })
	})
}

func (d *doctor) giveUp(p *patient) {
	d.inquiries[p.planned].inVain++
	d.endInquiry(p)
	if p.sound != nil {
		p.state, p.sound, p.stale = *p.sound, nil, true
		return
	}
	d.discharge(p)
}

func (d *doctor) endInquiry(p *patient) {
	if q := d.inquiries[p.planned]; q != nil && q.scout == p {
		q.scout = nil
	}
	p.planned, p.trials = "", nil
}

func (d *doctor) discharge(p *patient) {
	p.done = true
	d.done++
	if p.best.Err == nil {
		d.noteMissed(p.best)
	}
}

// readmit sends the patients that are done back, if something is true of them.
func (d *doctor) readmit(affected func(*patient) bool) {
	for _, p := range d.patients {
		if !affected(p) {
			continue
		}
		if p.done && !slices.Contains(d.current, p) {
			d.queue = append(d.queue, p)
		}
		if p.done {
			d.done--
		}
		p.done, p.stale = false, true
	}
}
