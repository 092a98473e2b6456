package diff

import (
	"slices"

	"troupe/pkg/internal/analysis/packed"
)

// maxRestarts bounds the list of one change, or a class of files that notifies a class of services would give their product.
const maxRestarts = 100

// refreshes follows events through a catalog. An event rises through the containers of its source, and a
// refresh sinks through those of its target. A resource that acts on a refresh sends an event of its own.
type refreshes struct {
	*view
	notified map[int32][]int32
	// sent and received hold what is restarted once a resource sends an event, or gets one. The lists are
	// sorted and shared. Within a cycle they may be short, and there the agent applies nothing.
	sent, received map[int32][]string
}

func newRefreshes(v *view) *refreshes {
	r := &refreshes{v, map[int32][]int32{}, map[int32][]string{}, map[int32][]string{}}
	for i := range v.Resources {
		if !v.Resources[i].MayHave("notify") && !v.Resources[i].MayHave("subscribe") {
			continue
		}
		for name, item := range v.Resources[i].Parameters.Pairs() {
			if name != "notify" && name != "subscribe" {
				continue
			}
			for ref := range item.Texts() {
				if own, other := int32(i), int32(v.resolve(packed.KeyOf(ref))); other >= 0 && name == "notify" {
					r.notified[own] = append(r.notified[own], other)
				} else if other >= 0 {
					r.notified[other] = append(r.notified[other], own)
				}
			}
		}
	}
	return r
}

// restarts lists the services and execs that the agent would refresh after it changed a resource,
// and says whether there are more. The caller must not change the list.
func (v *view) restarts(changed *packed.Resource) (refs []string, more bool) {
	if v.refreshes == nil {
		v.refreshes = newRefreshes(v)
	}
	refs = v.refreshes.send(int32(v.Find(changed.Key)))
	return refs[:min(len(refs), maxRestarts)], len(refs) > maxRestarts
}

func (r *refreshes) send(index int32) []string {
	refs, known := r.sent[index]
	if known {
		return refs
	}
	r.sent[index] = nil
	for _, target := range r.notified[index] {
		refs = united(refs, r.receive(target))
	}
	for _, container := range r.containersOf(int(index)) {
		refs = united(refs, r.send(container))
	}
	r.sent[index] = refs
	return refs
}

func (r *refreshes) receive(index int32) []string {
	refs, known := r.received[index]
	if known {
		return refs
	}
	r.received[index] = nil
	for _, content := range r.contentsOf(int(index)) {
		refs = united(refs, r.receive(content))
	}
	switch resource := &r.Resources[index]; resource.Type {
	case "Service", "Exec":
		ensure := resource.Parameters.Get("ensure")
		if running, known := ensure.Bool(); ensure.Text() != "stopped" && (running || !known) {
			refs = []string{resource.Ref()}
		}
		refs = united(refs, r.send(index))
	case "Anchor", "Mount":
		refs = r.send(index)
	}
	r.received[index] = refs
	return refs
}

// united merges two sorted lists, as far as one past maxRestarts. It may return either.
func united(a, b []string) []string {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(b) == 0 || len(a) > maxRestarts && b[0] >= a[maxRestarts] {
		return a
	}
	all := sortedSet(slices.Concat(a, b))
	return all[:min(len(all), maxRestarts+1)]
}
