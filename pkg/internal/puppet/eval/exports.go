package eval

import (
	"cmp"
	"errors"
	"slices"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/rubyfmt"
)

func (c *compile) warnNoPuppetDB(at *place, consequence string) {
	c.unheard().wantedPuppetDB = true
	c.files.WarnOnce(diag.Warning{Level: diag.Warn, Pos: at.pos(), Message: "without storeconfigs, " + consequence})
}

func (c *compile) noteCollected(typeName string) {
	if !slices.Contains(c.collectedTypes, typeName) {
		c.collectedTypes = append(c.collectedTypes, typeName)
	}
}

// importExports adds the resources that other nodes export and the collector asks for.
func (c *compile) importExports(k *collector) {
	kind := k.table.kind
	c.noteCollected(kind.name)
	checkExportQuery(k.query)
	exports, err := c.host.Exports(c.budget.Context(), kind.name, c.node.Name)
	if errors.Is(err, host.ErrNoPuppetDB) {
		c.wantedPuppetDB = true
		return
	} else if err != nil {
		failure := *diag.From(diag.Input, err) // the host may give the same one to other compiles
		panic(&failure)
	}
	for _, i := range exportCandidates(exports, k.query) {
		c.budget.Tick()
		export := &exports.All()[i]
		if export.Node == c.node.Name || !exportMatches(k.query, &export.Resource) {
			continue
		}
		if existing := c.findIn(k.table, export.Resource.Title); existing != nil {
			if other := c.exporters[existing]; other != export.Node || existing.title != export.Resource.Title {
				panic(k.place.errorf("%s, which %s exports, is in the catalog already", existing, export.Node).
					WithNote(existing.cause.pos(), "it first comes from %s", cmp.Or(other, "here")))
			}
			continue
		}
		r := c.newResource(k.scope, kind, value.String(export.Resource.Title), c.importParams(&export.Resource))
		c.add(r)
		if c.exporters == nil {
			c.exporters = map[*resource]string{}
		}
		c.exporters[r] = export.Node
		k.take(int32(len(k.table.resources) - 1))
	}
}

// exportCandidates returns the sorted positions of the exports that may match, so that a node pays for what it collects, and not for the fleet.
func exportCandidates(exports *host.ExportList, q *query) []int32 {
	if positions, narrowed := narrowExports(exports, q); narrowed {
		return positions
	}
	all := make([]int32, len(exports.All()))
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

func narrowExports(exports *host.ExportList, q *query) (positions []int32, narrowed bool) {
	switch {
	case q == nil || q.op == syntax.NotEqual:
		return nil, false
	case q.left != nil:
		left, narrowsLeft := narrowExports(exports, q.left)
		right, narrowsRight := narrowExports(exports, q.right)
		if q.op == syntax.Or {
			return slices.Compact(slices.Sorted(slices.Values(slices.Concat(left, right)))), narrowsLeft && narrowsRight
		} else if !narrowsLeft || narrowsRight && len(right) < len(left) {
			return right, narrowsRight
		}
		return left, true
	case q.attribute == tagAttr:
		return exports.With("tag", rubyfmt.Downcase(value.Text(q.value))), true
	}
	return exports.With(q.attribute.String(), types.ToDocument(stringified(q.value, 0))), true
}

func (c *compile) importParams(stored *catalog.Resource) []param {
	params := make([]param, len(stored.Parameters))
	for i, entry := range stored.Parameters {
		// PuppetDB's hold neither rich nor Sensitive values, but those of the library's caller may.
		v := types.FromData(types.Env{Resolve: c.Type, Budget: c.budget}, types.FromDocument(entry.Value))
		if slices.Contains(stored.SensitiveParameters, entry.Key) {
			v = &value.Sensitive{Value: c.secrets.Wrap(v)}
		}
		params[i] = param{name: c.attr(entry.Key), value: v}
	}
	return params
}

// checkExportQuery fails where PuppetDB or its terminus would, whatever is exported.
func checkExportQuery(q *query) {
	switch {
	case q == nil:
	case q.left != nil:
		checkExportQuery(q.left)
		checkExportQuery(q.right)
	case (q.attribute == tagAttr || q.attribute == titleAttr) && q.value.Kind() != value.KindString:
		diag.Failf("PuppetDB can compare a %s only with a string, not with %s", q.attribute, describe(q.value))
	}
}

// exportMatches is a query as PuppetDB answers it: exactly, but for the case of tags.
func exportMatches(q *query, stored *catalog.Resource) bool {
	switch {
	case q == nil:
		return true
	case q.op == syntax.And:
		return exportMatches(q.left, stored) && exportMatches(q.right, stored)
	case q.op == syntax.Or:
		return exportMatches(q.left, stored) || exportMatches(q.right, stored)
	}
	var equal bool
	switch q.attribute {
	case tagAttr:
		equal = slices.Contains(stored.Tags, rubyfmt.Downcase(value.Text(q.value)))
	case titleAttr:
		equal = value.Text(q.value) == stored.Title
	default:
		actual, present := stored.Parameters.Get(q.attribute.String())
		equal = present && value.Same(types.FromDocument(actual), stringified(q.value, 0))
	}
	return equal == (q.op == syntax.Equal)
}

func (c *compile) storesConfigs() bool {
	if c.record != nil {
		c.record.ask(question{kind: askStoreConfigs}, subject{})
	}
	return c.storeConfigs
}
