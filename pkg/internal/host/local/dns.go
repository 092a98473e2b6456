package local

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
)

// Most nodes resolve the same few names, so records that were found serve for a moment.
const (
	recordsLast = 5 * time.Second
	mostNames   = 4096
)

type dnsQuestion struct {
	record host.Record
	name   string
}

type dnsAnswer struct {
	records []string
	asked   time.Time
}

var recentAnswers, _ = lru.New[dnsQuestion, dnsAnswer](mostNames) // which fails only for no size

// Resolve asks the machine's resolver.
func (h *Host) Resolve(ctx context.Context, record host.Record, name string) ([]string, error) {
	if !h.grants.All && !h.grants.DNS {
		return nil, h.refuse("resolve", name, diag.DNSNotGranted)
	}
	return recentOr(ctx, dnsQuestion{record, name}, time.Now(), func() ([]string, error) { return lookUp(ctx, record, name) })
}

func recentOr(ctx context.Context, q dnsQuestion, now time.Time, ask func() ([]string, error)) ([]string, error) {
	if known, found := recentAnswers.Get(q); found && now.Sub(known.asked) < recordsLast && !host.IsAfresh(ctx) {
		return slices.Clone(known.records), nil
	}
	records, err := ask()
	if err == nil && len(records) > 0 {
		recentAnswers.Add(dnsQuestion{q.record, strings.Clone(q.name)}, dnsAnswer{slices.Clone(records), now})
	}
	return records, err
}

func lookUp(ctx context.Context, record host.Record, name string) ([]string, error) {
	answers, err := resolve(ctx, net.DefaultResolver, record, name)
	if ctx.Err() != nil {
		return nil, outOfTime("resolving " + name)
	}
	if failure, ok := errors.AsType[*net.DNSError](err); ok && failure.IsNotFound {
		return nil, nil
	}
	if _, otherFamily := errors.AsType[*net.AddrError](err); otherFamily {
		return nil, nil
	}
	return answers, err
}

func resolve(ctx context.Context, resolver *net.Resolver, record host.Record, name string) ([]string, error) {
	switch record {
	case host.Addresses, host.A, host.AAAA:
		network := map[host.Record]string{host.Addresses: "ip", host.A: "ip4", host.AAAA: "ip6"}[record]
		addresses, err := resolver.LookupIP(ctx, network, name)
		return each(addresses, net.IP.String), err
	case host.CNAME:
		target, err := resolver.LookupCNAME(ctx, name)
		if err != nil || strings.EqualFold(undotted(target), undotted(name)) {
			return nil, err
		}
		return []string{undotted(target)}, nil
	case host.PTR:
		names, err := resolver.LookupAddr(ctx, name)
		return each(names, undotted), err
	case host.TXT:
		return resolver.LookupTXT(ctx, name)
	case host.MX:
		found, err := resolver.LookupMX(ctx, name)
		return each(found, func(mx *net.MX) string { return fmt.Sprint(mx.Pref, " ", undotted(mx.Host)) }), err
	case host.NS:
		found, err := resolver.LookupNS(ctx, name)
		return each(found, func(ns *net.NS) string { return undotted(ns.Host) }), err
	case host.SRV:
		_, found, err := resolver.LookupSRV(ctx, "", "", name)
		return each(found, func(s *net.SRV) string {
			return fmt.Sprintf("%d %d %d %s", s.Priority, s.Weight, s.Port, undotted(s.Target))
		}), err
	}
	return nil, fmt.Errorf("unknown kind of record %q", record)
}

func undotted(name string) string { return strings.TrimSuffix(name, ".") }

func each[T any](records []T, text func(T) string) []string {
	var texts []string
	for _, record := range records {
		texts = append(texts, text(record))
	}
	return texts
}
