package render

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"troupe/pkg/internal/report"
)

func init() { writers["junit"] = writeJUnit }

// What one test case holds at most. Each node repeats what it shares with the others.
const (
	junitItems = 20
	junitLines = 40
	junitWidth = 500
)

type junitCounts struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Seconds  float64 `xml:"time,attr"`
}

type junitDocument struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
	Output  string      `xml:"system-out"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitVerdict `xml:"failure"`
	Skipped *junitVerdict `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitVerdict struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

var junitSkips = map[report.Status]string{
	report.StillFailing: "it failed before the change too", report.NotCompared: "it was not compared, which is accepted",
}

// writeJUnit makes each node a test case, which fails if the node fails the run.
func writeJUnit(w io.Writer, r *report.Report, style Style) error {
	o := outlineOf(r, style)
	suite := junitSuite{junitCounts: junitCounts{Name: "troupe." + r.Command, Seconds: r.Seconds}, Output: o.Headline + "\n"}
	failures, others := map[string][]*item{}, map[string][]*item{}
	var output strings.Builder
	for _, section := range o.Sections {
		fmt.Fprintf(&output, "\n%s\n", section.Title)
		for _, it := range section.Items {
			output.WriteString(it.plain(!section.Minor && it.Tone != failure))
			if len(it.Nodes) > 0 {
				fmt.Fprintf(&output, "  on %s: %s\n", report.Count(len(it.Nodes), "node"), report.Names(it.Nodes))
			} else if it.Tone == failure {
				suite.Cases = append(suite.Cases, junitCase{Class: suite.Name, Name: it.Title, Seconds: "0", Failure: junitFailure([]*item{it})})
			}
			for _, node := range it.Nodes {
				if it.Tone == failure {
					failures[node] = append(failures[node], it)
				} else if !section.Minor {
					others[node] = append(others[node], it)
				}
			}
		}
	}
	suite.Output += output.String()
	for _, node := range r.Nodes {
		c := junitCase{Class: suite.Name, Name: report.Line(node.Name), Seconds: fmt.Sprintf("%.3f", node.Milliseconds/1000), Output: junitText(others[node.Name], false)}
		c.Failure = junitFailure(failures[node.Name])
		if reason := junitSkips[node.Status]; c.Failure == nil && reason != "" {
			c.Skipped = &junitVerdict{Message: reason}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Tests = len(suite.Cases)
	for _, c := range suite.Cases {
		if c.Failure != nil {
			suite.Failures++
		}
	}
	document, err := xml.MarshalIndent(junitDocument{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	}
	return err
}

func junitFailure(items []*item) *junitVerdict {
	if len(items) == 0 {
		return nil
	}
	return &junitVerdict{clip(items[0].Title, junitWidth), items[0].Label, junitText(items, true)}
}

func junitText(items []*item, withBodies bool) string {
	var text strings.Builder
	for _, it := range items[:min(len(items), junitItems)] {
		text.WriteString(it.plain(withBodies))
	}
	if len(items) > junitItems {
		fmt.Fprintf(&text, "... and %d more\n", len(items)-junitItems)
	}
	return text.String()
}

func (it *item) plain(withBody bool) string {
	var text strings.Builder
	for _, part := range []string{it.Place, it.Label} {
		if part != "" {
			text.WriteString(part + ": ")
		}
	}
	text.WriteString(clip(it.Title, junitWidth) + "\n")
	if withBody {
		for _, line := range it.Body[:min(len(it.Body), junitLines)] {
			text.WriteString("  " + clip(line, junitWidth) + "\n")
		}
		if len(it.Body) > junitLines {
			fmt.Fprintf(&text, "  ... and %s\n", report.Count(len(it.Body)-junitLines, "more line"))
		}
	}
	return text.String()
}
