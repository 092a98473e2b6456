package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"troupe/pkg/internal/dev/agent"
	"troupe/pkg/internal/dev/conformance"
)

const (
	deployCount = 100
	// deploysCompared is how many of the early and of the last deploys give a peak of memory.
	deploysCompared = 20
)

// deploys rewrites a copy of the code in place, while agents ask for catalogs.
func (b *bench) deploys(fleet conformance.Fleet, puppetDB string) error {
	original, some := fleet.Code, &peer{out: b.path("crowd")}
	fleet.Code = b.path("deployed")
	if err := errors.Join(os.CopyFS(fleet.Code, os.DirFS(original)), some.assign(b.ctx, fleet)); err != nil {
		return err
	}
	server, err := b.startServing(fleet, puppetsKey, "--puppetdb", puppetDB)
	if err != nil {
		return err
	}
	defer server.stop()
	deployer := server.agent(conformance.ServerName)
	defer deployer.Close()
	deploy := func(release int) error {
		for _, half := range []string{"first", "second"} {
			manifest := fmt.Appendf(nil, "notify { '%s half of release %d': }\n", half, release)
			if err := os.WriteFile(filepath.Join(fleet.Code, "manifests", "release-"+half+".pp"), manifest, 0o600); err != nil {
				return err
			}
		}
		answer, err := deployer.Do(b.ctx, http.MethodDelete, "/puppet-admin-api/v1/environment-cache?environment=production", nil)
		if err == nil && answer.Status == http.StatusNoContent {
			return nil
		}
		return wantOK(answer, err)
	}
	// A catalog that is asked for during a deploy must be wholly of that release, or of the one before.
	ask := func(index, release int) error {
		node := some.waiting[index%len(some.waiting)]
		client := server.agent(node.Name)
		defer client.Close()
		answer, err := client.Catalog(b.ctx, agent.CatalogForm(node.Name, "production", node.Facts))
		if err := wantOK(answer, err); err != nil || isOfRelease(answer.Body, release) || isOfRelease(answer.Body, release-1) {
			return err
		}
		return fmt.Errorf("during deploy %d, %s got a wrong catalog", release, node.Name)
	}
	if err := deploy(0); err != nil {
		return err
	}
	var resident []float64
	for release := 1; release <= deployCount; release++ {
		var both errgroup.Group
		both.Go(func() error { return deploy(release) })
		for slot := range slots {
			both.Go(func() error { return ask(release*slots+slot, release) })
		}
		if err := both.Wait(); err != nil {
			return err
		}
		resident = append(resident, server.memory("VmRSS"))
	}
	// By the first of these, every role has been compiled.
	early, late := slices.Max(resident[deploysCompared:2*deploysCompared]), slices.Max(resident[deployCount-deploysCompared:])
	b.row(fmt.Sprintf("memory after %d deploys against %d", deployCount, 2*deploysCompared), mb(late), mb(early), ratio(late, early), "about 1")
	return nil
}

func isOfRelease(catalog []byte, release int) bool {
	return bytes.Contains(catalog, fmt.Appendf(nil, `"first half of release %d"`, release)) &&
		bytes.Contains(catalog, fmt.Appendf(nil, `"second half of release %d"`, release))
}
