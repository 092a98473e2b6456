package plugin

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// judgedType returns the class of the session's type, or nil if that is broken.
func (s *session) judgedType() *interp.Class {
	var class *interp.Class
	if s.agent.broken == "" {
		raised, need := s.attempt(func() { class = s.loadForAgent(s.agent.typeName) })
		s.agent.broken = need
		if raised != nil {
			s.agent.broken = "Ruby that fails in troupe"
		}
	}
	return class
}

// loadForAgent declines unless a module's type is the same on any machine.
func (s *session) loadForAgent(name string) *interp.Class {
	class, ok := s.resourceType(name).(*interp.Class)
	switch {
	case !ok:
		panic(passOver("a file that defines it"))
	case s.agent.unsure["puppet/type/"+name+".rb"]:
		panic(passOver(needsMachine))
	}
	return class
}

// examine takes the index of the provider for a resource that names none, or anyProvider.
func (s *session) examine(source restype.Resource, provider int) *restype.Verdict {
	class := s.judgedType()
	if class == nil {
		return &restype.Verdict{Needs: s.agent.broken, Unjudged: true}
	} else if strings.Contains(source.Title, restype.StandIn) && s.agent.node.search.mask == nil {
		return &restype.Verdict{Needs: needsValue}
	}
	verdict, r, decoy := &restype.Verdict{}, s.newResource(class, source), s.newResource(class, source)
	if provider != anyProvider {
		r.providers = r.draft().providerClasses()[provider : provider+1]
		decoy.providers = r.providers
	}
	r.mask = s.agent.node.search.mask
	r.readParameters()
	raised := r.judge(verdict)
	if raised == nil {
		return verdict
	}
	_, declared := raised.Payload.(*misfit)
	switch {
	case r.mask != nil:
		return &restype.Verdict{Needs: cmp.Or(r.need, needsCatalog)}
	case r.doubtful && r.setting == "":
		return &restype.Verdict{Needs: cmp.Or(r.need, needsValue)}
	case (!declared || s.agent.tookForUnix) && s.agent.node.ask(nodeQuestion{kind: askFact, name: "kernel"}) == value.String("windows"):
		// There, Ruby and Puppet have other ideas of a path.
		return &restype.Verdict{Needs: needsWindows}
	}
	refusal := r.refusal(raised)
	// What the same resource with other secrets is told too cannot rest on them.
	decoy.readParameters()
	if decoy.disguiseSecrets() {
		other := decoy.judge(&restype.Verdict{})
		refusal.Revealing = other == nil || decoy.refusal(other).Message != refusal.Message
	}
	return &restype.Verdict{Refusal: refusal}
}

// judge fills a verdict, or returns what the agent would stop with.
func (r *agentResource) judge(verdict *restype.Verdict) *interp.Exception {
	raised, need := r.attempt(r.create)
	if raised == nil && need == "" {
		r.attempt(func() { verdict.Key = r.key() })
		// The Resource API hands Puppet a hash, whose name becomes the title.
		verdict.LosesTitle, verdict.Lacks = r.draft().rules.api != nil && r.draft().attribute("name") != nil, r.unset
		raised = r.relate(verdict)
	}
	r.passOver(need)
	verdict.Needs = r.need
	return raised
}

// key is spelt so that it equals a title only if it is one string.
func (r *agentResource) key() string {
	if !interp.Truthy(r.vm.Send(r.class, "isomorphic?")) {
		return ""
	}
	values := r.vm.ToAry(r.vm.Send(r.vm.Send(r.object, "uniqueness_key"), "flatten"))
	if text, ok := values.At(0).(*interp.String); ok && values.Len() == 1 {
		return strings.Clone(text.Text())
	} else if !slices.ContainsFunc(values.Elems(), interp.Truthy) {
		return ""
	}
	return "\x00" + r.vm.Inspect(values)
}

func (r *agentResource) readParameters() {
	r.given = interp.NewHash(0)
	parameters, _ := decoded(r.source.Parameters).(catalog.Hash)
	for _, entry := range parameters {
		v, known := rubyOf(entry.Value)
		if !known {
			v = r.unknown(needsValue)
		}
		r.given.Set(interp.Symbol(strings.ToLower(entry.Key)), v)
	}
	names, _ := decoded(r.source.Sensitive).([]any)
	for _, name := range names {
		if text, ok := name.(string); ok {
			r.sensitive = append(r.sensitive, text)
		}
	}
}

