package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit/browser"
	"troupe/pkg/internal/report"
)

// tab is a browser with the means to check its page.
type tab struct {
	*browser.Browser
	t *testing.T
}

func (b tab) open(r *report.Report) {
	b.Resize(1280, 900)
	b.Open([]byte(written(b.t, r, "html")))
}

func (b tab) expect(expression, want string) {
	b.t.Helper()
	if got := b.Eval(expression); got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// shows checks the text of all that a selector matches.
func (b tab) shows(selector string, want ...string) {
	b.t.Helper()
	b.expect(fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.innerText).join('|')", selector), strings.Join(want, "|"))
}

func (b tab) first(selector, want string) {
	b.t.Helper()
	b.expect(fmt.Sprintf("document.querySelector(%q)?.innerText", selector), want)
}

func (b tab) counts(selector string, want int) {
	b.t.Helper()
	b.expect(fmt.Sprintf("document.querySelectorAll(%q).length", selector), fmt.Sprint(want))
}

func (b tab) focusIs(selector string) {
	b.t.Helper()
	b.expect(fmt.Sprintf("document.activeElement === document.querySelector(%q) || document.activeElement.outerHTML.slice(0, 100)", selector), "true")
}

func (b tab) visit(address string) { b.Eval(fmt.Sprintf("location.hash = %q", address)) }

// fits checks that nothing scrolls sideways or is cut off, and that the names take two lines at most.
func (b tab) fits(names string) {
	b.t.Helper()
	b.expect(`[...document.querySelectorAll('html, body :not(#flame *, #pointed, input)')]
		.filter(e => e.scrollWidth > e.clientWidth + 1 && e.clientWidth || e.getBoundingClientRect().right > innerWidth).map(e => e.tagName)`, "")
	b.expect(fmt.Sprintf(`(height => height > 0 && height < 50 || height + ' px high, at a width of ' + innerWidth)(
		Math.max(...[...document.querySelectorAll(%q)].map(e => {
			const text = new Range();
			text.selectNodeContents(e);
			return text.getBoundingClientRect().height;
		})))`, names), "true")
}

// TestHTML has all the steps share a browser, which is slow to start.
func TestHTML(t *testing.T) {
	b := tab{browser.Start(t), t}
	for _, steps := range []func(tab){
		aLargeFleet, markupStaysText, aNodesPage, searching, unknownAddresses, goingBack, keepingFocus, narrowFleet, tracing, otherStates,
	} {
		steps(b)
	}
}

func aLargeFleet(b tab) {
	const titles = ".item.change .title"
	b.open(largeDiff(10_000, 1_000))
	b.Screenshot("diff")
	b.shows(".legend a", "1,000 newly broken", "1,000 already broken", "6,000 changed", "2,000 unchanged", "1 of the changed failed a check")
	b.expect("document.querySelectorAll('*').length < 2000", "true") // what keeps it quick
	b.expect("overview.canvas.getContext('2d').getImageData(1, 1, 1, 1).data", "196,37,45,255")
	b.t.Log("loaded in ms:", b.Eval("performance.getEntriesByType('navigation')[0].loadEventEnd"))

	b.Type("#search", "NEW999")
	b.shows(titles, "File[/etc/app/part999.conf] content")
	b.shows(".added", "+server new999")
	b.Click(".all")
	b.shows("#total", "6 nodes")
	b.Click("tbody tr:last-child a")
	b.shows("#node", "web09000.example.com")
	b.Type("#search", "part12")
	b.shows(titles, "File[/etc/app/part124.conf] content")

	b.Click("#by-item")
	b.Type("#search", "web09001 server")
	b.shows(titles, "File[/etc/app/part0.conf] content")
	b.t.Log("searched in ms:", b.Eval("(start => (draw(), performance.now() - start))(performance.now())"))

	b.Click(".legend .change")
	b.shows("#total", "6,000 nodes · changed")
	b.counts("tbody tr", 100)
	b.Click("canvas")
	b.expect("location.hash === '#node/' + node.innerText", "true")
}

func markupStaysText(b tab) {
	b.open(markedUp())
	b.Eval("document.querySelectorAll('details').forEach(d => d.open = true)")
	b.Type("#search", `"onerror"`)
	b.Eval("document.querySelectorAll('details').forEach(d => d.open = true)")
	b.counts("img, b, script", 2)
	b.Click("dd a")
	b.expect("node.textContent", report.Line(markup))
	b.visit("#node/" + "<img src=x>")
	b.counts("img, b, script", 2)
}

// twoSites has 240 nodes, of which the even ones are Debian's, and the first 120 are in fra1.
func twoSites() *report.Report {
	r := &report.Report{Command: "diff", Diff: &report.Diff{From: "main", To: ".", Compared: 240}}
	var all, debian, redHat []string
	for i := range 240 {
		name := fmt.Sprintf("app%d.%s.internal.example.com", i, []string{"fra1", "ams1"}[i/120])
		r.Nodes = append(r.Nodes, report.Node{Name: name, Status: report.Changed, Engine: "native", Resources: 400 + i, Milliseconds: 5})
		all = append(all, name)
		if i%2 == 0 {
			debian = append(debian, name)
		} else {
			redHat = append(redHat, name)
		}
	}
	change := func(resource, diff string, nodes []string, restarts ...string) report.Change {
		return report.Change{
			Resource: resource, Action: report.Modified, Detail: report.Detail{Parameter: "content", Form: report.Lines, Diff: "@@ -1 +1 @@\n" + diff},
			File: "site/profile/manifests/base.pp", Line: 1, Cause: report.Cause{Files: []string{"data/datacenters/fra1.yaml"}}, Restarts: restarts, Nodes: nodes,
		}
	}
	ssh := change("File[/etc/ssh/sshd_config]", " Port 22\n+MaxAuthTries 3\n", all, "Service[ssh]", "Service[sshd]")
	ssh.Variants = []report.Variant{
		{File: "debian.pp", Line: 2, Via: "Apt::Thing[a]", Restarts: ssh.Restarts[:1], Nodes: debian}, {File: "redhat.pp", Line: 3, Restarts: ssh.Restarts[1:], Nodes: redHat},
	}
	r.Changes = []report.Change{ssh, change("File[/etc/audit/site.rules]", "+-w /etc\n", all, "Service[auditd]")}
	for i := range 20 {
		r.Changes = append(r.Changes, change(fmt.Sprintf("File[/etc/part%d]", i), "+x\n", all))
	}
	r.Changes = append(r.Changes, change("File[/etc/chrony.conf]", "+server ntp3\n", all[:120], "Service[auditd]", "Service[chrony]"),
		change("File[/etc/app1.conf]", "+y\n", all[238:]))
	r.Diff.Classes = []report.Change{{
		Resource: "Class[Chrony]", Action: report.Modified, Nodes: all[:120], Detail: report.Detail{Parameter: "port", Form: report.Values, Old: "123", New: "124"},
	}}
	return r
}

func aNodesPage(b tab) {
	b.open(twoSites())
	b.visit("#node/app3.fra1.internal.example.com")
	b.shows("#restarts strong", "Service[auditd]", "Service[chrony]", "Service[sshd]")
	b.first("#restarts li", "Service[auditd] for File[/etc/audit/site.rules] content and 1 other change")
	b.shows(".item .restarts", "restarts Service[sshd]", "restarts Service[auditd]", "2 restarts")
	b.expect(`/Service\[ssh\]|debian.pp|Apt::/.test(main.innerText) + ' ' + main.innerText.includes('redhat.pp:3')`, "false true")
	b.first(".inside .message", "The unchanged lines are those of app0.fra1.internal.example.com.")
	b.Screenshot("node")

	b.Click(".section:last-of-type > summary")
	b.Click(".section:last-of-type .item > summary")
	b.shows(".section:last-of-type pre div", "-123", "+124")
}

func searching(b tab) {
	b.open(twoSites())
	for _, search := range [][2]string{
		{"auditd fra1", "120"}, {"  FRA1  ", "120"}, {`auditd "fra1"`, "240"}, {"ntp", "120"}, {"service[sshd] ams1", "60"}, {"“server ntp3”", "120"},
		{"app1 ams1", "82"}, // 80 by their names, and two with app1.conf
		{"fra1 ams1", "0"}, {"ntp ams1", "0"}, {"100%", "0"},
	} {
		b.Click("#by-item")
		b.Type("#search", search[0])
		b.expect("overview.lit.size", search[1])
		b.Click("#by-node")
		b.shows("#total", search[1]+" nodes")
	}
	b.shows("main .message", "Nothing matches.")
	b.Click("#by-item")
	b.shows("main", "Nothing matches.")

	b.Type("#search", "site.rules fra1")
	b.shows(".item .number", "120 of 240 nodes")
	b.Screenshot("search")
	b.Click(".item .all")
	b.shows("#total", "120 nodes")
	b.Back()
	b.Click(".as-text")
	b.shows(".item .number", "240 nodes")

	for _, search := range [][2]string{
		{"app2", "app2.fra1"}, {" APP200.ams1.internal.example.com ", "app200.ams1"}, {"p239", "app239.ams1"}, {"app7 chrony", "app7.fra1"},
	} {
		b.Type("#search", search[0])
		b.Enter("#search")
		b.shows("#node", search[1]+".internal.example.com")
	}
	b.first(".item .title", "File[/etc/chrony.conf] content")
	b.Type("#search", "ams1")
	b.Enter("#search")
	b.shows("#total", "120 nodes")
}

func unknownAddresses(b tab) {
	b.open(largeDiff(100, 3))
	for address, noun := range map[string]string{
		"node/gone.example.com": "node", "node/": "node", "node/100%": "node", "item/99": "item", "item/length": "item", "nodes/odd": "state", "constructor": "page",
	} {
		b.visit(address)
		b.shows("main h2, .item", "No such "+noun)
	}
	b.visit("node/API00001.example.com")
	b.Reload()
	b.shows("#node", "api00001.example.com")
}

func goingBack(b tab) {
	b.open(twoSites())
	b.Type("#search", "part fra1")
	b.Click(".item:last-child > summary")
	b.Eval("document.querySelector('.item:last-child a').scrollIntoView()")
	place := b.Eval("scrollY")
	b.Click(".item:last-child a")
	b.expect("[node.innerText, search.value, scrollY]", "app0.fra1.internal.example.com,,0")
	b.focusIs("main")
	b.Back()
	b.expect("[search.value, scrollY, scrollY > 500, overview.lit.size]", "part fra1,"+place+",true,120")
	b.focusIs(".item:last-child[open] a")
	b.Reload()
	b.expect("[search.value, overview.lit.size]", "part fra1,120")
}

func keepingFocus(b tab) {
	b.open(twoSites())
	b.Click("#by-node")
	const resources = "th:nth-child(4) button"
	for _, first := range []string{"app239.ams1", "app0.fra1"} {
		b.Enter(resources)
		b.first("tbody a", first+".internal.example.com")
		b.focusIs(resources)
	}
	b.Click("th:first-child button")
	b.Click("th:first-child button")
	b.Type("#search", "sshd_config")
	b.first("tbody a", "app239.ams1.internal.example.com")
	b.Enter(".more")
	b.focusIs(".more")
	b.Enter(".more")
	b.counts("tbody tr", 240)
	b.focusIs("tbody tr:nth-child(201) a")
}

func narrowFleet(b tab) {
	b.open(twoSites())
	for _, width := range []int{390, 1024} {
		b.Resize(width, 800)
		for _, view := range [][2]string{{"items", "dd a"}, {"nodes", "tbody a"}, {"item/0", "tbody a"}, {"node/app3.fra1.internal.example.com", "#node, .title"}} {
			b.visit(view[0])
			b.fits(view[1])
			b.Screenshot(fmt.Sprint(strings.Split(view[0], "/")[0], "-", width))
		}
	}
}

func longTrace() *report.Report {
	r := &report.Report{Command: "trace", Nodes: twoSites().Nodes, Profile: &report.Profile{Nodes: 240, Explanation: strings.Repeat("a long line ", 30)}}
	phase := &report.Call{Code: report.Code{Kind: "phase", Name: "evaluate"}, Calls: 1}
	for i := range 30 {
		code := report.Code{Kind: "class", Name: fmt.Sprintf("profile::monitoring::exporter%d", i), File: "site-modules/profile/manifests/monitoring/exporter.pp", Line: 1}
		time := float64(100 - i)
		r.Hotspots = append(r.Hotspots, report.Hotspot{Code: code, Calls: i, Nodes: 240, Self: time, Total: time})
		phase.Children, phase.Total = append(phase.Children, &report.Call{Code: code, Calls: 1, Self: time, Total: time}), phase.Total+time
	}
	r.Profile.Flame = []*report.Call{phase}
	return r
}

func tracing(b tab) {
	b.open(longTrace())
	const box, name = `#flame [aria-label="class profile::monitoring::exporter0"]`, "#hotspots td:nth-child(6)"
	b.Enter(box)
	b.focusIs(box + `[style*="width: 100%"]`)
	b.Enter("#flame button")
	b.focusIs("#flame button")
	b.Type("#graph input", "no-such-thing")
	b.shows("#found", "Nothing matches.")

	for _, first := range []string{"29", "0"} {
		b.Enter("#hotspots th button")
		b.first(name, "profile::monitoring::exporter"+first)
		b.focusIs("#hotspots th button")
	}
	b.Enter("#hotspots .more")
	b.focusIs("#hotspots tbody tr:nth-child(16)")
	b.Type("#hotspots input", " EXPORTER17 class ")
	b.shows(name, "profile::monitoring::exporter17")
	b.Type("#hotspots input", "no-such-thing")
	b.shows("#hotspots .message", "Nothing matches.")

	b.Reload()
	for _, width := range []int{390, 1024} {
		b.Resize(width, 800)
		b.fits(name + ", #nodes td:nth-child(5)")
	}
}

func otherStates(b tab) {
	r := largeDiff(10, 1)
	r.Nodes[0].Status, r.Findings = report.NotCompared, nil
	r.Diff.NotCompared, r.Errors = slices.Clone(r.Errors), nil
	b.open(r)
	b.shows(".legend a", "1 not compared", "1 already broken", "6 changed", "2 unchanged")

	b.open(&report.Report{Command: "facts", Nodes: []report.Node{{Name: "a", Status: report.Saved}}})
	b.shows(".legend a", "1 saved")
	b.open((&report.Builder{}).Report("compile"))
	b.shows("main", "There is nothing to report.")
}
