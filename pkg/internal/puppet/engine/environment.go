package engine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/eval"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/hiera"
	"troupe/pkg/internal/puppet/plugin"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
	"troupe/pkg/internal/timefmt"
	"troupe/pkg/snapshot"
)

// Environment is code that is ready to compile nodes. It is safe for concurrent use.
type Environment struct {
	code       *snapshot.Snapshot
	options    Options
	extensions Extensions
	cache      *source.Cache
	settings   *settings.Settings
	configured *source.Entry[*settings.Settings] // the settings, with the reads behind them
	tables     atomic.Pointer[tables]
	version    versionCommand
	stubs      []stub
	missing    map[string]value.Value
}

// tables is all that has been worked out from the code. It is dropped whole when it outgrows the cache.
type tables struct {
	tree    *source.Tree
	program *eval.Program
	agents  func() *plugin.Agents // made when a check first needs them
}

// Open checks the options and reads environment.conf. Environments may share a
// cache. The error is of kind Input if the options are wrong, and of another if the code is.
func Open(code *snapshot.Snapshot, options Options, extensions Extensions, cache *source.Cache) (*Environment, error) {
	e := &Environment{code: code, options: options, extensions: extensions, cache: cache}
	if !path.IsAbs(options.Code) {
		return nil, diag.Errorf(diag.Input, "the path of the code, '%s', is not absolute", options.Code)
	}
	failure := diag.Catch(func() {
		reader := source.NewReader(source.NewTree(code, cache), host.None{}, nil, nil)
		if !reader.Covers(options.Code) || reader.Kind(options.Code) != source.Folder {
			panic(diag.Errorf(diag.Input, "there is no folder of code at %s", options.Code))
		}
		e.configured = source.Learn(reader, func() *settings.Settings { return loadSettings(reader, options) })
		e.settings = e.configured.Use(reader)
		e.readStandIns()
	})
	if failure != nil {
		return nil, failure
	}
	e.tables.Store(e.newTables(nil))
	return e, nil
}

func loadSettings(reader *source.Reader, options Options) *settings.Settings {
	set := maps.Clone(options.Settings)
	if options.HieraConfig != "" {
		set = withEntry(set, "hiera_config", options.HieraConfig)
	}
	s := settings.Load(reader, settings.Given{
		Code: path.Clean(options.Code), Environment: cmp.Or(options.Environment, "production"), Puppet: cmp.Or(options.Puppet, "8"),
		BaseModulePath: options.BaseModulePath, ServerName: options.ServerFacts["servername"], Set: set,
	})
	zone, err := timefmt.LoadLocal(options.TimeZone)
	if err != nil {
		panic(diag.Errorf(diag.Input, "the server's time zone, %q, is unknown; give a name such as Europe/Berlin", options.TimeZone))
	}
	s.TimeZone, s.IPv6, s.Gems = zone, options.IPv6, options.Gems
	s.NoReuse = options.NoReuse
	s.EyamlPlaceholder, s.EyamlPrivateKey = options.EyamlPlaceholder, options.EyamlPrivateKey
	return s
}

func withEntry[V any](table map[string]V, key string, v V) map[string]V {
	if table == nil {
		table = map[string]V{}
	}
	table[key] = v
	return table
}

func (e *Environment) newTables(lacking []string) *tables {
	tree, program := source.NewTree(e.code, e.cache, lacking...), eval.NewProgram(e.settings, e.services())
	return &tables{tree, program, sync.OnceValue(func() *plugin.Agents { return plugin.NewAgents(e.settings, program.Loader(), tree) })}
}

// tablesFor returns the tables that suit a host. A module path often names folders that only the
// server has. Each search for a module passes those, and none could be remembered if it asked the host.
func (e *Environment) tablesFor(outside host.Host) *tables {
	var lacking []string
	for _, folder := range e.settings.ModulePath {
		if e.code.Covers(folder) {
			continue
		}
		if _, err := outside.Stat(folder); errors.Is(err, fs.ErrNotExist) {
			lacking = append(lacking, folder)
		}
	}
	for {
		current := e.tables.Load()
		if slices.Equal(current.tree.Lacking(), lacking) {
			return current
		}
		if suited := e.newTables(lacking); e.tables.CompareAndSwap(current, suited) {
			return suited
		}
	}
}

