package conformance

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/agree"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host/local"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/job/realpuppet"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/report/render"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

// nodeTimeout bounds a classifier or a compile, on a machine that may be busy.
const nodeTimeout = 2 * time.Minute

// The server's facts, as Puppet had them when the answers were recorded.
const (
	ServerName = "puppet.example.com"
	ServerIP   = "192.0.2.1"
)

var serverFacts = map[string]string{"servername": ServerName, "serverip": ServerIP}

// Fleet is an environment on disk with the facts of its nodes. Its paths are absolute.
type Fleet struct {
	Code, Facts    string
	BaseModulePath []string
	ENC            string
	Puppet         string
	Settings       []string // NAME=VALUE
	Selection      inventory.Selection
	NoReuse        bool
}

var shellWord = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)

// parseFlags reads the flags of a case.
func (f *Fleet) parseFlags(text string) error {
	words := shellWord.FindAllString(text, -1)
	for ; len(words) >= 2; words = words[2:] {
		switch value := strings.ReplaceAll(strings.Trim(words[1], `'"`), codePlaceholder, f.Code); words[0] {
		case "--set":
			f.Settings = append(f.Settings, value)
		case "--enc":
			f.ENC = value
		default:
			return fmt.Errorf("only --set and --enc are known, not %s", words[0])
		}
	}
	if len(words) > 0 {
		return fmt.Errorf("%s lacks its value", words[0])
	}
	return nil
}

// Flags returns the flags that make a dispatcher compile the fleet as Puppet did.
func (f Fleet) Flags() []string {
	flags := []string{"--code", f.Code, "--facts", f.Facts, "--puppet", f.Puppet, "--set", "vendormoduledir=",
		"--server-fact", "servername=" + serverFacts["servername"], "--server-fact", "serverip=" + serverFacts["serverip"]}
	if len(f.BaseModulePath) > 0 {
		flags = append(flags, "--basemodulepath", strings.Join(f.BaseModulePath, ":"))
	}
	if f.ENC != "" {
		flags = append(flags, "--enc", f.ENC)
	}
	for _, setting := range f.Settings {
		flags = append(flags, "--set", setting)
	}
	for _, glob := range f.Selection {
		flags = append(flags, "--node", glob)
	}
	return flags
}

func (f Fleet) settings() map[string]string {
	settings := map[string]string{"vendormoduledir": ""}
	for _, setting := range f.Settings {
		name, value, _ := strings.Cut(setting, "=")
		settings[name] = value
	}
	return settings
}

func (f Fleet) snapshot() (*snapshot.Snapshot, error) {
	mounts := []snapshot.Mount{snapshot.Dir(f.Code)}
	for _, folder := range f.BaseModulePath {
		mounts = append(mounts, snapshot.Dir(folder))
	}
	return snapshot.New(mounts...)
}

// Nodes lists the fleet's nodes, classified.
func (f Fleet) Nodes() (inventory.Source, error) {
	files, err := inventory.Open(f.Facts, f.Selection)
	if err != nil || f.ENC == "" {
		return files, err
	}
	classifier, err := inventory.NewClassifier(f.ENC, nodeTimeout, 2)
	if err != nil {
		return nil, err
	}
	return classifier.Over(files), nil
}

// Open prepares the fleet's code for Compile.
func (f Fleet) Open(cache *source.Cache) (*engine.Environment, error) {
	code, err := f.snapshot()
	if err != nil {
		return nil, err
	}
	options := engine.Options{Code: f.Code, BaseModulePath: f.BaseModulePath, Puppet: f.Puppet, Settings: f.settings(), ServerFacts: serverFacts, NoReuse: f.NoReuse}
	return engine.Open(code, options, engine.Extensions{}, cache)
}

// Compile compiles one node straight on the engine, as the user.
func Compile(ctx context.Context, environment *engine.Environment, node *inventory.Node, buffer []byte) *engine.Result {
	if node.Err != nil {
		return &engine.Result{Err: node.Err}
	}
	parsed, _, failure := inventory.Parse(node)
	if failure != nil {
		return &engine.Result{Err: failure}
	}
	return environment.Compile(ctx, parsed, engine.Run{Host: local.User(), Buffer: buffer})
}

// AnswerOf returns a result as a dispatcher would write it, in JSON.
func AnswerOf(result *engine.Result) agree.Answer {
	if result.Err != nil {
		return agree.Answer{Error: render.ErrorFile(result.Err)}
	}
	text, err := catalog.AppendJSON(nil, result.Catalog)
	if err != nil {
		return agree.Answer{Error: render.ErrorFile(diag.From(diag.Compile, err))}
	}
	return agree.Answer{Catalog: text}
}

// Native returns troupe's answers.
func (f Fleet) Native(ctx context.Context, cache *source.Cache) (Answers, error) {
	environment, openErr := f.Open(cache)
	return f.answers(ctx, func(node *inventory.Node) (agree.Answer, error) {
		if openErr != nil {
			return AnswerOf(&engine.Result{Err: diag.From(diag.Compile, openErr)}), nil
		}
		return AnswerOf(Compile(ctx, environment, node, nil)), nil
	})
}

// NewPuppets returns a pool of real Puppets. TROUPE_PUPPET_LIB lists the lib
// folders of those that Ruby does not find by itself.
func NewPuppets(size int) *realpuppet.Pool {
	return realpuppet.New(size, filepath.SplitList(os.Getenv("TROUPE_PUPPET_LIB"))...)
}

// ForPuppet describes the fleet's code to real Puppet.
func (f Fleet) ForPuppet() (realpuppet.Environment, error) {
	code, err := f.snapshot()
	environment := realpuppet.Environment{Code: code, Dir: f.Code, Name: "production", Version: cmp.Or(f.Puppet, "8"), Settings: f.settings(), ServerFacts: serverFacts}
	environment.Settings["basemodulepath"] = strings.Join(f.BaseModulePath, ":")
	environment.TemporaryVardir = true
	return environment, err
}

// Ask has real Puppet compile a node. A process that dies or hangs gives no answer, but an error.
func Ask(ctx context.Context, puppets *realpuppet.Pool, environment realpuppet.Environment, node *inventory.Node) (*realpuppet.Result, error) {
	if node.Err != nil {
		return &realpuppet.Result{Err: node.Err}, nil
	}
	result, err := puppets.Compile(ctx, environment, node, nodeTimeout)
	if err == nil && result.Err != nil && result.Err.Kind != diag.Compile {
		return nil, fmt.Errorf("%s: %w", node.Name, result.Err)
	}
	return result, err
}

// Real returns real Puppet's answers.
func (f Fleet) Real(ctx context.Context, puppets *realpuppet.Pool) (Answers, error) {
	environment, err := f.ForPuppet()
	if err != nil {
		return nil, err
	}
	return f.answers(ctx, func(node *inventory.Node) (agree.Answer, error) {
		result, err := Ask(ctx, puppets, environment, node)
		if err != nil {
			return agree.Answer{}, err
		}
		return result.Answer(), nil
	})
}

func (f Fleet) answers(ctx context.Context, compile func(*inventory.Node) (agree.Answer, error)) (Answers, error) {
	nodes, err := f.Nodes()
	if err != nil {
		return nil, err
	}
	answers := Answers{}
	for node, err := range nodes.Nodes(ctx) {
		if err == nil {
			answers[node.Name], err = compile(node)
		}
		if err != nil {
			return nil, err
		}
	}
	return answers, nil
}
