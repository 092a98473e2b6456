package render

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	barInterval  = 100 * time.Millisecond
	lineInterval = 5 * time.Second
	barWidth     = 24
	eraseLine    = "\r\x1b[K"
)

// Meter shows how far a batch has come: as a bar on a terminal, and as an occasional
// line anywhere else. It is safe for concurrent use.
type Meter struct {
	out     io.Writer
	columns int
	verb    string
	total   int
	started time.Time
	stop    chan struct{}
	stopped chan struct{}

	mu           sync.Mutex
	done, failed int
}

// StartMeter begins to show a batch of total nodes, or of an unknown number if that is
// negative. Columns is the terminal's width, or 0 if out is no terminal.
func StartMeter(out io.Writer, columns int, verb string, total int) *Meter {
	m := &Meter{out: out, columns: columns, verb: verb, total: total, started: time.Now(), stop: make(chan struct{}), stopped: make(chan struct{})}
	go m.run()
	return m
}

func (m *Meter) run() {
	defer close(m.stopped)
	interval := lineInterval
	if m.columns > 0 {
		interval = barInterval
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-m.stop:
			return
		case now := <-ticker.C:
			m.mu.Lock()
			fmt.Fprint(m.out, m.render(now.Sub(m.started)))
			m.mu.Unlock()
		}
	}
}

func (m *Meter) render(elapsed time.Duration) string {
	status := fmt.Sprintf("%d", m.done)
	if m.total >= 0 {
		status += fmt.Sprintf("/%d", m.total)
	}
	status += " nodes"
	if m.failed > 0 {
		status += fmt.Sprintf(", %d failed", m.failed)
	}
	if rate := float64(m.done) / elapsed.Seconds(); m.done > 0 {
		status += fmt.Sprintf(", %.1f/s", rate)
		if m.total > m.done {
			left := time.Duration(float64(m.total-m.done)/rate+1) * time.Second
			status += fmt.Sprintf(", %v left", left)
		}
	}
	if m.columns == 0 {
		return m.verb + ": " + status + "\n"
	}
	line := m.verb + " " + status
	if m.total > 0 && len(line)+barWidth+3 < m.columns {
		filled := min(barWidth, barWidth*m.done/m.total)
		line = fmt.Sprintf("%s [%s%s] %s", m.verb, strings.Repeat("=", filled), strings.Repeat(" ", barWidth-filled), status)
	}
	return eraseLine + line[:min(len(line), m.columns-1)]
}

// Add counts a node.
func (m *Meter) Add(failed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done++
	if failed {
		m.failed++
	}
}

// Print writes a line above the bar.
func (m *Meter) Print(line string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.columns > 0 {
		line = eraseLine + line
	}
	fmt.Fprintln(m.out, line)
}

// Stop takes the bar away, or writes the last line.
func (m *Meter) Stop() {
	close(m.stop)
	<-m.stopped
	if m.columns > 0 {
		fmt.Fprint(m.out, eraseLine)
	} else {
		fmt.Fprint(m.out, m.render(time.Since(m.started)))
	}
}
