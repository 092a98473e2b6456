package cli

import (
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/term"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/report/render"
)

// screen keeps a run's messages from garbling its progress bar.
type screen struct {
	call  *command.Call
	meter atomic.Pointer[render.Meter]
}

func (s *screen) log(message string) {
	if meter := s.meter.Load(); meter != nil {
		meter.Print(s.call.LogLine(message))
	} else {
		s.call.Log(message)
	}
}

func (s *screen) startMeter(verb string, nodes int) fleet.Meter {
	s.meter.Store(render.StartMeter(s.call.Stderr, columnsOf(s.call.Stderr), verb, nodes))
	return s
}

func (s *screen) Add(failed bool) { s.meter.Load().Add(failed) }
func (s *screen) Stop()           { s.meter.Swap(nil).Stop() }

// columnsOf returns the width of a terminal, or 0 if w is none.
func columnsOf(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return 0
	}
	if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}

// styleOf returns how to show text on w, with paths relative to the current folder.
func styleOf(w io.Writer) render.Style {
	folder, _ := os.Getwd() // without it, paths stay whole
	return render.Style{Color: columnsOf(w) > 0 && os.Getenv("NO_COLOR") == "", Root: folder, Actions: os.Getenv("GITHUB_ACTIONS") == "true"}
}
