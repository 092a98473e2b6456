package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"strings"

	"troupe/proto"
)

// release may be set by the linker: -X troupe/pkg/cli.release=1.2.3.
var release = "0.1.0"

// puppetVersions are the releases whose behaviour the dialects follow, the default first.
var puppetVersions = []string{"8.11.0", "7.23.0"}

func init() {
	register(&command{name: "version", summary: "print the versions of troupe, the Puppet language and the wire protocol", define: func(f *flagSet) body {
		format := "text"
		choice(f, &format, "report", "the form of the output", "text", "json")
		f.mark(commandLineOnly, "report")
		return func(_ context.Context, s *session) error { return printVersions(s, format) }
	}})
}

// productVersion is the release, with the commit that it was built from if that is known.
func productVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return fmt.Sprintf("%s+%.12s", release, setting.Value)
			}
		}
	}
	return release
}

func printVersions(s *session, format string) error {
	if format == "json" {
		return json.NewEncoder(s.stdout).Encode(struct {
			Product  string   `json:"product"`
			Puppet   []string `json:"puppet"`
			Protocol int      `json:"protocol"`
		}{productVersion(), puppetVersions, proto.Version})
	}
	_, err := fmt.Fprintf(s.stdout, "troupe %s\nPuppet language %s\nwire protocol %d\n", productVersion(), strings.Join(puppetVersions, ", "), proto.Version)
	return err
}
