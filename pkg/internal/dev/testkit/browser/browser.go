// Package browser drives a real Chromium in tests, over a pipe.
package browser

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"troupe/pkg/internal/dev/testkit"
)

// patience is only there to end a test that hangs.
const patience = 3 * time.Minute

type object = map[string]any

// Browser is one tab. An uncaught exception, a breach of the page's policy or a
// request for anything but the page fails the test.
type Browser struct {
	t        testing.TB
	requests *os.File
	pipe     *os.File
	replies  *bufio.Reader // of pipe
	session  string
	lastID   int
	address  string
	loaded   bool
}

// Start starts Chromium, until the test ends.
func Start(t testing.TB) *Browser {
	t.Helper()
	program := testkit.Need(t, "chromium")
	// Not t.TempDir, which fails the test if one of Chromium's children still writes there.
	profile, err := os.MkdirTemp("", "chromium") //nolint:usetesting // see above
	b := &Browser{t: t}
	b.check(err)
	command := exec.Command(program, "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run", //nolint:noctx // Cleanup ends it
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox") // or it refuses to start
	}
	theirInput, requests, err := os.Pipe()
	b.check(err)
	replies, theirOutput, err := os.Pipe()
	b.check(err)
	command.ExtraFiles = []*os.File{theirInput, theirOutput}
	b.check(command.Start())
	t.Cleanup(func() {
		_, _ = requests.WriteString(`{"id":0,"method":"Browser.close"}` + "\x00")
		hung := time.AfterFunc(10*time.Second, func() { _ = command.Process.Kill() })
		_ = command.Wait()
		hung.Stop()
		_, _, _ = requests.Close(), replies.Close(), os.RemoveAll(profile)
	})
	b.check(theirInput.Close())
	b.check(theirOutput.Close())
	b.requests, b.pipe, b.replies = requests, replies, bufio.NewReader(replies)

	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", object{}, nil)
	}
	b.Resize(1280, 900)
	return b
}

// Resize sets the size of the window's content.
func (b *Browser) Resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

// Open shows a page from a file, and waits until it has loaded.
func (b *Browser) Open(page []byte) {
	b.t.Helper()
	file := filepath.Join(b.t.TempDir(), "page.html")
	b.check(os.WriteFile(file, page, 0o600))
	b.address, b.loaded = "file://"+file, false
	b.call("Page.navigate", object{"url": b.address}, nil)
	for !b.loaded {
		b.receive()
	}
}

// Reload loads the page again at its present address.
func (b *Browser) Reload() {
	b.t.Helper()
	b.loaded = false
	b.call("Page.reload", object{}, nil)
	for !b.loaded {
		b.receive()
	}
}

// Back goes one entry back in the history, and waits until the page has heard of it.
func (b *Browser) Back() {
	b.t.Helper()
	b.Eval("new Promise(heard => { addEventListener('popstate', heard, {once: true}); history.back() })")
}

// Eval returns a JavaScript expression's value as a string, once the page has drawn what came before.
func (b *Browser) Eval(expression string) string {
	b.t.Helper()
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", object{
		"expression":   "new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn))).then(() => (" + expression + ")).then(String)",
		"awaitPromise": true,
	}, &reply)
	if reply.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

// Text returns what the first element that matches shows.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	return b.Eval(find(selector) + ".innerText")
}

// Click clicks with the mouse, in the middle of the first element that matches.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	var at [2]float64
	b.check(json.Unmarshal([]byte(b.Eval(`(e => { e.scrollIntoView({block: 'nearest'}); const r = e.getClientRects()[0];
		return JSON.stringify([r.x + r.width/2, r.y + r.height/2]) })(`+find(selector)+")")), &at))
	for _, event := range []string{"mouseMoved", "mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", object{"type": event, "x": at[0], "y": at[1], "button": "left", "clickCount": 1}, nil)
	}
}

// Type replaces the text of an input.
func (b *Browser) Type(selector, text string) {
	b.t.Helper()
	b.Eval("(e => { e.focus(); e.select() })(" + find(selector) + ")")
	b.call("Input.insertText", object{"text": text}, nil)
}

// Enter gives an element the focus, and presses Enter.
func (b *Browser) Enter(selector string) {
	b.t.Helper()
	b.Eval(find(selector) + ".focus()")
	b.call("Input.dispatchKeyEvent", object{"type": "keyDown", "key": "Enter", "windowsVirtualKeyCode": 13, "text": "\r"}, nil)
	b.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": "Enter", "windowsVirtualKeyCode": 13}, nil)
}

// Screenshot writes NAME.png into the folder $TROUPE_SCREENSHOTS, if that is set.
func (b *Browser) Screenshot(name string) {
	b.t.Helper()
	if folder := os.Getenv("TROUPE_SCREENSHOTS"); folder != "" {
		var picture struct{ Data []byte }
		b.Eval("0")
		b.call("Page.captureScreenshot", object{}, &picture)
		b.check(os.WriteFile(filepath.Join(folder, name+".png"), picture.Data, 0o600))
	}
}

func find(selector string) string {
	quoted, _ := json.Marshal(selector) //nolint:errchkjson // a string
	return "document.querySelector(" + string(quoted) + ")"
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func (b *Browser) call(method string, params object, result any) {
	b.t.Helper()
	b.lastID++
	request := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	encoded, err := json.Marshal(request)
	b.check(err)
	_, err = b.requests.Write(append(encoded, 0))
	b.check(err)
	reply := b.receive()
	for reply.ID != b.lastID {
		reply = b.receive()
	}
	if reply.Error != nil {
		b.t.Fatalf("%s: %s", method, reply.Error)
	}
	if result != nil {
		b.check(json.Unmarshal(reply.Result, result))
	}
}

func (b *Browser) receive() (m message) {
	b.t.Helper()
	b.check(b.pipe.SetReadDeadline(time.Now().Add(patience)))
	encoded, err := b.replies.ReadBytes(0)
	b.check(err)
	b.check(json.Unmarshal(encoded[:len(encoded)-1], &m))
	var event struct {
		Entry   struct{ Level string }
		Request struct{ URL string }
	}
	_ = json.Unmarshal(m.Params, &event) // most events have another shape
	switch {
	case m.Method == "Page.loadEventFired":
		b.loaded = true
	case m.Method == "Runtime.exceptionThrown", m.Method == "Log.entryAdded" && event.Entry.Level == "error",
		m.Method == "Network.requestWillBeSent" && event.Request.URL != b.address:
		b.t.Errorf("%s: %s", m.Method, m.Params)
	}
	return m
}

func (b *Browser) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("chromium: %v", err)
	}
}
