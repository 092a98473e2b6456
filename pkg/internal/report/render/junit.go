package render

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"troupe/pkg/internal/report"
)

func init() { writers["junit"] = writeJUnit }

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
	suite := junitSuite{junitCounts: junitCounts{Name: "troupe." + r.Command, Seconds: r.Seconds}, Output: junitSummary(o)}
	ofRun, failures, others := itemsByNode(o)
	failureRoom, outputRoom := shareOf(junitFailuresRoom, len(ofRun)+len(failures)), shareOf(junitOutputsRoom, len(others))
	for _, it := range ofRun {
		name := clipEscaped(it.Title, junitWidth)
		suite.Cases = append(suite.Cases, junitCase{Class: suite.Name, Name: name, Seconds: "0", Failure: junitFailure([]*item{it}, failureRoom-escapedSize(name))})
	}
	for _, node := range r.Nodes {
		c := junitCase{
			Class: suite.Name, Name: report.Line(node.Name), Seconds: fmt.Sprintf("%.3f", node.Milliseconds/1000),
			Failure: junitFailure(failures[node.Name], failureRoom),
			Output:  junitText(others[node.Name], outputRoom, (*item).line, func(*item) bool { return false }),
		}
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

// itemsByNode returns the failures that are no node's, each node's failures, and what else matters of each.
func itemsByNode(o *outline) (ofRun []*item, failures, others map[string][]*item) {
	failures, others = map[string][]*item{}, map[string][]*item{}
	for _, section := range o.Sections {
		for _, it := range section.Items {
			if len(it.Nodes) == 0 && it.Tone == failure {
				ofRun = append(ofRun, it)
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
	return ofRun, failures, others
}

// junitSummary gives each section the same room.
func junitSummary(o *outline) string {
	var text strings.Builder
	text.WriteString(o.Headline + "\n")
	for _, section := range o.Sections {
		hasBody := func(it *item) bool { return !section.Minor && it.Tone != failure } // a failure's is in its cases
		fmt.Fprintf(&text, "\n%s\n%s", section.Title, junitText(section.Items, junitSuiteRoom/len(o.Sections), (*item).lineWithNodes, hasBody))
	}
	return text.String()
}

func junitFailure(items []*item, room int) *junitVerdict {
	if len(items) == 0 {
		return nil
	}
	message := clipEscaped(items[0].Title, min(junitWidth, room/3))
	return &junitVerdict{message, items[0].Label, junitText(items, room-escapedSize(message), (*item).line, func(*item) bool { return true })}
}
