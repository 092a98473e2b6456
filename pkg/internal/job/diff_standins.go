package job

import (
	"context"
	"path"
	"slices"

	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/source"
)

// wants are the codes of errors that the server would not give, as it has what this run lacks.
var wants = map[diag.Code]string{
	diag.NoEyamlKey: "a missing key", diag.NoPuppetDB: "having no PuppetDB", diag.NotRecorded: "a recording",
	diag.MissingLibrary: "a library that this machine lacks", diag.MissingGem: "a gem that the server may have",
}

// standInOf names something that a failed compile read in place of what the server has, or gives "".
// Real Puppet does not say what it reads, so there any stand-in counts.
func (d *differ) standInOf(ctx context.Context, v *version) string {
	if v.Err == nil || v.Err.Kind != diag.Compile || v.side.Code == nil {
		return ""
	}
	options := &v.side.Options
	switch {
	case wants[v.Err.Code] != "":
		return wants[v.Err.Code]
	case v.Placeholders:
		return "a placeholder for an eyaml secret"
	case v.lackedPuppetDB():
		return wants[diag.NoPuppetDB]
	case len(v.MissingData) > 0:
		return "a stand-in for a missing key"
	case v.lacked:
		return "a file or a command that this machine lacks"
	case d.Spec.Host.Replay && v.Used.Outside:
		return wants[diag.NotRecorded]
	case slices.Contains(options.StandIns, "facts"):
		return "made-up facts"
	case d.spec.SkipsModules || d.spec.SkipsPuppetfile && v.mayLackListedModule():
		return "code with a module left out"
	case v.Stubbed || v.Engine == Puppet && len(options.Stubs) > 0:
		return "a stubbed function"
	case slices.Contains(options.StandIns, "data") && (v.Engine == Puppet || d.readsStandIn(ctx, v)):
		return "stand-in data or files"
	}
	return ""
}

// mayLackListedModule reports whether the side has a Puppetfile, and failed as it would without one of its modules.
func (v *version) mayLackListedModule() bool {
	_, err := v.side.Code.Stat(path.Join(v.side.Options.Code, "Puppetfile"))
	unknown := slices.Contains([]diag.Code{diag.UnknownClass, diag.UnknownFunction, diag.UnknownType}, v.Err.Code)
	return err == nil && (v.Engine == Puppet || unknown || diff.MayLackFile(v.Err))
}

// lackedPuppetDB is false for a node that only exports, which it does as well without one.
func (v *version) lackedPuppetDB() bool {
	return v.Used.PuppetDB && (len(v.Collected) > 0 || v.Used.Outside || v.Engine == Puppet)
}

// allReads compiles a side again, once, for the whole record of its reads.
func (d *differ) allReads(ctx context.Context, v *version) *source.Reads {
	if side := v.side; v.allReads == nil {
		side.Run.Host, side.Run.RecordReads = newSteadyHost(side.Run.Host, d.spec.Now, d.seed), true
		v.allReads = d.compileNatively(ctx, side).Reads
	}
	return v.allReads
}

// absentFor lists the files for want of which a side may have failed.
func (d *differ) absentFor(ctx context.Context, v *version) []diff.Absence {
	if v.Err == nil || v.Engine != Native || v.side.Code == nil || !diff.MayLackFile(v.Err) {
		return nil
	}
	reads := d.allReads(ctx, v)
	if reads == nil {
		return nil
	}
	return diff.Code{Snapshot: v.side.Code}.Absent(reads, v.Err)
}

func (d *differ) readsStandIn(ctx context.Context, v *version) bool {
	reads := d.allReads(ctx, v)
	return reads == nil || diff.Code{Snapshot: v.side.Code}.RestsOn(reads, d.spec.StandInPaths)
}
