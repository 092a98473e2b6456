package fallback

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
	p.mu.Lock()
	for {
		index := slices.IndexFunc(p.idle, func(s *server) bool { return s.environment.equal(environment) })
		matches, hasRoom := index >= 0, len(p.busy)+len(p.idle) < cap(p.slots)
		if !matches && hasRoom {
			p.busy = append(p.busy, environment)
			p.mu.Unlock()
			return nil, nil
		}
		if !matches {
			index = slices.IndexFunc(p.idle, func(s *server) bool { return p.mayReplace(s, environment) })
		}
		if index >= 0 {
			taken := p.idle[index]
			p.idle, p.busy = slices.Delete(p.idle, index, index+1), append(p.busy, environment)
			p.mu.Unlock()
			if matches {
				return taken, nil
			}
			taken.stop()
			return nil, nil
		}
		returned := p.returned
		p.mu.Unlock()
		select {
		case <-returned:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		p.mu.Lock()
	}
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