func decoded(packed string) any {
	if packed == "" {
		return nil
	}
	v, _ := catalog.DecodeValue([]byte(packed), catalog.Msgpack) // the catalog's index has vetted it
	return v
}

// rubyOf reports false for a value with a part that only the agent has: a Deferred or other rich value, or a secret.
func rubyOf(data any) (v interp.Value, known bool) {
	switch data := data.(type) {
	case nil:
		return nil, true
	case string:
		return interp.NewString(data), !strings.Contains(data, restype.StandIn)
	case bool:
		return interp.Bool(data), true
	case int64:
		return interp.Int(data), true
	case *big.Int:
		return interp.NewInteger(data), true
	case float64:
		return interp.Float(data), true
	case []any:
		items := make([]interp.Value, len(data))
		for i := range data {
			if items[i], known = rubyOf(data[i]); !known {
				return nil, false
			}
		}
		return interp.NewArray(items...), true
	case catalog.Hash:
		hash := interp.NewHash(len(data))
		for _, entry := range data {
			if v, known = rubyOf(entry.Value); !known || entry.Key == "__ptype" {
				return nil, false
			}
			hash.SetString(entry.Key, v)
		}
		return hash, true
	}
	return nil, false
}

const (
	maxQuoted  = 200 // bytes of a value
	maxRefusal = 500 // characters of a message
)

func (r *agentResource) refusal(raised *interp.Exception) *restype.Refusal {
	oneLine := func(text string) string {
		letters := []rune(strings.Join(strings.Fields(text), " "))
		if len(letters) > maxRefusal {
			return string(letters[:maxRefusal]) + "…"
		}
		return string(letters)
	}
	if fault, declared := raised.Payload.(*misfit); declared && r.setting != "" {
		var shown string
		r.attempt(func() {
			if text, ok := fault.value.(*interp.String); ok {
				shown = " '" + text.Text() + "'"
			} else if fault.value != nil {
				shown = " " + r.vm.Inspect(fault.value)
			}
		})
		if len(shown) > maxQuoted {
			shown = ""
		}
		wants := " must " + oneLine(fault.wants)
		return &restype.Refusal{Message: r.setting + shown + wants, Discreet: r.setting + wants}
	}
	refusal := &restype.Refusal{Discreet: "its type refuses it", Pos: raised.Pos}
	var words string
	r.attempt(func() { words = oneLine(r.vm.Message(raised)) })
	if r.setting != "" {
		refusal.Discreet = "its type refuses its " + r.setting
	}
	refusal.Message = refusal.Discreet
	if words != "" {
		refusal.Message += ": " + words
	}
	return refusal
}

// secretNames are those of attributes that often hold a secret which is not marked.
var secretNames = regexp.MustCompile(`^(command|content|environment|line|value)$|pass|secret|token|credential|private|key$`)

// disguiseSecrets reports whether there were any.
func (r *agentResource) disguiseSecrets() (found bool) {
	for _, key := range r.given.Keys() {
		name := r.vm.ToS(key)
		if a := r.draft().attribute(name); slices.Contains(r.sensitive, name) || secretNames.MatchString(name) || a != nil && a.rules.sensitive {
			r.given.Set(key, disguised(option(r.given, name)))
			found = true
		}
	}
	return found
}

// disguised keeps a value's form, so that it is likely to be judged alike.
func disguised(v interp.Value) interp.Value {
	switch v := v.(type) {
	case interp.Int:
		return v ^ 1
	case interp.Float:
		return v * 1.5
	case *interp.Bignum:
		return interp.Int(0)
	case *interp.String:
		text := strings.Map(nextOfKind, v.Text())
		if text == v.Text() && text != "" {
			text = "0" + text
		}
		return interp.NewString(text)
	case *interp.Array:
		items := interp.NewArray()
		for _, item := range v.Elems() {
			items.Push(disguised(item))
		}
		return items
	case *interp.Hash:
		hash := interp.NewHash(v.Len())
		for key, item := range v.All() {
			hash.Set(disguised(key), disguised(item))
		}
		return hash
	}
	return v
}

func nextOfKind(letter rune) rune {
	for _, kind := range [...][2]rune{{'0', '9'}, {'a', 'f'}, {'g', 'z'}, {'A', 'F'}, {'G', 'Z'}} {
		if letter == kind[1] {
			return kind[0]
		} else if kind[0] <= letter && letter < kind[1] {
			return letter + 1
		}
	}
	if letter > '~' {
		return 'x'
	}
	return letter
}
