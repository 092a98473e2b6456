package job

import (
	"context"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/puppetdb"
)

// readStored makes the old side of the catalog that PuppetDB has. The new side must have compiled.
func (d *differ) readStored(ctx context.Context) error {
	answer, err := d.ask(ctx, Question{Topic: AskCatalog, Subject: d.Node.Cert()})
	if err != nil {
		return err
	}
	stored, err := puppetdb.ParseCatalog(answer)
	if err != nil {
		return diag.From(diag.Input, err)
	}
	d.found.Node.Unknown = stored == nil
	if stored == nil {
		return nil
	}
	var latest puppetdb.Compile
	if latest.Catalog, err = catalog.Decode(d.to.Catalog); err != nil {
		return err
	}
	if latest.AsStored, err = catalog.DecodeResources(d.to.Stored); err != nil {
		return err
	}
	if d.to.Exports != nil {
		if latest.Exports, err = catalog.DecodeResources(d.to.Exports); err != nil {
			return err
		}
	}
	restored, exports := stored.Restore(&latest)
	if d.from.Catalog, err = catalog.Encode(restored, catalog.Msgpack); err == nil {
		d.from.Exports, err = catalog.Encode(exports, catalog.Msgpack)
	}
	return err
}
