package report

import (
	"strings"
)

// The statuses of a diff, besides Failed, which there means newly broken.
const (
	Unchanged    Status = "unchanged"
	Changed      Status = "changed"
	StillFailing Status = "still_failing"
	Fixed        Status = "fixed"
	// NotCompared is a node that lacks a catalog on some side, though Puppet might give one.
	NotCompared Status = "not_compared"
)

// Diff is all that a diff found besides the Report's Changes. The Report's Errors are those of the newly broken nodes.
type Diff struct {
	From string `json:"from"` // as people read it, such as "main (merge base 1a2b3c4)"
	To   string `json:"to"`
	// Compared counts the nodes that have a catalog on both sides.
	Compared int `json:"compared"`
	// Problems say why the run fails, where no node or check does.
	Problems     []string     `json:"problems"`
	StillFailing []ErrorGroup `json:"still_failing"`
	Fixed        []ErrorGroup `json:"fixed"` // with the errors that they had
	// NotCompared holds the causes of the nodes with that status. Those nodes fail the run, but for the Accepted.
	NotCompared []ErrorGroup `json:"not_compared"`
	Accepted    []string     `json:"accepted"`
	// Unseen says what the sides cannot show of the nodes that were compared. It quotes nothing of a user's.
	Unseen []string `json:"unseen"`
	// Empty names the nodes whose new catalog has no resources.
	Empty []string `json:"empty"`
	// Classes were added, removed or given other parameters. They make no node changed.
	Classes []Change `json:"classes"`
	// Exports are changes to what the nodes export. They make only the nodes that collect them changed.
	Exports []Change `json:"exports"`
	// Plugins are the changed Ruby types and providers that some node uses.
	Plugins []Plugin `json:"plugins"`
	// Minor holds what is no change: each has the Form Random or Reordered.
	Minor []Change `json:"minor"`
	// Edits are those of the files that some node reads or gets, the weightiest first.
	Edits []Edit `json:"edits"`
	// SearchCompiles counts those of the report's Compiles that were made to find causes.
	SearchCompiles int `json:"search_compiles"`
	// Unread names the changed files that no node read.
	Unread  []string  `json:"unread"`
	Ignored []Ignored `json:"ignored"`
}

// Action is what happened to a resource.
type Action string

// The actions.
const (
	Added    Action = "added"
	Removed  Action = "removed"
	Modified Action = "changed"
)

// Form says what kind of difference a Detail is, and so which of its fields are set.
type Form string

// The forms.
const (
	Values      Form = "value"        // Old and New
	Lines       Form = "text"         // Diff
	Reformatted Form = "reformatted"  // Diff, and a Summary
	LineEndings Form = "line_endings" // this and the rest have only a Summary
	Binary      Form = "binary"
	Sensitive   Form = "sensitive"
	Withheld    Form = "withheld"
	Random      Form = "random"
	Reordered   Form = "reordered"
	Relation    Form = "relation" // the Summary goes on from the resource's name: "no longer restarts Service[s]"
)

// Detail is the difference in one parameter. It never holds a secret.
type Detail struct {
	Parameter string `json:"parameter" redact:"safe"`
	Form      Form   `json:"form,omitempty" redact:"safe"`
	// Old and New are written as in a manifest, and are empty where the parameter is not set.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
	// Diff is a unified diff without the names of files. Its context is the first node's.
	Diff    string `json:"diff,omitempty" redact:"diff"`
	Summary string `json:"summary,omitempty"` // such as "line endings only: LF to CRLF"
}

// Change is one change with the nodes that share it. Where those differ by their own
// names or addresses, its texts have <certname>, <fqdn>, <hostname>, <ip> or <ip6>.
type Change struct {
	Resource string `json:"resource" redact:"ref"`
	Action   Action `json:"action" redact:"safe"`
	// Detail is that of a resource that changed. One that was added or removed has Parameters.
	Detail
	Parameters []Detail `json:"parameters,omitempty"`
	// Builds is the file of which Resource is a concat fragment, such as "File[/etc/motd]".
	Builds string `json:"builds,omitempty" redact:"ref"`
	// Via is the instance of a defined type that declares Resource.
	Via     string   `json:"via,omitempty" redact:"ref"`
	File    string   `json:"file,omitempty" redact:"safe"`
	Line    int      `json:"line,omitempty" redact:"safe"`
	OwnCode *Place   `json:"own_code,omitempty" msgpack:"-"`
	Holders []Holder `json:"-" msgpack:",omitempty" redact:"safe"`
	Cause   `redact:"safe"`
	// Exporters are the nodes from which Resource is collected. Where those differ by their own
	// names or addresses, the texts have <exporter.certname> and its like.
	Exporters []string `json:"exporters,omitempty" msgpack:"-"`
	// Restarts names the services and execs that the change would refresh.
	Restarts []string `json:"restarts,omitempty" redact:"ref"`
	Nodes    []string `json:"nodes" redact:"safe"`
	// Shared sums the nodes up, such as "all with os.family=RedHat". It may be empty.
	Shared string `json:"shared,omitempty" redact:"safe"`
	// Variants part the Nodes, if they differ in what a Variant holds. Restarts then has those of all.
	Variants []Variant `json:"-" msgpack:"-"`
}

// Variant is what some of a Change's nodes have of their own.
type Variant struct {
	Via, File string
	Line      int
	OwnCode   *Place
	Holders   []Holder
	Restarts  []string
	Nodes     []string
}

// Heading names the change, such as "File[/etc/ntp.conf] content". Like all of a report's texts it is not yet escaped.
func (c *Change) Heading() string {
	what := c.Parameter
	if c.Action != Modified {
		what = string(c.Action)
	} else if c.Form == Relation {
		what = c.Summary
	}
	if c.Builds != "" {
		return c.Builds + ", " + strings.TrimSpace(c.Resource+" "+what)
	}
	return strings.TrimSpace(c.Resource + " " + what)
}

// Details returns the parameters that are to be shown.
func (c *Change) Details() []Detail {
	if c.Form == "" || c.Form == Relation {
		return c.Parameters
	}
	return []Detail{c.Detail}
}

// Body returns a change's details as the lines of a diff: each starts with '+', '-', '@' or a space.
func (c *Change) Body() (lines []string) {
	for _, detail := range c.Details() {
		label := ""
		if c.Action != Modified {
			label = detail.Parameter + " => "
		}
		if detail.Summary != "" {
			lines = append(lines, " "+label+"("+detail.Summary+")")
		} else if detail.Diff != "" && label != "" {
			lines = append(lines, " "+strings.TrimSpace(label))
		}
		if detail.Old != "" {
			lines = append(lines, "-"+label+detail.Old)
		}
		if detail.New != "" {
			lines = append(lines, "+"+label+detail.New)
		}
		for line := range strings.Lines(detail.Diff) {
			if line[0] == '\\' {
				line = " " + line
			}
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

// Plugin is a changed file of a Ruby type or provider, with the nodes that have resources of that type.
type Plugin struct {
	Type  string   `json:"type"`
	File  string   `json:"file"`
	Nodes []string `json:"nodes"`
}

// Ignored counts what one ignore rule hid.
type Ignored struct {
	Rule    string `json:"rule"`
	Changes int    `json:"changes"` // summed over the nodes
	Nodes   int    `json:"nodes"`
}
