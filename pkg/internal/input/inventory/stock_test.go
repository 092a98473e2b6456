package inventory

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func TestEverySystemAgreesWithItsName(t *testing.T) {
	for _, name := range StockSystems() {
		var facts struct {
			Operatingsystem, Puppetversion string
			Networking                     struct{ IP string }
			OS                             struct {
				Name    string
				Release struct{ Major string }
				MacOSX  struct{ Version struct{ Major string } }
			}
		}
		if err := json.Unmarshal(StockFacts(name, "8.1.0"), &facts); err != nil {
			t.Fatal(name, err)
		}
		called := strings.ToLower(facts.OS.Name) + "-" + facts.OS.Release.Major
		if facts.OS.Name == "Darwin" && bytes.Equal(StockFacts(called, "8.1.0"), StockFacts(name, "8.1.0")) {
			called = "macos-" + facts.OS.MacOSX.Version.Major
		}
		if called != name || facts.Operatingsystem != facts.OS.Name || facts.Puppetversion != "8.1.0" || facts.Networking.IP == "" {
			t.Errorf("%s: %+v", name, facts)
		}
	}
	if StockFacts("el-9", "8.1.0") == nil || StockFacts("RHEL-9", "8.1.0") == nil || StockFacts("debian-1", "8.1.0") != nil {
		t.Error("other names are mistaken")
	}
}
