package job

import (
	"context"
	"path"
	"strings"

	"troupe/pkg/internal/analysis/check"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/awake"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/source"
)

// CheckWork is CompileWork, and checks each catalog. Its spec's Detail is a CheckSpec, and its outcome's a Checked.
const CheckWork = "check"

// CheckSpec says what to look for.
type CheckSpec struct {
	Options check.Options `msgpack:"options"`
	// Candidates may be unused.
	Candidates []check.Candidate `msgpack:"candidates,omitempty"`
}

// Checked is what was found on one node.
type Checked struct {
	Findings []report.Fault `msgpack:"findings,omitempty"`
	Gaps     []check.Gap    `msgpack:"gaps,omitempty"`
	Used     check.Usage    `msgpack:"used,omitempty" redact:"safe"`
}

func init() { works[CheckWork] = checkNode }

func checkNode(ctx context.Context, job *Job) error {
	spec, err := Decode[CheckSpec](job.Spec.Detail)
	if err != nil {
		job.Outcome.Err = diag.Errorf(diag.Internal, "the worker cannot read the job: %v", err)
		return nil
	}
	side := job.Side(0)
	side.Run.RecordReads = len(spec.Candidates) > 0
	var parsed *engine.Node
	side.parsed = func(node *engine.Node) { parsed = node }
	compiled := job.Compile(ctx, side)
	job.Keep(compiled)
	if job.Outcome.Err != nil {
		job.Detail = &Checked{Used: check.Use(spec.Candidates, nil, nil, compiled.Reads)}
		return nil
	}
	index, err := compiled.index()
	if err != nil {
		job.Outcome.Err = diag.From(diag.Internal, err)
		return nil
	}
	spec.Options.ShowValues = job.ShowsValues()
	findings, gaps := job.Check(ctx, side, compiled.Engine, index, &spec.Options, parsed)
	job.Detail = &Checked{
		Findings: check.Faults(findings),
		Gaps:     gaps,
		Used:     check.Use(spec.Candidates, index, compiled.Exports, compiled.Reads),
	}
	return nil
}

// Check checks a catalog against the files of a side. If the native engine made
// it, and it has a cycle, the side is compiled again for the lines of its relationships.
// Parsed, unless nil, is the side's node, and saves parsing its facts if a type asks for one.
func (j *Job) Check(ctx context.Context, side Side, madeBy Engine, catalog *packed.Catalog, options *check.Options, parsed *engine.Node) ([]check.Finding, []check.Gap) {
	limited, cancel := awake.WithTimeout(ctx, j.Spec.Timeout)
	defer cancel()
	code := &checkedCode{ctx: limited, job: j, side: side, parsed: parsed}
	if madeBy == Native {
		code.compile = func() *engine.Result {
			side.Run = engine.Run{Host: side.Run.Host, StoreConfigs: side.Run.StoreConfigs, Relationships: true}
			return j.compileNatively(ctx, side)
		}
	}
	return check.Run(catalog, code, options)
}

// checkedCode implements check.Code.
type checkedCode struct {
	ctx         context.Context // bounds the Ruby of the types
	job         *Job
	parsed      *engine.Node // or nil
	side        Side
	environment *engine.Environment
	compile     func() *engine.Result // nil if it is done, or of no use
	places      map[[2]string]diag.Pos
}

func (c *checkedCode) open() bool {
	if c.environment == nil {
		c.environment, _ = c.job.executor.environments.get(c.side.Code, &c.side.Options) // a compile reports the failure
	}
	return c.environment != nil
}

func (c *checkedCode) Agent() restype.Agent {
	if !c.open() {
		return nil
	}
	return c.side.verdicts.Over(c.environment.Agent(c.ctx, func() *value.Hash {
		if c.parsed == nil {
			c.parsed, _, _ = inventory.Parse(&c.side.Node) // the compile has reported a failure
		}
		if c.parsed == nil {
			return nil
		}
		value.Freeze(c.parsed.Facts)
		return c.parsed.Facts
	}))
}

// withFile calls use with the path that a reference stands for, if there is such a module. It reports whether it could look.
func (c *checkedCode) withFile(reference string, use func(files *source.Reader, name string)) bool {
	return c.open() && c.environment.Inspect(c.job.Host, func(modules *loader.Loader, files *source.Reader) {
		// The loader's tables outlive the catalog that the reference points into.
		name, rest, _ := strings.Cut(strings.Clone(reference), "/")
		if module := modules.Module(files, name); module != nil {
			use(files, path.Join(module.Path, "files", rest))
		}
	}) == nil
}

func (c *checkedCode) HasFile(reference string) (found bool) {
	looked := c.withFile(reference, func(files *source.Reader, name string) { found = files.Kind(name) != source.Absent })
	return found || !looked
}

func (c *checkedCode) ReadFile(reference string) (content string, ok bool) {
	c.withFile(reference, func(files *source.Reader, name string) {
		text, err := files.Read(name)
		content, ok = text, err == nil
	})
	return content, ok
}

func (c *checkedCode) Place(first, then string) diag.Pos {
	if c.compile != nil {
		c.places = map[[2]string]diag.Pos{}
		for _, r := range c.compile().Relationships {
			c.places[[2]string{r.First, r.Then}] = r.Pos
		}
		c.compile = nil
	}
	return c.places[[2]string{first, then}]
}
