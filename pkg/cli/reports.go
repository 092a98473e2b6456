package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/report/output"
	"troupe/pkg/internal/report/render"
)

// reports is the flag --report, each use of which is FORMAT or FORMAT=FILE.
type reports struct {
	format string // of standard output
	files  []reportFile
}

type reportFile struct {
	format string
	output.Single
}

func (r *reports) Type() string   { return "FORMAT[=FILE]" }
func (r *reports) String() string { return strings.Join(r.GetSlice(), " ") }

func (r *reports) Set(text string) error {
	format, name, toFile := strings.Cut(text, "=")
	switch formats := render.Formats(); {
	case slices.ContainsFunc(formats, func(next string) bool { return strings.Contains(text+"=", ","+next+"=") }):
		return errors.New("expected one report, so give the flag once for each")
	case !slices.Contains(formats, format):
		return fmt.Errorf("expected %s, perhaps with =FILE", strings.Join(formats, " or "))
	case !toFile || name == "-":
		r.format = format
	case name == "":
		return fmt.Errorf("expected a file's name after %s=", format)
	default:
		r.files = append(r.files, reportFile{format, output.Single{Name: name, Ours: render.IsFile}})
	}
	return nil
}

// Append, Replace and GetSlice make the flag a list, for variables and the configuration file.
func (r *reports) Append(text string) error { return r.Set(text) }

func (r *reports) Replace(texts []string) (err error) {
	r.files = nil
	for _, text := range texts {
		err = errors.Join(err, r.Set(text))
	}
	return err
}

func (r *reports) GetSlice() []string {
	texts := []string{r.format}
	for _, file := range r.files {
		texts = append(texts, file.format+"="+file.Name)
	}
	return texts
}

// prepare finds a file that cannot be written before the run is made, and then removes the earlier reports.
// Others are the run's other files.
func (r *reports) prepare(others ...string) error {
	for _, file := range r.files {
		isSame := func(other string) bool {
			return filepath.Base(other) == filepath.Base(file.Name) && paths.Same(filepath.Dir(other), filepath.Dir(file.Name))
		}
		if slices.ContainsFunc(others, isSame) {
			return fmt.Errorf("--report: %s is named twice", file.Name)
		}
		if err := file.Check(); err != nil {
			return fmt.Errorf("--report: %w", err)
		}
		others = append(others, file.Name)
	}
	for _, file := range r.files {
		if err := file.Clear(); err != nil {
			return fmt.Errorf("--report: %w", err)
		}
	}
	return nil
}

// write writes all that it can. The files come first, as a closed pipe ends the program.
func (r *reports) write(summary *report.Report, stdout io.Writer) (failures error) {
	folder, _ := os.Getwd() // without it, paths stay whole
	for _, file := range r.files {
		content, err := render.File(summary, file.format, folder)
		if err == nil {
			err = file.Write(content)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("--report: %w", err))
		}
	}
	if err := render.Write(summary, stdout, r.format, styleOf(stdout)); err != nil {
		return errors.Join(failures, fmt.Errorf("cannot write the report: %w", err))
	}
	return failures
}
