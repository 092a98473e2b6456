package local

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"troupe/pkg/internal/host"
)

func TestRecordsServeOnlyForAMoment(t *testing.T) {
	start, q := time.Now(), dnsQuestion{host.A, "moment.example.com"}
	recentAnswers.Remove(q)
	for i, step := range []struct {
		ctx          context.Context
		after        time.Duration
		given, wants []string
		err          error
	}{
		{ctx: t.Context(), err: errors.New("no name server")},
		{ctx: t.Context()},
		{ctx: t.Context(), given: []string{"192.0.2.1"}, wants: []string{"192.0.2.1"}},
		{ctx: t.Context(), after: recordsLast - 1, given: []string{"192.0.2.2"}, wants: []string{"192.0.2.1"}},
		{ctx: host.Afresh(t.Context()), given: []string{"192.0.2.3"}, wants: []string{"192.0.2.3"}},
		{ctx: t.Context(), after: recordsLast, given: []string{"192.0.2.4"}, wants: []string{"192.0.2.4"}},
	} {
		got, err := recentOr(step.ctx, q, start.Add(step.after), func() ([]string, error) { return step.given, step.err })
		if !slices.Equal(got, step.wants) || !errors.Is(err, step.err) {
			t.Errorf("step %d: got %v and %v, want %v", i, got, err, step.wants)
		}
		clear(got)
	}
}
