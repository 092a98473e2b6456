package builtin

import (
	"strings"
	"testing"
)

func TestEverySignatureParses(t *testing.T) {
	for major := oldest; major <= newest; major++ {
		for _, name := range Names(major) {
			b := Find(name, major).(*builtin)
			for i, overload := range b.overloads {
				if rest := strings.TrimSpace(paramForm.ReplaceAllString(overload.Params, "")); rest != "" || b.signatures[i] == nil {
					t.Errorf("%s: %q is left over in %q", name, rest, overload.Params)
				}
			}
		}
	}
}
