package command

import (
	"encoding/json"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"troupe/proto"
)

// release may be set by the linker: -X troupe/pkg/internal/command.release=1.2.3.
var release = "0.2.0"

// puppetVersions are the releases whose behaviour the dialects follow, the default first.
var puppetVersions = []string{"8.11.0", "7.23.0", "8.28.1", "9.0.0-beta2"}

// Product is the release, with the commit that it was built from if that is known.
func Product() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return fmt.Sprintf("%s+%.12s", release, setting.Value)
			}
		}
	}
	return release
}

// PrintVersions writes the versions as "text" or as "json".
func PrintVersions(w io.Writer, format string) error {
	if format == "json" {
		return json.NewEncoder(w).Encode(struct {
			Product  string   `json:"product"`
			Puppet   []string `json:"puppet"`
			Protocol int      `json:"protocol"`
		}{Product(), puppetVersions, proto.Version})
	}
	_, err := fmt.Fprintf(w, "troupe %s\nPuppet language %s\nwire protocol %d\n", Product(), strings.Join(puppetVersions, ", "), proto.Version)
	return err
}
