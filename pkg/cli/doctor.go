package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"troupe/pkg/internal/analysis/doctor"
	"troupe/pkg/internal/command"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/report"
)

func init() {
	register(&command.Command{Name: "doctor", Summary: "say what stands between a repository and a clean compile", Define: defineDoctor})
}

func defineDoctor(f *command.Flags) command.Body {
	request, how := fleet.DoctorRequest{Request: fleet.Defaults()}, &runner{}
	defineCode(f, &request.Code)
	defineNodes(f, &request.Nodes)
	how.define(f, &request.Request)
	write := f.Bool("write", false, "add the lines that mend it to "+command.ConfigName+", or to the file of --config, and many stand-ins to "+doctor.Overlay+"/ beside it")
	f.Mark(command.CommandLineOnly, "write")
	return func(ctx context.Context, call *command.Call) error {
		request.Folder, request.PuppetGiven = paths.Absolute(filepath.Dir(call.ConfigFile())), call.Flags.Lookup("puppet").Changed
		if !how.quiet {
			request.Tell = call.Log
		}
		return how.run(call, &request.Request, func(session *fleet.Session) (*report.Report, error) {
			summary, draft, err := session.Doctor(ctx, request)
			if summary == nil || !*write {
				return summary, err
			}
			draft.Config = slices.Concat(givenFlags(call, request.Folder), draft.Config)
			written, writeErr := writeDraft(call.ConfigFile(), draft, request.Sandbox)
			if writeErr != nil {
				return nil, fmt.Errorf("--write: %w", writeErr)
			} else if len(written) > 0 {
				summary.Notes = append(summary.Notes, "wrote "+report.List(written, 4)+"; check the stand-in values")
			}
			return summary, err
		})
	}
}

// keptFlags say what the repository is like, as the doctor's own mends do.
var keptFlags = []string{
	"code", "basemodulepath", "environment", "puppet", "hiera-config", "eyaml", "set", "facts", "nodes", "os", "each-class", "each-fact", "fact",
	"exports", "module", "mount", "overlay", "private", "replay", "stand-in-data", "missing-data", "stand-in-file", "stub",
}

// givenFlags returns those of keptFlags that the command line has, and the configuration in a folder has not.
func givenFlags(call *command.Call, folder string) (given []doctor.Mend) {
	for _, name := range keptFlags {
		flag := call.Flags.Lookup(name)
		if !flag.Changed || call.Config.Section(name) != nil {
			continue
		}
		var values []string
		var pairs map[string]string
		switch value := flag.Value.(type) {
		case *command.Pairs:
			pairs = *value
		case *command.ValuePairs:
			pairs = *value
		case *command.WrittenPairs:
			pairs = *value
		case pflag.SliceValue:
			values = value.GetSlice()
		default:
			values = []string{value.String()}
			if call.Flags.Has(name, command.PathList) {
				values = filepath.SplitList(value.String())
			}
		}
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			given = append(given, doctor.Mend{Flag: name, Key: key, Value: pairs[key]})
		}
		for _, value := range values {
			if call.Flags.Has(name, command.ReadsPath) && !filepath.IsAbs(value) {
				value, _ = filepath.Rel(folder, paths.Absolute(value)) // both are absolute
			}
			given = append(given, doctor.Mend{Flag: name, Value: value})
		}
	}
	return given
}

// writeDraft returns the files that it changed. It reads and edits them all before it writes any.
func writeDraft(config string, draft doctor.Draft, sandbox bool) (written []string, err error) {
	folder, edits := filepath.Dir(config), map[string][]byte{}
	edit := func(file string, mends []doctor.Mend, apply func([]byte, []doctor.Mend) ([]byte, error)) error {
		if info, err := os.Lstat(file); err == nil && sandbox && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is no plain file", file)
		} else if (err != nil || sandbox && file != config) && !paths.StaysIn(folder, file) {
			return fmt.Errorf("%s lies behind a link that leads out of %s", file, folder)
		}
		existing, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if edits[file], err = apply(existing, mends); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		written = append(written, file)
		return nil
	}
	if len(draft.Config) > 0 {
		if err := edit(config, draft.Config, doctor.EditConfig); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(draft.Others)) {
		file := name
		if !filepath.IsAbs(file) {
			file = filepath.Join(folder, name)
		}
		if err := edit(file, draft.Others[name], doctor.EditOther); err != nil {
			return nil, err
		}
	}
	for _, file := range slices.Backward(written) { // the configuration last, as it names the others
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return nil, err
		}
		if err := os.WriteFile(file, edits[file], 0o666); err != nil {
			return nil, err
		}
	}
	return written, nil
}
