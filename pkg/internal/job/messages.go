package job

import (
	"bytes"
	"sync"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host/recording"
	"troupe/pkg/internal/input/exports"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/puppet/engine"
)

// Engine says what compiles a node.
type Engine string

// The engines.
const (
	Auto   Engine = "auto" // Native, and Puppet for what that declines
	Native Engine = "native"
	Puppet Engine = "puppet"
)

// Spec is what all the jobs of a batch share. A job's input is an Input.
type Spec struct {
	// Work names what to do with each node. It is also the feature that a worker must have.
	Work string `msgpack:"work"`
	// Sides holds the options for each of a job's snapshots, in their order.
	Sides []engine.Options `msgpack:"sides"`
	// FormerEnvironment, if set, is another name by which a classifier may know the last side's environment.
	FormerEnvironment string        `msgpack:"former_environment,omitempty"`
	Engine            Engine        `msgpack:"engine"`
	Timeout           time.Duration `msgpack:"timeout"` // for one compile
	// Sandbox withdraws all that the worker grants, real Puppet too.
	Sandbox bool `msgpack:"sandbox,omitempty"`
	// Format is that of the files to send back; with none, no catalog is kept.
	Format catalog.Format `msgpack:"format,omitempty"`
	// Classes asks for Outcome.Classes.
	Classes bool `msgpack:"classes,omitempty"`
	// TraceLevel and TraceSlow apply to a job that is traced. A compile that takes
	// longer than TraceSlow is made again at TraceAll.
	TraceLevel TraceLevel    `msgpack:"trace_level,omitempty"`
	TraceSlow  time.Duration `msgpack:"trace_slow,omitempty"`
	// Site is nil if there is no source of exports or of answers to queries.
	Site *Site `msgpack:"site,omitempty"`
	// Queries, if set, are answered in Outcome.Answers, beside any work.
	Queries *Queries `msgpack:"queries,omitempty"`
	Secrets Hiding   `msgpack:"secrets,omitempty"`
	// PrivatePaths are the secret files and folders that lie outside the snapshots.
	PrivatePaths []string `msgpack:"private_paths,omitempty"`
	// Private holds texts that are hidden as if they had been Sensitive.
	Private []string     `msgpack:"private,omitempty"`
	Host    HostStandIns `msgpack:"host,omitempty"`
	// Detail is the work's own parameters.
	Detail msgpack.RawMessage `msgpack:"detail,omitempty"`
}

// Input is a job's own part.
type Input struct {
	inventory.Node `msgpack:",inline"`
	// Sides, if set, replace the spec's, for a node that is in an environment of its own.
	Sides []engine.Options `msgpack:"sides,omitempty"`
}

// Outcome is what became of a node. Here and in a Detail, text that depends on a secret is hidden in each field that is not tagged as safe.
type Outcome struct {
	Engine Engine      `msgpack:"engine" redact:"safe"` // Native or Puppet
	Err    *diag.Error `msgpack:"error,omitempty"`
	// Declined is why the native engine gave the node up, whether or not Puppet then compiled it.
	Declined  *diag.Error    `msgpack:"declined,omitempty"`
	Warnings  []diag.Warning `msgpack:"warnings,omitempty"`
	Resources int            `msgpack:"resources,omitempty"`
	Classes   []string       `msgpack:"classes,omitempty" redact:"safe"`
	// NoPuppetDB says that the node collected exports or made a query, and nothing could answer.
	NoPuppetDB bool `msgpack:"no_puppetdb,omitempty"`
	// Shares has an entry for each side that was compiled, if the spec's Site asks for that.
	Shares []exports.Share `msgpack:"shares,omitempty" redact:"safe"`
	// Answers are to the spec's Queries. OldAnswers are those of a diff's old side.
	Answers    *Answers `msgpack:"answers,omitempty" redact:"safe"`
	OldAnswers *Answers `msgpack:"old_answers,omitempty" redact:"safe"`
	// AbsentFacts were read by one of the node's compiles, and are not there.
	AbsentFacts []string `msgpack:"absent_facts,omitempty"`
	// UsedPlaceholders, UsedStubs and UsedHost say that some compile read those, or may have.
	UsedPlaceholders bool `msgpack:"used_placeholders,omitempty"`
	UsedStubs        bool `msgpack:"used_stubs,omitempty"`
	UsedHost         bool `msgpack:"used_host,omitempty"`
	// UsedScratch and HostReads answer Spec.Host.
	UsedScratch bool             `msgpack:"used_scratch,omitempty"`
	HostReads   []recording.Read `msgpack:"host_reads,omitempty" redact:"safe"`
	// Commands were run by the job's first compile that declined.
	Commands []Ran `msgpack:"commands,omitempty" redact:"safe"`
	// Redacted says that some text of the outcome depends on a secret, and is hidden.
	Redacted bool `msgpack:"redacted,omitempty"`
	// Compiles counts the catalogs that were attempted; a hand-over to Puppet adds none.
	Compiles int           `msgpack:"compiles"`
	Elapsed  time.Duration `msgpack:"elapsed"`
	// PuppetCPU is what real Puppet spent in its compiles.
	PuppetCPU time.Duration `msgpack:"puppet_cpu,omitempty"`
	// Detail is the work's own result.
	Detail msgpack.RawMessage `msgpack:"detail,omitempty"`
}

// ExportsFile names the file of a node's exported resources. Its catalog's is named by the format.
const ExportsFile = "exports"

// Encode writes one of this package's messages, or a Detail. Equal values give equal bytes.
func Encode(message any) []byte {
	encoded := scratch.Get().(*bytes.Buffer)
	defer scratch.Put(encoded)
	encoded.Reset()
	encoder := msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	encoder.Reset(encoded)
	encoder.SetSortMapKeys(true)
	if err := encoder.Encode(message); err != nil {
		panic(err) // only a type that msgpack cannot hold, which is our bug
	}
	return bytes.Clone(encoded.Bytes())
}

var scratch = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Decode reads what Encode wrote.
func Decode[T any](data []byte) (*T, error) {
	message := new(T)
	return message, msgpack.Unmarshal(data, message)
}
