package report

import (
	"strings"

	"troupe/pkg/internal/diag"
)

// Doctor is what stands between a repository and a clean compile.
type Doctor struct {
	// Obstacles come in the order in which they were met.
	Obstacles []Obstacle `json:"obstacles"`
	// Config is all the lines that were tried, and Mended counts the nodes that compile with them.
	Config string `json:"config"`
	Mended int    `json:"mended"`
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

func (t text) obstacles() {
	if t.Doctor == nil {
		return
	}
	for _, o := range t.Doctor.Obstacles {
		if o.File != "" {
			t.printf("%s ", t.Bold(t.Pos(diag.Pos{File: o.File, Line: o.Line})+":"))
		}
		t.printf("%s %s\n", t.Red(Line(o.Kind)+":"), indent(Printable(o.Message)))
		if len(o.Nodes) > 0 {
			t.printf("  blocks %s: %s\n", Count(len(o.Nodes), "node"), Names(o.Nodes))
		}
		if o.Advice != "" {
			t.printf("  %s\n", indent(Printable(o.Advice)))
		}
		for line := range strings.Lines(o.Config) {
			t.printf("      %s\n", t.Green(Line(strings.TrimRight(line, "\n"))))
		}
		t.printf("\n")
	}
}

func (t text) prognosis() {
	switch {
	case t.Doctor == nil:
	case len(t.Doctor.Obstacles) == 0:
		t.printf("Nothing stands in the way.\n")
	case t.Doctor.Config == "":
		t.printf("Found %s.\n", Count(len(t.Doctor.Obstacles), "obstacle"))
	default:
		t.printf("Found %s. With these lines in troupe.yaml, which --write puts there, %d of %s compile.\n",
			Count(len(t.Doctor.Obstacles), "obstacle"), t.Doctor.Mended, Count(len(t.Nodes), "node"))
	}
}
