package eval

import (
	"sync/atomic"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
)

// Most statements of a class or a defined type do on one node just what they did on another. So
// they are recorded as guards and effects: the questions that each asked, with their answers, and
// the variables, resources and arrows that it made. Where the guards hold, the effects stand in for it.
//
// That must not be observable. So:
//
//   - A statement is repeated whole or not at all. Its guards come before its effects, and are asked
//     of the compile as it is then. Guards change nothing, and effects cannot fail: whatever would
//     make one fail is a guard. So every error comes from code that runs, with its true chain of calls.
//   - A statement is recorded only if all that it learns of the node is a question, and all that it
//     does is an effect. Anything else spoils the record, which then ends before that statement.
//     Spoiling is the default: for an expression (isFollowed), a function (followCall), and the
//     methods of function.Compile and function.Scope, which a test lists.
//   - No other body runs within a record. A defined resource is only declared, and a statement that
//     evaluates a class is spoiled. So a child that differs does not spoil its parent.
//   - Effects are made as code makes them. Resource defaults, tags, containment, collectors and
//     overrides all meet a repeated resource as they would any other.
//   - Ruby and arrows change collections in place, so it matters which ones are the same. An effect
//     makes new ones, and a statement that keeps one of another's, or one twice, is spoiled.
//     Nothing changes a collection within a record, as no Ruby runs there.
//   - A compile that is watched step by step, for its gaps, or with decoys for its secrets, reuses no
//     statement. Other reads of files, which a diff needs, are effects: see source.Recorder.

const (
	maxRemembered = 16 << 20 // bytes in all the trees of a program's statements
	maxElements   = 400      // of a value: a larger one costs about as much to compare as to use
	maxBranches   = 1024     // about as many as a defined type has titles in a fleet
	// Reuse ends at half the limit of depth, so that a statement never passes where it would have hit that.
	maxReusedDepth = budget.MaxDepth / 2
)

// statement is one of a block that is reused.
type statement struct {
	// known has the passages that start here. It branches on this statement's guards alone: where
	// those of a later one fail, the passage ends, and that statement's own tree takes over.
	known reuse.Tree[question, *passage]
	// futile counts the records in a row that came to nothing, and waited the runs since the last.
	// Either may lose a count to another compile.
	futile, waited atomic.Int32
	// nodes counts the first few that ran it, and node is the hash of the latest one's name.
	nodes, node atomic.Uint32
	code        expr
}

// reusedBlock is a row of statements in a class or a defined type.
type reusedBlock struct {
	statements []statement
	valued     bool // something reads the value of the last
	binds      bool // the first is no code of the body's, but gives the parameters their defaults and checks them
}

// reused is sequence for statements that may be reused.
func (t *translator) reused(nodes []syntax.Node) expr {
	b := &reusedBlock{statements: make([]statement, len(nodes)), valued: !t.unused[nodes[len(nodes)-1]]}
	for i, node := range nodes {
		b.statements[i].code = t.expr(node)
	}
	return func(f *frame) value.Value { return b.run(f, 0) }
}

// reusedBody is reused for the whole of a class or a defined type that has parameters.
func (t *translator) reusedBody(u *unit, nodes []syntax.Node) {
	b := &reusedBlock{statements: make([]statement, 1+len(nodes)), binds: true}
	b.statements[0].code = bindRecorded
	for i, node := range nodes {
		b.statements[1+i].code = t.expr(node)
	}
	u.body, u.bindingBody = func(f *frame) value.Value { return b.run(f, 1) }, b
}

func bindRecorded(f *frame) value.Value {
	c, r := f.c, f.scope.resource
	if c.record != nil {
		c.record.hearParameters()
	}
	c.bindDefaults(f, nil)
	if r.kind == classType {
		if value.Truthy(r.stageName()) {
			c.spoil()
		} else if c.record != nil {
			c.record.ask(question{kind: askMainStage}, subject{})
		}
		c.addToStage(r)
	}
	return value.Undef
}

// isDue is asked before a statement runs. It is false until the third node, as much code is one role's
// own, and then for longer after each record that came to nothing.
func (s *statement) isDue(c *compile) bool {
	const enoughNodes, longest = 3, 9
	if s.nodes.Load() < enoughNodes {
		if node := hashName(c.node.Name); s.node.Swap(node) == node || s.nodes.Add(1) < enoughNodes {
			return false
		}
	}
	if s.waited.Add(1) < 1<<min(s.futile.Load(), longest) {
		return false
	}
	s.waited.Store(0)
	return true
}

