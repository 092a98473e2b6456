package job

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/host/recording"
	"troupe/pkg/internal/puppet/engine"
)

// features are the parts of a spec that a worker must not pass over, as it does
// with a key that it does not know. A new key that changes an answer, in the
// spec, its Detail or an Input, needs an entry here.
var features = map[string]func(*Spec) bool{
	"sandbox":         func(s *Spec) bool { return s.Sandbox },
	"verdict":         func(s *Spec) bool { return s.Work == DiffWork },
	"edits":           func(s *Spec) bool { return s.Work == DiffWork },
	"type-checks":     func(s *Spec) bool { return s.Work == CheckWork || s.Work == DiffWork },
	"secrets":         func(s *Spec) bool { return s.Secrets != ShowSecrets },
	"trusted-queries": func(s *Spec) bool { return s.Sandbox && s.Site != nil && s.Site.PuppetDB },
	"site":            func(s *Spec) bool { return s.Site != nil },
	"private":         func(s *Spec) bool { return len(s.Private) > 0 },
	"recording":       func(s *Spec) bool { return s.Host.Replay || s.Host.Record },
	"fact-texts":      onAnySide(func(o engine.Options) bool { return slices.Contains(o.StandIns, "facts") }),
	"queries":         func(s *Spec) bool { return s.Queries != nil || s.Site != nil && s.Site.Fleet != nil },
	"recording-globs": func(s *Spec) bool {
		return slices.ContainsFunc(s.Host.Reads, func(r recording.Read) bool { return r.Glob })
	},
	"placeholders": onAnySide(func(o engine.Options) bool { return o.EyamlPlaceholder }),
	"gems":         onAnySide(func(o engine.Options) bool { return len(o.Gems) > 0 }),
	"missing-data": onAnySide(func(o engine.Options) bool { return len(o.MissingData) > 0 }),
	"stub-globs": onAnySide(func(o engine.Options) bool {
		return strings.ContainsAny(strings.Join(slices.Collect(maps.Keys(o.Stubs)), ""), "*?(")
	}),
	"former-environment": func(s *Spec) bool { return s.FormerEnvironment != "" },
	"ignore-by-content": func(s *Spec) bool {
		if s.Work != DiffWork {
			return false
		}
		spec, err := Decode[DiffSpec](s.Detail)
		return err != nil || slices.ContainsFunc(spec.Rules, func(r diff.Rule) bool { return r.Tag != "" || r.Value != "" })
	},
	"server":    onAnySide(func(o engine.Options) bool { return o.TimeZone != "" || o.IPv6 }),
	"stand-ins": onAnySide(func(o engine.Options) bool { return o.EyamlPlaceholder || len(o.StandIns)+len(o.Stubs) > 0 }),
}

func onAnySide(uses func(engine.Options) bool) func(*Spec) bool {
	return func(s *Spec) bool { return slices.ContainsFunc(s.Sides, uses) }
}

// Features lists what a worker must have to do the batch's jobs.
func (s *Spec) Features() []string {
	needed := []string{s.Work}
	for _, name := range slices.Sorted(maps.Keys(features)) {
		if features[name](s) {
			needed = append(needed, name)
		}
	}
	return needed
}

// Features implements worker.Executor.
func (e *Executor) Features() []string { return allFeatures() }

var allFeatures = sync.OnceValue(func() []string {
	return slices.Concat(slices.Sorted(maps.Keys(works)), slices.Sorted(maps.Keys(features)))
})
