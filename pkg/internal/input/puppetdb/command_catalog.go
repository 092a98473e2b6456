package puppetdb

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/engine"
)

// ReplaceCatalog stores what AppendCatalog has made.
func ReplaceCatalog(certname string, made time.Time, body []byte) *Command {
	return &Command{"replace_catalog", 9, certname, made, body}
}

// AppendCatalog writes the body of ReplaceCatalog, from a compile that was asked for engine.StoreAll.
func AppendCatalog(out []byte, result *engine.Result, run *Run) ([]byte, *diag.Error) {
	compiled, err := packed.Index(result.Catalog)
	if err != nil {
		return nil, diag.From(diag.Internal, err)
	}
	stored, err := packed.IndexResources(result.Stored)
	if err != nil {
		return nil, diag.From(diag.Internal, err)
	}
	edges, err := packed.StoredEdges(compiled, stored)
	if err != nil {
		return nil, diag.From(diag.Compile, err)
	}
	w := &bodyWriter{out: out}
	w.header(packed.ValueOf(result.Catalog), run)
	w.raw(`,"resources":[`)
	for i := range stored.Resources {
		w.comma(i)
		w.resource(&stored.Resources[i])
	}
	w.raw(`],"edges":[`)
	for i, edge := range edges {
		w.comma(i)
		w.key(`{"source":`, edge.Source)
		w.key(`},"target":`, edge.Target)
		w.raw(`},"relationship":"` + edge.Relationship + `"}`)
	}
	w.raw("]}")
	if w.err != nil {
		return nil, diag.Errorf(diag.Compile, "the catalog cannot be written for PuppetDB: %v", w.err)
	}
	return w.out, nil
}

// bodyWriter turns msgpack into JSON in place, since building the values would cost more than the compile.
type bodyWriter struct {
	out []byte
	err error
}

func (w *bodyWriter) raw(text string) { w.out = append(w.out, text...) }

func (w *bodyWriter) comma(index int) {
	if index > 0 {
		w.raw(",")
	}
}

func (w *bodyWriter) value(before string, v packed.Value) {
	w.raw(before)
	if w.err == nil {
		w.out, w.err = catalog.AppendJSON(w.out, v.Bytes())
	}
}

func (w *bodyWriter) text(before, text string) {
	quoted, _ := json.Marshal(text) // a string always encodes
	w.out = append(append(w.out, before...), quoted...)
}

func (w *bodyWriter) textOrNull(before, text string) {
	if text == "" {
		w.raw(before + "null")
	} else {
		w.text(before, text)
	}
}

func (w *bodyWriter) header(document packed.Value, run *Run) {
	fields := map[string]packed.Value{}
	for name, field := range document.Pairs() {
		fields[name] = field
		if name == "environment" {
			break // the resources follow
		}
	}
	w.value(`{"certname":`, fields["name"])
	w.value(`,"environment":`, fields["environment"])
	w.value(`,"catalog_uuid":`, fields["catalog_uuid"])
	w.text(`,"code_id":null,"version":`, fmt.Sprint(fields["version"].Decode()))
	w.textOrNull(`,"transaction_uuid":`, run.Transaction)
	w.textOrNull(`,"job_id":`, run.Job)
	w.text(`,"producer":`, run.Producer)
	w.text(`,"producer_timestamp":`, wireTime(run.Time))
}

// key leaves its hash open.
func (w *bodyWriter) key(before string, key packed.Key) {
	w.raw(before)
	w.text(`{"type":`, key.Type)
	w.text(`,"title":`, key.Title)
}

func (w *bodyWriter) resource(r *packed.Resource) {
	const emptyHash = "\x80"
	w.key("", r.Key)
	w.value(`,"tags":`, r.Tags)
	w.value(`,"parameters":`, cmp.Or(r.Parameters, emptyHash))
	if r.File != "" {
		w.text(`,"file":`, r.File)
		w.raw(`,"line":` + strconv.Itoa(r.Line))
	}
	w.raw(`,"exported":` + strconv.FormatBool(r.Exported) + "}")
}
