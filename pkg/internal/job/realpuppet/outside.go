package realpuppet

import (
	"context"
	_ "embed"
	"errors"
	"slices"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/host/local"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/secret"
)

//go:embed site.rb
var siteDriver []byte

// Outside is what one compile has of its node's surroundings.
type Outside struct {
	Host    host.Host // of which only Query and Exports are used
	Store   engine.Storing
	Secrets *secret.Watch // or nil
	// Vardir holds the changes that the node has made so far, under Environment.TemporaryVardir.
	Vardir local.Files
	// Afresh asks for a new process, which holds nothing that earlier nodes loaded.
	Afresh bool
}

// question is what the driver asks during a compile: one of these.
type question struct {
	Query, Exports string
	Secret         *secretQuestion
}

// inquiry answers the questions of one compile.
type inquiry struct {
	outside  host.Host
	certname string

	collected []string
	unheard   bool        // there was no source
	failure   *diag.Error // which is not the code's fault, whatever the code makes of it
}

func (i *inquiry) answer(ctx context.Context, q *question) map[string]string {
	var body []byte
	var err error
	if q.Exports != "" {
		body, err = i.exports(ctx, q.Exports)
	} else {
		body, err = i.outside.Query(ctx, q.Query)
	}
	if errors.Is(err, host.ErrNoPuppetDB) {
		i.unheard = true
		return map[string]string{"error": "Unknown function: 'puppetdb_query'"}
	} else if err != nil {
		failure := diag.From(diag.Input, err)
		if failure.Kind != diag.Compile {
			i.failure = failure
		}
		return map[string]string{"error": failure.Message}
	}
	return map[string]string{"body": string(body)}
}

func (i *inquiry) exports(ctx context.Context, typeName string) ([]byte, error) {
	if !slices.Contains(i.collected, typeName) {
		i.collected = append(i.collected, typeName)
	}
	exports, err := i.outside.Exports(ctx, typeName, i.certname)
	if errors.Is(err, host.ErrNoPuppetDB) {
		i.unheard = true
	} else if err != nil {
		return nil, err
	}
	rows := []any{}
	for _, export := range exports.All() {
		if export.Node != i.certname {
			rows = append(rows, catalog.Hash{{Key: "node", Value: export.Node}, {Key: "resource", Value: export.Resource}})
		}
	}
	return catalog.Encode(rows, catalog.JSON)
}
