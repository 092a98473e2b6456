package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/eval"
	"troupe/pkg/internal/puppet/value"
)

func (e *Environment) header(ctx context.Context, outside host.Host, standInSecrets bool) eval.Header {
	var version value.Value = value.Int(outside.Now().Unix())
	if e.options.Version != "" {
		version = value.String(e.options.Version)
	} else if e.settings.ConfigVersion != "" {
		version = value.String(e.version.output(ctx, outside, e.settings.ConfigVersion))
	}
	standIns := e.options.StandIns
	if standInSecrets && !slices.Contains(standIns, "secrets") {
		standIns = slices.Concat([]string{"secrets"}, standIns)
	}
	if len(standIns) > 0 {
		version = value.String(value.Text(version) + " (stand-in " + strings.Join(standIns, ", ") + ")")
	}
	var id [16]byte
	outside.Random(id[:])
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // a UUID of version 4
	return eval.Header{Version: version, UUID: fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])}
}

// ConfigVersion runs the environment's config_version, and gives "" if it has none.
func (e *Environment) ConfigVersion(ctx context.Context, outside host.Host) (version string, err *diag.Error) {
	if e.settings.ConfigVersion != "" {
		err = diag.Catch(func() { version = e.version.output(ctx, outside, e.settings.ConfigVersion) })
	}
	return version, err
}

// versionCommand runs config_version once for an environment, as Puppet does.
type versionCommand struct {
	mu      sync.Mutex
	known   bool
	version string
}

func (v *versionCommand) output(ctx context.Context, outside host.Host, line string) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.known {
		return v.version
	}
	const note = "this is the environment's config_version"
	output, err := outside.Run(ctx, host.Command{Args: []string{"/bin/sh", "-c", line}, Combined: true})
	if err != nil {
		panic(diag.From(diag.Compile, err).Coded(diag.ConfigVersion, line).WithNote(diag.Pos{}, note))
	}
	text := strings.TrimSpace(strings.ToValidUTF8(string(output.Stdout), "\uFFFD"))
	if output.Status != 0 {
		panic(diag.Errorf(diag.Compile, "%s ended with status %d: %s", line, output.Status, text).Coded(diag.ConfigVersion, line).WithNote(diag.Pos{}, note))
	}
	v.known, v.version = true, text
	return text
}
