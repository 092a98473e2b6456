package engine_test

import (
	"fmt"
	"runtime/debug"
	"strings"
	"testing"
	"testing/fstest"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

// Drawn out further, each of these would grow Go's stack past its end, which no recover survives.
func TestWhatNestsWithoutEndMeetsALimit(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(512 << 20))
	wrapped := func(start, step string) string {
		return "$deep = Integer[1, 5000].reduce(" + start + ") |$x, $i| { " + step + " }"
	}
	chain := func(length int, link string) string {
		var text strings.Builder
		for i := range length {
			fmt.Fprintf(&text, link+"\n", i, i+1)
		}
		return text.String()
	}
	for name, program := range map[string]struct{ manifest, data string }{
		"types":          {manifest: wrapped("Any", "Array[$x]")},
		"types of types": {manifest: wrapped("Any", "type($x)")},
		"arguments":      {manifest: wrapped("Any", "Init[String, $x]")},
		"attributes":     {manifest: wrapped("Any", "Object[{attributes => {a => $x}}]")},
		"secrets":        {manifest: wrapped("1", "Sensitive([$x])")},
		"calls":          {manifest: wrapped("1", "Deferred('f', [$x])")},
		"objects":        {manifest: "type Box = Object[{attributes => {a => Any}}] " + wrapped("1", "Box([$x])")},
		"iterators":      {manifest: wrapped("[1]", "$x.step(2)")},
		"aliases":        {manifest: chain(300, "type A%d = "+strings.Repeat("Array[", 80)+"A%d"+strings.Repeat("]", 80)) + "notice(1 =~ A0)"},
		"expressions":    {manifest: "function f() { " + strings.Repeat("[", 2000) + "f()" + strings.Repeat("]", 2000) + " } f()"},
		"parents":        {manifest: chain(5000, "class c%d inherits c%d {}") + "class c5000 {} include c0"},
		"lookups":        {manifest: "lookup('k0')", data: chain(5000, `k%d: "%%{lookup('k%d')}"`)},
	} {
		t.Run(name, func(t *testing.T) {
			code, err := snapshot.New(snapshot.Mount{Path: "/code", FS: fstest.MapFS{
				"manifests/site.pp": {Data: []byte(program.manifest)}, "hiera.yaml": {Data: []byte("version: 5")},
				"data/common.yaml": {Data: []byte(program.data + "a: 1")},
			}})
			if err != nil {
				t.Fatal(err)
			}
			environment, err := engine.Open(code, engine.Options{Code: "/code"}, engine.Extensions{}, source.NewCache(1<<20))
			if err != nil {
				t.Fatal(err)
			}
			failure := environment.Compile(t.Context(), &engine.Node{Name: "node", Facts: value.NewHash(0)}, engine.Run{}).Err
			if failure == nil || failure.Kind != diag.Limit || !strings.Contains(failure.Message, "nest") {
				t.Errorf("got %.200v", failure)
			}
		})
	}
}