// Settings returns the environment's settings.
func (e *Environment) Settings() *settings.Settings { return e.settings }

// Size estimates the bytes that the environment keeps alive.
func (e *Environment) Size() int64 { return e.tables.Load().tree.Size() }

// Compile compiles one node, until ctx ends. It never panics.
func (e *Environment) Compile(ctx context.Context, node *Node, run Run) *Result {
	result := &Result{}
	steps := run.Observer
	if run.PhasesOnly {
		steps = nil
	}
	if run.Host == nil {
		run.Host = host.None{}
	}
	if run.RecordReads {
		result.Reads = source.NewSiftedReads(run.Sieve)
	}
	watched := &watchedHost{run.Host, e.code, &result.Used, run.Secrets, steps}
	shared := e.tablesFor(run.Host) // unwatched: a folder that is absent varies no more than one that is mounted
	files := source.NewReader(shared.tree, watched, steps, result.Reads)
	e.configured.Use(files)

	var explained func() []string
	var running function.Compile
	started := func(c function.Compile) {
		running = c
		if steps != nil || run.Explain != "" {
			watched.observer = c.Observer()
			if run.Explain != "" {
				explained = hiera.Watch(c, run.Explain)
			}
		}
	}
	prepared := e.prepare(withDecoys(node, run.Secrets), files)
	gaps, missingKey := e.fillers(&run, prepared, result)
	outcome := shared.program.Compile(prepared, eval.Run{
		Started: started, Gaps: gaps, MissingKey: missingKey,
		Budget: budget.New(ctx), Host: watched, Files: files, Secrets: run.Secrets, Phases: run.Observer, Steps: steps,
		NoteAbsent: true, Buffer: run.Buffer, StoreConfigs: run.StoreConfigs, Store: run.Store, StoreOnly: run.StoreOnly, Relationships: run.Relationships,
		Header: func(c function.Compile, scope function.Scope) eval.Header {
			if explained != nil && len(explained()) == 0 {
				hiera.Explain(c, scope, run.Explain)
			}
			return e.header(ctx, run.Host, hiera.UsedStandIns(c.DataSession()))
		},
	})
	result.Catalog, result.Exports, result.Resources, result.Classes = outcome.Catalog, outcome.Exports, outcome.Resources, outcome.Classes
	result.Err, result.Warnings, result.AbsentFacts, result.Collected = outcome.Err, files.Warnings(), outcome.AbsentFacts, outcome.Collected
	if result.Err != nil && len(result.Err.Message) > diag.MaxMessage {
		shorter := *result.Err
		shorter.Message = diag.Shortened(shorter.Message)
		result.Err = &shorter
	}
	result.Used.PuppetDB = result.Used.PuppetDB || outcome.WantedPuppetDB
	if running != nil && gaps != nil {
		result.Declared, result.Locations = max(outcome.Declared, outcome.Resources), hiera.Locations(running.DataSession())
	}
	result.Stubbed = files.Stubbed
	result.Placeholders = running != nil && hiera.UsedStandIns(running.DataSession())
	if explained != nil {
		result.Explanation = strings.Join(explained(), "\n")
	}
	result.Relationships, result.Stored, result.ExportedIn = outcome.Relationships, outcome.Stored, outcome.ExportedIn
	result.FilesParsed, result.FilesReused, result.StatementsReused = files.Parsed, files.Reused, outcome.Repeated
	if shared.tree.Size() > e.cache.Limit() {
		e.tables.CompareAndSwap(shared, e.newTables(shared.tree.Lacking()))
	}
	return result
}

// frozen returns hash, which neither it nor anything in it Ruby may now change.
func frozen(hash *value.Hash) *value.Hash {
	value.Freeze(hash)
	return hash
}
