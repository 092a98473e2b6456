package report

// Cause is what a diff holds to be behind a change, an error or a finding.
type Cause struct {
	// Files and Keys are the edited files and Hiera keys, those of the most nodes first.
	Files  []string     `json:"changed_files,omitempty"`
	Keys   []string     `json:"changed_keys,omitempty"`
	Others []OtherCause `json:"other_causes,omitempty"`
	// Unsure says that the search gave up on some node, so that they may hold more than causes.
	Unsure bool `json:"causes_unsure,omitempty"`
}

// OtherCause is a difference between the sides that is no edit of a file.
type OtherCause string

// The other causes.
const (
	NodeInputs OtherCause = "inputs"      // the node's facts or classification, the language or the environment
	OtherNodes OtherCause = "other_nodes" // what they export, or give to its queries
)

// Edit is a changed file, or a top-level key of one, with what it does.
type Edit struct {
	File   string `json:"file"`
	Key    string `json:"key,omitempty"`
	Line   int    `json:"line,omitempty"` // of a key that the new side has
	Effect Effect `json:"effect"`
	// Changes, Exports and Findings are indexes into those lists of the report, and Nodes have them, or are Delivered to.
	Changes  []int    `json:"changes,omitempty"`
	Exports  []int    `json:"exports,omitempty"`
	Findings []int    `json:"findings,omitempty"`
	Nodes    []string `json:"nodes"`
	Broken   []string `json:"broken"`
	Fixed    []string `json:"fixed"`
	Readers  int      `json:"readers"` // how many of the nodes that were compared read it
	// Unsure says that it may do more.
	Unsure bool `json:"unsure,omitempty"`
}

// Effect sums up what an edit does.
type Effect string

// The effects.
const (
	Acts          Effect = "acts"
	UnknownEffect Effect = "unknown"
	Delivered     Effect = "delivered" // agents get the file: as a type, a provider, or the source of a resource that is new or gone
	NoEffect      Effect = "none"
	NotLookedUp   Effect = "not_looked_up"
)
