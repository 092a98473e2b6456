package plugin

import (
	"context"
	"hash/maphash"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// The files agent_*.go are the agent's side of Puppet's API for types: what runs when it loads a catalog.
//
// Each type has VMs of its own, which serve one node after another and have no host. So a refusal
// counts only if a new VM gives it: no earlier resource can have caused it, or show in its words.
// Whatever only the agent knows declines, and the step that needed it is passed over.

// Agents judges the resources of an environment's catalogs. It is safe for concurrent use.
type Agents struct {
	plugins *plugins
	modules *loader.Loader
	tree    *source.Tree

	types     source.Table[string, *moduleType] // nil for a type that no module has
	providers source.Table[[2]string, bool]
	verdicts  source.Table[fingerprint, *verdictTree]
	seen      source.Sightings[fingerprint]
	store     reuse.Store
}

// verdictTree holds the verdicts on equal resources, by what they asked of the node.
type verdictTree = reuse.Tree[nodeQuestion, restype.Verdict]

const (
	maxVerdictBytes    = 16 << 20
	maxVerdictBranches = 1024 // a search has about one for each role
	verdictSize        = 256  // a guess at one, with its place in the table
)

// NewAgents returns the agents that would get the plugins of these modules.
func NewAgents(s *settings.Settings, modules *loader.Loader, tree *source.Tree) *Agents {
	texts := &reuse.Texts{}
	a := &Agents{plugins: New(s, texts).(*plugins), modules: modules, tree: tree}
	a.store = reuse.Store{MaxBytes: maxVerdictBytes, MaxElements: maxElements, MaxBranches: maxVerdictBranches, Texts: texts}
	return a
}

func (a *Agents) reader() *source.Reader { return source.NewReader(a.tree, host.None{}, nil, nil) }

// Of returns a node's agent, which works until ctx ends. It asks for the facts only if a type does.
func (a *Agents) Of(ctx context.Context, facts func() *value.Hash) restype.Agent {
	return &nodeAgent{Agents: a, budget: budget.New(ctx), facts: sync.OnceValue(facts)}
}

// nodeAgent implements restype.Agent.
type nodeAgent struct {
	*Agents
	budget *budget.Budget
	facts  func() *value.Hash
	record []reuse.Step[nodeQuestion] // of the resource in hand
	search catalogSearch
}

// moduleType is a type whose Ruby is on the module path.
type moduleType struct {
	name  string
	shown atomic.Pointer[mask] // to its searches

	mu   sync.Mutex
	idle []*session
}

func (a *Agents) moduleType(typeName string) *moduleType {
	if t, known := a.types.Load(typeName); known {
		return t
	}
	typeName = strings.Clone(typeName)
	var t *moduleType
	if name := strings.ToLower(typeName); restype.Builtin(name, a.plugins.settings.Release) == nil {
		_ = diag.Catch(func() { // the compile has reported such a failure
			if a.modules.FindResourceType(a.reader(), name) != "" {
				t = &moduleType{name: name}
				t.shown.Store(&mask{})
			}
		})
	}
	return a.types.LoadOrStore(typeName, t)
}

func (n *nodeAgent) Judge(typeName string) restype.Judge {
	if t := n.moduleType(typeName); t != nil {
		return judge{n, t}
	}
	return nil
}

// providedName finds the calls of provide, with the name if that is spelt out.
var providedName = regexp.MustCompile(`\.provide\b[\s(]*(?:(?::|:?['"])(\w+)['"]?(?:[\s,)]|$))?`)

// MayHaveProvider reads the providers' files, and runs none: one may define its provider only on some machines.
func (a *Agents) MayHaveProvider(typeName, provider string) bool {
	if has, known := a.providers.Load([2]string{typeName, provider}); known {
		return has
	}
	name := strings.ToLower(typeName)
	has := slices.Contains(ownProviders(name), provider)
	failure := diag.Catch(func() {
		s := a.newSession(name)
		has = has || slices.ContainsFunc(s.providerFiles(name), func(file string) bool {
			content, err := s.compile.Files().Read(s.Find(file))
			return err != nil || path.Base(file) == provider+".rb" ||
				slices.ContainsFunc(providedName.FindAllStringSubmatch(content, -1), func(match []string) bool {
					return match[1] == "" || strings.EqualFold(match[1], provider)
				})
		})
	})
	return a.providers.LoadOrStore([2]string{strings.Clone(typeName), strings.Clone(provider)}, has || failure != nil)
}

// judge implements restype.Judge.
type judge struct {
	*nodeAgent
	*moduleType
}

func (j judge) Examine(r restype.Resource) *restype.Verdict { return j.verdict(fingerprintOf(r), r) }

// verdict keeps one only when its key comes a second time, which leaves out what is one node's own.
func (j judge) verdict(key fingerprint, r restype.Resource) *restype.Verdict {
	visits := j.search.visits
	tree, common := j.verdicts.Load(key)
	if common {
		known, novel := tree.Recall(&j.store, "", j.answer)
		if known != nil {
			return known
		}
		j.search.visits, common = visits, !novel
	} else {
		common = j.seen.Again(key)
	}
	verdict, lasting := j.run(r)
	if common && lasting && !j.store.Full() && !j.plugins.settings.NoReuse {
		files := j.reader()
		j.store.Grow(files, verdictSize)
		j.verdicts.LoadOrStore(key, &verdictTree{}).Keep(&j.store, files, j.record, func(*reuse.Copier) restype.Verdict { return *verdict })
	}
	return verdict
}

// run reports whether the verdict would be the same another time, which it need not be at a limit or under a mask.
func (j judge) run(r restype.Resource) (verdict *restype.Verdict, lasting bool) {
	j.record = j.record[:0]
	failure := diag.Catch(func() {
		var providers int
		if verdict, providers = j.confirmed(r, anyProvider); verdict.Needs == needsProvider {
			verdict = withEachProvider(providers, func(provider int) *restype.Verdict {
				verdict, _ := j.confirmed(r, provider)
				return verdict
			})
		}
	})
	if failure != nil {
		return &restype.Verdict{Needs: needOf(failure), Unjudged: true}, false
	}
	return verdict, !strings.HasPrefix(verdict.Needs, needsUnmasked)
}

// confirmed examines a resource, and again in a new VM if a used one refuses it. It also counts the type's providers.
func (j judge) confirmed(r restype.Resource, provider int) (verdict *restype.Verdict, providers int) {
	asked, visits := len(j.record), j.search.visits
	examine := func(s *session) {
		j.record, j.search.visits = j.record[:asked], visits
		if failure := j.within(s, func(s *session) { verdict = s.examine(r, provider) }); failure != nil {
			panic(failure)
		}
	}
	s, used := j.take()
	examine(s)
	if used && verdict.Refusal != nil {
		s = j.newSession(j.name)
		examine(s)
	}
	if draft, ok := classData[*typeDraft](s.types[j.name]); ok && draft.providers != nil {
		providers = draft.providers.Len()
	}
	j.putBack(s)
	return verdict, providers
}

func (j judge) Has(attribute string) (has bool) {
	s, _ := j.take()
	failure := j.within(s, func(s *session) {
		class := s.judgedType()
		has = class == nil || class.Data.(*typeDraft).has(attribute)
	})
	if failure == nil {
		j.putBack(s)
	}
	return has || failure != nil
}

func (j judge) take() (s *session, used bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if last := len(j.idle) - 1; last >= 0 {
		s, j.idle = j.idle[last], j.idle[:last]
		return s, true
	}
	return j.newSession(j.name), false
}

func (t *moduleType) putBack(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.idle = append(t.idle, s)
}

// within lends a session to this node. After a failure, the session is of no further use.
func (n *nodeAgent) within(s *session, work func(*session)) (failure *diag.Error) {
	s.agent.node, s.vm.Budget = n, n.budget
	depth := n.budget.Depth()
	defer func() {
		s.agent.node = nil
		n.budget.Unwind(depth)
		if cause := recover(); cause != nil {
			failure = diag.Errorf(diag.Internal, "%v", cause)
		}
	}()
	return diag.Catch(func() { s.enter(func() { work(s) }) })
}

// fingerprint stands for a resource, with too many bits for two to share it.
type fingerprint [2]uint64

var fingerprintSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func fingerprintOf(r restype.Resource) fingerprint {
	return fingerprint{maphash.Comparable(fingerprintSeeds[0], r), maphash.Comparable(fingerprintSeeds[1], r)}
}

// nodeQuestion is all that a type's Ruby can learn of a node, besides the resource in hand.
type nodeQuestion struct {
	kind           nodeQuestionKind
	typeName, name string
}

type nodeQuestionKind uint8

const (
	askFact nodeQuestionKind = iota
	askTypes
	askAll
	askOne
)

// Kept is part of reuse.Question.
func (q nodeQuestion) Kept(*reuse.Copier) nodeQuestion {
	return nodeQuestion{q.kind, strings.Clone(q.typeName), strings.Clone(q.name)}
}

// answer gives a fact or nil, and else a digest of a part of the catalog.
func (n *nodeAgent) answer(q *nodeQuestion) value.Value {
	if q.kind != askFact {
		return n.searched(q)
	}
	facts := n.facts()
	if facts == nil {
		return nil
	}
	var fact value.Value = facts
	for key := range strings.SplitSeq(q.name, ".") {
		section, ok := fact.(*value.Hash)
		if !ok {
			return nil
		}
		fact = section.Field(key)
	}
	return fact
}

func (n *nodeAgent) ask(q nodeQuestion) value.Value {
	answer := n.answer(&q)
	n.record = append(n.record, reuse.Step[nodeQuestion]{Question: q, Answer: answer})
	return answer
}
