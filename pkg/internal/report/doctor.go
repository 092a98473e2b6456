package report

// Doctor is what stands between a repository and a clean compile.
type Doctor struct {
	// Obstacles come in the order in which they were met.
	Obstacles []Obstacle `json:"obstacles"`
	// Config is all the lines that were tried, and Mended counts the nodes that compile with them.
	Config string `json:"config"`
	Mended int    `json:"mended"`
	// Files are those that Config names for the stand-ins that are too many for it.
	Files []string `json:"files"`
	// Alike counts the made-up nodes that were not compiled again, as another's block says the same.
	Alike int `json:"alike"`
}

// Obstacle is one thing that keeps nodes from compiling.
type Obstacle struct {
	Kind    string   `json:"kind"`
	Name    string   `json:"name"`
	Message string   `json:"message"`
	File    string   `json:"file"`
	Line    int      `json:"line"`
	Nodes   []string `json:"nodes"`
	// Config is the lines of troupe.yaml that would mend it, if any would.
	Config string `json:"config"`
	Advice string `json:"advice,omitempty"`
}
