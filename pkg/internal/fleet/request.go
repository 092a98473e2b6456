package fleet

import (
	"errors"
	"time"

	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/input/puppetdb"
	"troupe/pkg/internal/job"
)

// Request is what every run that compiles is asked. Start from Defaults.
type Request struct {
	Code     code.Options
	StandIns code.StandIns
	Nodes    Nodes

	Engine  job.Engine
	Sandbox bool
	// ShowValues lets reports and spans show what depends on a secret.
	ShowValues bool
	Timeout    time.Duration // for one compile
	// Record and Replay name recordings of the host's answers.
	Record, Replay string
	TraceLevel     job.TraceLevel
	TraceSlow      time.Duration
}

// Defaults returns a request for the code in the current folder. It names no nodes.
func Defaults() Request {
	return Request{
		Code:     code.Options{Folder: ".", Environment: "production", Puppet: "8", Eyaml: code.Decrypt},
		StandIns: code.StandIns{Puppetfile: true},
		Nodes: Nodes{
			Classifier: Classifier{Timeout: 30 * time.Second},
			Site:       Site{PuppetDB: puppetdb.Config{Timeout: time.Minute}, Exports: StoredExports},
		},
		Engine: job.Auto, Timeout: time.Minute, TraceLevel: job.TracePhases,
	}
}

func (r *Request) check() error {
	switch {
	case r.Timeout <= 0:
		return errors.New("--timeout must be positive")
	case r.TraceSlow < 0:
		return errors.New("--trace-slow cannot be negative")
	case r.Sandbox && r.Engine == job.Puppet:
		return errors.New("--sandbox rules out --engine puppet: real Puppet has no sandbox")
	}
	return nil
}

// Nodes say which nodes are compiled.
type Nodes struct {
	Facts      string // a folder, a file or an export from PuppetDB
	Globs      []string
	given      inventory.Selection // the Globs before a list in File narrowed them
	Classifier Classifier
	Site       Site

	// Systems and ClassGlobs make nodes up where there are no facts.
	Systems, ClassGlobs []string
	// Crossed has facts, each with values between commas. Each made-up node comes once for each value.
	Crossed map[string]string
	// File lists the nodes, or adds to them as Added does, whose values are YAML.
	File  string
	Added map[string]string

	// proposed ranks as the nodes of an overlay do, which the doctor has not written yet.
	proposed []inventory.Amendment
	// early, if set, gives what is in File.
	early func() (inventory.NodesFile, error)
}

// Classifier is an external node classifier. Without a Command there is none.
type Classifier struct {
	Command string
	Timeout time.Duration
	Jobs    int // 0 means twice the cores
}

// Site says how to reach PuppetDB, and where nodes find the exports of others.
type Site struct {
	PuppetDB  puppetdb.Config
	TokenFile string
	Filter    puppetdb.Filter
	Exports   Exports
}

// Exports is where collectors look.
type Exports string

// The values of Exports.
const (
	StoredExports Exports = "puppetdb"
	FleetExports  Exports = "fleet"
)
