package realpuppet

import (
	"context"
	"slices"
	"time"
)

// abandonedAfter is how long a process must lie idle before its environment counts as out of use.
const abandonedAfter = time.Minute

// take returns an idle process for the environment, or nil when it has made room for a new one.
// A cold Puppet costs several compiles, so it waits for a busy process of the environment
// rather than end one that the other side of a diff is about to need.
func (p *Pool) take(ctx context.Context, environment *Environment) (*server, error) {
	for {
		taken, retry := p.claim(environment)
		if retry == nil {
			if taken == nil || taken.environment.equal(environment) {
				return taken, nil
			}
			taken.stop()
			return nil, nil
		}
		select {
		case <-retry:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// claim gives the environment a place in the pool, with the idle process that held it, if any.
// Where there is no place to give, it returns what to wait for before the next try.
func (p *Pool) claim(environment *Environment) (taken *server, retry <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	index := slices.IndexFunc(p.idle, func(s *server) bool { return s.environment.equal(environment) })
	if full := len(p.busy)+len(p.idle) >= cap(p.slots); index < 0 && full {
		index = slices.IndexFunc(p.idle, func(s *server) bool { return p.mayReplace(s, environment) })
		if index < 0 {
			return nil, p.returned
		}
	}
	if index >= 0 {
		taken = p.idle[index]
		p.idle = slices.Delete(p.idle, index, index+1)
	}
	p.busy = append(p.busy, environment)
	return taken, nil
}

// mayReplace gives every environment in use an even share of the processes.
func (p *Pool) mayReplace(idle *server, wanted *Environment) bool {
	share := p.processesOf(wanted)
	return share == 0 || p.processesOf(&idle.environment) > share+1 || time.Since(idle.lastUsed) > abandonedAfter
}

func (p *Pool) processesOf(environment *Environment) (count int) {
	for _, busy := range p.busy {
		if busy.equal(environment) {
			count++
		}
	}
	for _, idle := range p.idle {
		if idle.environment.equal(environment) {
			count++
		}
	}
	return count
}

// put ends a take. The process is nil if it is of no more use.
func (p *Pool) put(environment *Environment, s *server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy = slices.DeleteFunc(p.busy, func(busy *Environment) bool { return busy == environment })
	close(p.returned)
	p.returned = make(chan struct{})
	switch {
	case s == nil:
	case p.closed:
		s.stop()
	default:
		s.lastUsed = time.Now()
		p.idle = append(p.idle, s)
	}
}
