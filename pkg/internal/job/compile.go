package job

import (
	"context"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/proto"
)

// CompileWork compiles each node, and sends back its files if the spec has a format.
const CompileWork = "compile"

func init() {
	works[CompileWork] = func(ctx context.Context, job *Job) error {
		job.Keep(job.Compile(ctx, job.Side(0)))
		return nil
	}
}

// Keep makes a compile the job's outcome, and its catalog the job's files.
func (j *Job) Keep(compiled *Compiled) {
	outcome := &j.Outcome
	outcome.Engine, outcome.Err, outcome.Declined = compiled.Engine, compiled.Err, compiled.Declined
	outcome.Warnings, outcome.Resources, outcome.NoPuppetDB = compiled.Warnings, compiled.Resources, compiled.Used.PuppetDB
	if j.Spec.Classes {
		outcome.Classes = compiled.Classes
	}
	if compiled.Err != nil || j.Spec.Format == "" {
		return
	}
	j.Files = []proto.File{{Name: string(j.Spec.Format), Data: compiled.Catalog}}
	if compiled.Exports != nil {
		j.Files = append(j.Files, proto.File{Name: ExportsFile, Data: compiled.Exports})
	}
	if j.Spec.Format != catalog.JSON {
		return
	}
	for i, file := range j.Files {
		var buffer []byte
		if file.Name != ExportsFile {
			buffer = spareBuffer()
		}
		text, err := catalog.AppendJSON(buffer, file.Data)
		if err != nil {
			outcome.Err, j.Files = diag.Errorf(diag.Compile, "the catalog cannot be written as JSON: %v", err), nil
			return
		}
		j.Files[i].Data = append(text, '\n')
	}
}
