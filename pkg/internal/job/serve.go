package job

import (
	"context"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/puppetdb"
	"troupe/pkg/internal/puppet/engine"
	"troupe/proto"
)

// ServeWork compiles a catalog that an agent waits for. It is the only work whose input may have Trusted.
const ServeWork = "serve"

// ServeSpec is the Detail of its spec.
type ServeSpec struct {
	// Store, if set, asks for the StoredFile.
	Store *puppetdb.Run `msgpack:"store,omitempty"`
}

// StoredFile names the body of the command that stores a catalog in PuppetDB.
const StoredFile = "stored"

func init() { works[ServeWork] = serve }

func serve(ctx context.Context, job *Job) error {
	spec, err := Decode[ServeSpec](job.Spec.Detail)
	if err != nil {
		job.Outcome.Err = diag.Errorf(diag.Internal, "the worker cannot read the job: %v", err)
		return nil
	}
	defer job.forgetSite()
	side := job.Side(0)
	side.placed = true
	if spec.Store != nil {
		side.Run.Store = engine.StoreAll
	}
	compiled := job.Compile(ctx, side)
	var stored []byte
	if compiled.Err == nil && spec.Store != nil {
		stored, compiled.Err = puppetdb.AppendCatalog(spareBuffer(), compiled.Result, spec.Store)
	}
	job.Keep(compiled)
	if job.Outcome.Err == nil && stored != nil {
		job.Files = append(job.Files, proto.File{Name: StoredFile, Data: stored})
	}
	return nil
}

// forgetSite drops the answers of a run that has no other job.
func (j *Job) forgetSite() {
	if j.Spec.Site != nil {
		j.executor.site.exports.forget(j.Spec.Site.ID)
	}
}
