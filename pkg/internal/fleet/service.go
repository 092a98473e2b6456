package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/input/puppetdb"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/settings"
	"troupe/proto"
)

// A Service compiles nodes one at a time, as their agents ask. Unlike a run it has no end, so it
// keeps nothing of a node, and asks PuppetDB afresh for each. It uses no stand-in of any kind.
// It is safe for concurrent use.
type Service struct {
	session     *Session
	request     Request
	version     string
	pool        *dispatch.Pool
	puppetDB    *puppetdb.Client      // or nil
	classifier  *inventory.Classifier // or nil
	classifying chan struct{}
	noted       sync.Map
}

// Service checks the request, and joins the pool. No worker is sent the keys. The caller must close the service.
func (s *Session) Service(ctx context.Context, request Request, keys ...string) (_ *Service, err error) {
	if err := request.check(); err != nil {
		return nil, err
	} else if request.Code.Eyaml != code.Decrypt {
		return nil, errors.New("agents apply what is served, so serve takes no --eyaml placeholder, wherever it is set")
	}
	v, site, classifier := &Service{session: s, request: request}, &request.Nodes.Site, request.Nodes.Classifier
	release, known := settings.ParseRelease(request.Code.Puppet)
	if !known {
		return nil, fmt.Errorf("--puppet: %q is no version of Puppet that troupe knows", request.Code.Puppet)
	}
	v.version = release.Version
	if classifier.Command != "" {
		if v.classifier, err = classifier.open(); err != nil {
			return nil, err
		}
		v.classifying = make(chan struct{}, cmp.Or(classifier.Jobs, 2*runtime.GOMAXPROCS(0)))
	}
	if v.puppetDB, err = site.client(); err != nil {
		return nil, err
	}
	for _, key := range append(keys, site.PuppetDB.Key, site.TokenFile) {
		s.keys.Add(paths.Absolute(key))
	}
	v.pool, _, err = s.connect(ctx)
	return v, err
}

// Close drops the connections to PuppetDB.
func (v *Service) Close() {
	if v.puppetDB != nil {
		v.puppetDB.Close()
	}
}

// PuppetVersion is that of the language, such as 8.11.0.
func (v *Service) PuppetVersion() string { return v.version }

// PuppetDB returns nil if there is none.
func (v *Service) PuppetDB() *puppetdb.Client { return v.puppetDB }

// Open returns an environment as it lies on the disk, and runs its config_version.
func (v *Service) Open(ctx context.Context, name, folder string) (code.Side, error) {
	options := v.request.Code
	options.Folder, options.Environment, options.EnvironmentPath = folder, name, ""
	opener := code.Opener{StandIns: &code.StandIns{}, Keys: &v.session.keys, Note: v.noteOnce, Version: v.request.runConfigVersion}
	return opener.Open(ctx, options)
}

func (v *Service) noteOnce(note string) {
	if _, known := v.noted.LoadOrStore(note, true); !known {
		v.session.config.Log(note)
	}
}

// Forget frees all that was kept for a side that will not be compiled again.
func (v *Service) Forget(side code.Side) {
	v.pool.Forget(side.Snapshot)
	if v.session.own != nil {
		v.session.own.Forget(side.Snapshot)
	}
}

// Trace begins a trace, of which a Compile with the context that it returns is a part.
func (v *Service) Trace(ctx context.Context, name string, attributes ...attribute.KeyValue) (context.Context, trace.Span) {
	return v.session.tracer.StartRequest(ctx, name, attributes...)
}

// StoredFacts returns the hash of a node's facts in PuppetDB, or nil if there are none.
func (v *Service) StoredFacts(ctx context.Context, node string) (json.RawMessage, error) {
	if v.puppetDB == nil {
		return nil, nil
	}
	return v.puppetDB.Facts(ctx, node)
}

// Classify gives a node the classifier's answer, and returns the environment that this names, or "".
func (v *Service) Classify(ctx context.Context, node *inventory.Node) (string, *diag.Error) {
	if v.classifier == nil {
		return "", nil
	}
	v.classifying <- struct{}{}
	v.classifier.Classify(ctx, node)
	<-v.classifying
	if node.Err != nil {
		return "", v.session.advise(node.Err)
	}
	return node.NamedEnvironment()
}

// Serving says in what forms a catalog is wanted.
type Serving struct {
	Format catalog.Format
	Store  *puppetdb.Run // or nil
}

// Served is what became of a node.
type Served struct {
	*job.Outcome
	// Catalog and Exports are in the format that was asked for, and Stored is for puppetdb.ReplaceCatalog.
	Catalog, Exports, Stored []byte
	files                    []proto.File
}

// Release gives up the documents' memory.
func (s *Served) Release() { job.Recycle(s.files) }

// Compile has a node compiled. Its error is the pool's; the node's own is in the result.
func (v *Service) Compile(ctx context.Context, side code.Side, node *inventory.Node, wanted Serving) (*Served, error) {
	around := &site{id: rand.Text(), puppetDB: v.puppetDB}
	if v.puppetDB != nil {
		around.memo = puppetdb.NewMemo(v.puppetDB)
	}
	spec := job.Spec{
		Work: job.ServeWork, Sides: []engine.Options{side.Options}, Format: wanted.Format, Site: around.spec(nil),
		Engine: v.request.Engine, Timeout: v.request.Timeout, TraceLevel: v.request.TraceLevel, TraceSlow: v.request.TraceSlow,
		Secrets: job.HideUnproven, Detail: job.Encode(&job.ServeSpec{Store: wanted.Store}),
	}
	only, failure := jobFor(node, []code.Side{side}, spec.Sides)
	if failure != nil {
		return &Served{Outcome: &job.Outcome{Err: failure}}, nil
	}
	served := &Served{}
	batch := &dispatch.Batch{
		Name: spec.Work, Nested: true, Attributes: []attribute.KeyValue{attribute.String("troupe.environment", side.Options.Environment)},
		Spec: job.Encode(&spec), Features: spec.Features(), Answer: around.answer,
		Jobs: func(yield func(*dispatch.Job, error) bool) { yield(only, nil) },
		Handle: func(done *dispatch.Job, result *proto.Result) error {
			served.Outcome, served.files = outcomeOf(result), result.Files
			job.Describe(done.Span(), served.Outcome)
			return nil
		},
	}
	if spec.Engine == job.Puppet {
		batch.Lane = proto.Fallback
	}
	if err := v.pool.Run(ctx, batch); err != nil {
		return nil, err
	}
	served.Err = v.session.advise(served.Err)
	for _, file := range served.files {
		switch file.Name {
		case job.ExportsFile:
			served.Exports = file.Data
		case job.StoredFile:
			served.Stored = file.Data
		case string(wanted.Format):
			served.Catalog = file.Data
		}
	}
	return served, nil
}