func (s *statement) noteAttempt(kept bool) {
	if kept {
		s.futile.Store(0)
	} else {
		s.futile.Add(1)
	}
}

// worthReusing leaves out blocks that cost less to run than to recall.
func worthReusing(nodes []syntax.Node) bool {
	const enough = 12
	weight := 0
	walkBody(nodes, func(node syntax.Node) bool {
		switch weight++; node.(type) {
		case *syntax.Call, *syntax.MethodCall, *syntax.Resource:
			weight += enough / 2
		}
		return weight < enough
	})
	return weight >= enough
}

func (b *reusedBlock) run(f *frame, from int) (result value.Value) {
	c, result := f.c, value.Undef
	if !c.reusing || c.record != nil || f.scope.locals != f || c.budget.Depth() >= maxReusedDepth || c.files.Filling() {
		for i := from; i < len(b.statements); i++ {
			result = b.statements[i].code(f)
		}
		return result
	}
	store := &c.program.store
	for i := from; i < len(b.statements); {
		s := &b.statements[i]
		var done int
		var novel bool
		recalled := !s.known.IsEmpty()
		if recalled {
			done, novel, result = s.repeat(f, b.binds && i == 0)
		}
		switch {
		case done > 0:
			i += done
		case (!recalled || s.known.WorthRecording(store)) && !novel && s.isDue(c) && !store.Full():
			done, result = b.record(f, i)
			i += done
		default:
			result = s.code(f)
			i++
		}
	}
	return result
}

// repeat returns how many statements from s on it has stood in for, and the value of the last.
func (s *statement) repeat(f *frame, binds bool) (done int, novel bool, result value.Value) {
	c := f.c
	asking := true
	defer reuse.Forgive(&asking)
	p, novel := s.recall(f)
	if p == nil {
		return 0, novel, nil
	}
	from := extent{guards: p.rows[0].guards}
	for i := range p.rows {
		r := &p.rows[i]
		if !p.holds(f, from, r) {
			break
		}
		asking = false
		result = p.apply(f, from, r)
		if own := f.scope.resource; binds && i == 0 && own.kind == classType {
			c.addToStage(own)
		}
		asking, from = true, r.extent
		done++
	}
	c.repeated += done
	return done, false, result
}

// recall returns a passage whose first guards hold, or nil. Nodes tend to go the same way, and
// a guess costs a few misses of the cache where the way through a tree costs a dozen.
func (s *statement) recall(f *frame) (p *passage, novel bool) {
	c := f.c
	before := c.latest
	if before != nil {
		if p = before.next.Load(); p != nil && p.first == s && f.agrees(p.guards[:p.rows[0].guards]) {
			s.known.Served()
			c.latest = p
			return p, false
		}
	}
	if !s.known.WorthRecalling() {
		return nil, false
	}
	found, novel := s.known.Recall(&c.program.store, c.node.Name, f.ask)
	if found == nil {
		return nil, novel
	}
	c.latest = *found
	if before != nil {
		before.next.Store(*found)
	}
	return *found, false
}

// record runs statements from the first on, until one spoils the record. It returns how many ran.
func (b *reusedBlock) record(f *frame, first int) (done int, result value.Value) {
	r := f.c.startRecord(f)
	defer r.end(&b.statements[first])
	for i := first; i < len(b.statements) && f.c.record == r; i++ {
		r.open()
		result = b.statements[i].code(f)
		done++
		if f.c.record == r && !r.seal(result, b.valued && i == len(b.statements)-1) {
			f.c.spoil()
		}
	}
	return done, result
}

// isFollowed reports whether a record hears all that an expression of this kind itself learns and does.
func isFollowed(node syntax.Node) bool {
	switch node.(type) {
	case *syntax.Regexp, *syntax.TypeName, *syntax.Variable, *syntax.Interpolation, *syntax.Heredoc, *syntax.Array, *syntax.Hash,
		*syntax.Paren, *syntax.Unary, *syntax.Binary, *syntax.Assign, *syntax.Access, *syntax.Call, *syntax.MethodCall, *syntax.Block,
		*syntax.If, *syntax.Case, *syntax.Selector, *syntax.Resource, *syntax.Relationship, *syntax.RenderText, *syntax.RenderExpr:
		return true
	}
	return false
}

func spoiling(code expr) expr {
	return func(f *frame) value.Value {
		f.c.spoil()
		return code(f)
	}
}
