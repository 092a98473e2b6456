package cli_test

import (
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/pool/queue"
	"troupe/proto"
)

// The first release left three jobs and their code on a server. The test stands in for the dispatcher that waits for them.
func TestStoredJobsAreDone(t *testing.T) {
	url := pooltest.Server(t, func(options *server.Options) {
		if err := os.CopyFS(options.StoreDir+"/jetstream", os.DirFS("testdata/stored-1/jetstream")); err != nil {
			t.Fatal(err)
		}
	}).ClientURL()
	conn, err := queue.Connect(t.Context(), queue.Options{URL: url}, queue.Client{})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	results := make(chan proto.Result, 16)
	receipt, _ := proto.Marshal(&proto.Receipt{})
	service, err := conn.Serve(proto.ResultSubject("*"), func(frame []byte) []byte {
		var result proto.Result
		if err := proto.Unmarshal(frame, &result); err != nil {
			t.Error(err)
		}
		results <- result
		return receipt
	})
	if err != nil {
		t.Fatal(err)
	}
	defer service.Stop()
	conn.Flush()

	pooltest.Start(t, exec.Command("worker", "--nats", url))
	pooltest.Eventually(t, "the queue is empty", func() bool {
		waiting, running, err := conn.Depth(t.Context(), proto.Native)
		return err == nil && waiting+running == 0
	})
	got, failure := map[string]catalog.Hash{}, ""
	for len(results) > 0 {
		if result := <-results; len(result.Files) == 0 {
			failure += string(result.Outcome)
		} else {
			addOwnResources(t, got, result.Files[0].Data)
		}
	}
	want := map[string]catalog.Hash{}
	for _, node := range []string{"web", "db"} {
		stored, _ := os.ReadFile("testdata/stored-1/json/" + node + ".example.com.json")
		addOwnResources(t, want, stored)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the catalogs have\n%v, want\n%v", got, want)
	}
	if !strings.Contains(failure, "no service in the cellar") {
		t.Errorf("the broken node gave %q", failure)
	}
}

// addOwnResources notes the parameters of a catalog's resources, but for the exports, which the stored jobs do not collect.
func addOwnResources(t *testing.T, all map[string]catalog.Hash, encoded []byte) {
	t.Helper()
	decoded, err := catalog.Decode(encoded)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range decoded.Resources {
		if !strings.HasPrefix(r.Title, "from ") {
			all[decoded.Name+" "+r.Type+"["+r.Title+"]"] = r.Parameters
		}
	}
}
