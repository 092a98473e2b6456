package report

// Code names a class, a defined type, a function, a template, a Hiera key, a collector, a
// call of the host or a phase. Its place is where it is defined, or else where it is used.
type Code struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line"`
}

// Hotspot is what some code cost all the nodes together.
type Hotspot struct {
	Code
	Calls int     `json:"calls"`
	Nodes int     `json:"nodes"`
	Self  float64 `json:"self_ms"`
	Total float64 `json:"total_ms"` // with all that it calls
}

// Profile is the rest of what a trace found. No time but FirstUse holds first use.
type Profile struct {
	Nodes    int      `json:"nodes"` // that have a profile: those of real Puppet have none
	Spread   Spread   `json:"spread"`
	Work     Work     `json:"work"`
	Phases   []Timed  `json:"phases"`
	FirstUse FirstUse `json:"first_use"`
	// Flame is the call tree of all the nodes. Tree is the same, if there is only one node.
	Flame []*Call `json:"-"`
	Tree  []*Call `json:"tree,omitempty"`
	// Folded counts the cheap calls that there was no room for. Their time is their callers'.
	Folded      int         `json:"folded,omitempty"`
	Comparison  *Comparison `json:"comparison,omitempty"`
	Explanation string      `json:"explanation,omitempty"`
}

// Spread gives the times of nodes by rank.
type Spread struct {
	Min    float64 `json:"min_ms"`
	Median float64 `json:"median_ms"`
	P90    float64 `json:"p90_ms"`
	P99    float64 `json:"p99_ms"`
	Max    float64 `json:"max_ms"`
}

// Work is the same on every machine.
type Work struct {
	Calls     int `json:"calls"` // of functions, built-in ones too
	Lookups   int `json:"lookups"`
	Resources int `json:"resources"`
}

// Timed is a phase or a file.
type Timed struct {
	Name         string  `json:"name"`
	Milliseconds float64 `json:"ms"`
}

// FirstUse is the time that the first node to need a file pays for all.
type FirstUse struct {
	Milliseconds float64 `json:"ms"`
	Files        []Timed `json:"files"` // the costliest first
}

// Call is a node of a call tree.
type Call struct {
	Code
	Calls    int     `json:"calls"`
	Self     float64 `json:"self_ms"`
	Total    float64 `json:"total_ms"`
	Children []*Call `json:"children,omitempty"`
}

// Comparison is of the nodes that have a whole profile in both revisions.
type Comparison struct {
	From   string `json:"from"`
	Nodes  int    `json:"nodes"`
	Before Effort `json:"before"`
	After  Effort `json:"after"`
	// Slower and MoreCalls come with the greatest growth first.
	Slower    []Growth `json:"slower"`
	MoreCalls []Growth `json:"more_calls"`
}

// Effort is what one revision took.
type Effort struct {
	Milliseconds float64 `json:"ms"`
	Work
}

// Growth is what some code cost in two revisions.
type Growth struct {
	Code
	SlowerOn    int     `json:"slower_on"` // how many nodes
	CallsBefore int     `json:"calls_before"`
	Calls       int     `json:"calls"`
	SelfBefore  float64 `json:"self_ms_before"`
	Self        float64 `json:"self_ms"`
}
