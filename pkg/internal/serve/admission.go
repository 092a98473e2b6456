package serve

import (
	"cmp"
	"sync"
)

// The requests with a body that may be in hand, in shares. Each takes one for each MiB of its body,
// and at least one. So both the queue and its memory are bounded, and no one client can fill them.
const (
	allShares    = 256
	clientShares = maxBody >> 20
)

type admission struct {
	mu       sync.Mutex
	taken    int
	byClient map[string]int
}

func newAdmission() *admission { return &admission{byClient: map[string]int{}} }

// admit takes the request's shares, or refuses at once.
func (c *call) admit() (release func(), err error) {
	size := c.request.ContentLength
	if size > maxBody {
		return nil, errTooLarge
	} else if size < 0 {
		size = maxBody
	}
	shares, a := cmp.Or(int((size+1<<20-1)>>20), 1), c.admission
	if !a.add(c.client, shares) {
		return nil, busy("the server has too many requests in hand")
	}
	return func() { a.add(c.client, -shares) }, nil
}

func (a *admission) add(client string, shares int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.taken+shares > allShares || a.byClient[client]+shares > clientShares {
		return false
	}
	a.taken += shares
	a.byClient[client] += shares
	if a.byClient[client] == 0 {
		delete(a.byClient, client)
	}
	return true
}

func (a *admission) inHand() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.taken
}
