package profile

import (
	"time"

	"golang.org/x/sys/unix"
)

// A clock runs only while its thread does, so that a busy machine does not lengthen the steps that it happens to interrupt.
//
// To ask the kernel costs more than many a step. So the clock follows the wall, and asks only
// after a gap in which another thread may have had its turn. Its goroutine must be locked to the thread.
type clock struct {
	began time.Time
	last  time.Duration // by the wall, at the latest reading
	idle  time.Duration // how long the thread had not run, when the kernel was last asked
	lost  time.Duration // the part of that which is taken off
	ran   time.Duration // the thread's time at the start
}

// shortestTurn is less than another thread takes of a core.
const shortestTurn = 20 * time.Microsecond

func startClock() clock { return clock{began: time.Now(), ran: threadTime()} }

// read returns the time so far. If waiting is the work, all of the time since the last reading counts.
func (c *clock) read(waiting bool) time.Duration {
	wall := time.Since(c.began)
	if gap := wall - c.last; gap > shortestTurn {
		idle := wall - (threadTime() - c.ran)
		if !waiting {
			c.lost += min(max(idle-c.idle, 0), gap)
		}
		c.idle = idle
	}
	c.last = wall
	return wall - c.lost
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // Linux and macOS have this clock
	return time.Duration(now.Nano())
}
