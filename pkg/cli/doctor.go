package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	request, how := fleet.Defaults(), &runner{}
	defineCode(f, &request.Code)
	defineNodes(f, &request.Nodes)
	how.define(f, &request)
	write := f.Bool("write", false, "add the lines that mend it to "+command.ConfigName+", or to the file of --config")
	f.Mark(command.CommandLineOnly, "write")
	return func(ctx context.Context, call *command.Call) error {
		return how.run(call, &request, func(session *fleet.Session) (*report.Report, error) {
			summary, tried, err := session.Doctor(ctx, request)
			if summary == nil || !*write {
				return summary, err
			}
			mends := slices.Concat(givenFlags(call), tried)
			if err := writeConfig(call.ConfigFile(), mends, request.Sandbox); err != nil {
				return nil, err
			}
			if len(mends) > 0 {
				summary.Notes = append(summary.Notes, "wrote "+call.ConfigFile()+"; check its stand-in values")
			}
			return summary, err
		})
	}
}

// givenFlags returns what the command line said of the repository, for a draft to keep.
func givenFlags(call *command.Call) (given []doctor.Mend) {
	for _, name := range []string{"code", "basemodulepath", "environment", "puppet", "hiera-config", "facts", "nodes", "os", "each-class"} {
		flag := call.Flags.Lookup(name)
		value := flag.Value.String()
		if list, isList := flag.Value.(interface{ GetSlice() []string }); isList {
			value = strings.Join(list.GetSlice(), "\n")
		}
		if call.Flags.Has(name, command.ReadsPath) && !call.Flags.Has(name, command.PathList) && !filepath.IsAbs(value) {
			value, _ = filepath.Rel(paths.Absolute(filepath.Dir(call.ConfigFile())), paths.Absolute(value)) // both are absolute
		}
		if flag.Changed && call.Config.Section(name) == nil {
			given = append(given, doctor.Mend{Flag: name, Value: value})
		}
	}
	return given
}

func writeConfig(file string, mends []doctor.Mend, sandbox bool) error {
	if info, err := os.Lstat(file); err == nil && sandbox && !info.Mode().IsRegular() {
		return fmt.Errorf("--write: %s is no plain file", file)
	} else if err != nil && !paths.StaysIn(filepath.Dir(file), file) {
		return fmt.Errorf("--write: %s is a link that leads nowhere", file)
	}
	existing, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--write: %w", err)
	}
	if len(mends) == 0 {
		return nil
	}
	text, err := doctor.Draft(existing, mends)
	if err == nil {
		err = os.WriteFile(file, text, 0o666)
	}
	if err != nil {
		return fmt.Errorf("--write: %s: %w", file, err)
	}
	return nil
}
