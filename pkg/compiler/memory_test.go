package compiler_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"troupe/pkg/compiler"
	"troupe/pkg/internal/budget"
	"troupe/pkg/snapshot"
)

func TestACompileFailsForWhatItHoldsAndNotForItsGarbage(t *testing.T) {
	budget.LimitMemory(32 << 20)
	defer budget.LimitMemory(0)
	for template, want := range map[string]string{
		`a = []; 100_000.times { a << "x" * 4000 }`: "holds more than 32 MiB",
		`200.times { "x" * 1_000_000 }`:             "",

		`kept = []; 4000.times { large = "x"; large << "y" * 50_000; kept << ["small"] }`: "",
	} {
		code, err := snapshot.New(snapshot.Mount{Path: "/code", FS: fstest.MapFS{
			"manifests/site.pp": {Data: []byte("$x = inline_template('<% " + template + " %>')")},
		}})
		if err != nil {
			t.Fatal(err)
		}
		c, err := compiler.New(code, compiler.Options{Code: "/code"})
		if err != nil {
			t.Fatal(err)
		}
		_, err = c.Compile(t.Context(), compiler.Node{Name: "node"}, compiler.Host{})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", template, err)
		}
	}
}
