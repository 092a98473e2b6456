package deployment

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/pool/queue"
	"troupe/pkg/internal/pool/worker"
	"troupe/pkg/snapshot"
	"troupe/proto"
)

// restricted starts a server with the permissions that we ship, and returns its URL.
func restricted(t *testing.T) string {
	config := t.TempDir() + "/nats.conf"
	writeFile(t, config, string(must(os.ReadFile(testkit.Root(t)+"/deploy/k8s/base/nats/permissions.conf")))+`
		authorization { users: [
			{user: admin, password: hunter2, permissions: $ADMIN}
			{user: dispatcher, password: hunter2, permissions: $DISPATCHER}
			{user: worker, password: hunter2, permissions: $WORKER}
			{user: root, password: hunter2}
		]}`)
	return pooltest.Server(t, func(options *server.Options) {
		if err := options.ProcessConfigFile(config); err != nil {
			t.Fatal(err)
		}
	}).ClientURL()
}

func TestProgramsUnderLeastPrivilege(t *testing.T) {
	t.Parallel()
	url := restricted(t)
	as := func(user string, args ...string) []string {
		return append(args, "--nats="+url, "--user="+user, "--password=hunter2")
	}
	fleet := newFleet(t, t.TempDir(), 5, plainSite)
	worker := pooltest.Start(t, pooltest.Command(t, "worker", as("worker", "--log-level=debug")...))
	said := finish(t, dispatcher(t, as("dispatcher", fleet.compile()...)...), 2, "run `dispatcher init`")
	said += finish(t, dispatcher(t, as("dispatcher", "init")...), 2, "Permissions Violation")
	said += finish(t, dispatcher(t, as("nobody", "init")...), 2, "Authorization Violation")
	said += finish(t, dispatcher(t, as("admin", "init")...), 0, "is ready")
	said += finish(t, dispatcher(t, as("admin", "init", "--ack-wait=20s", "--max-job-bytes=1MB")...), 0, "is ready")
	said += finish(t, dispatcher(t, as("dispatcher", fleet.compile("--trace", string(fleet)+"/trace")...)...), 0, "")
	said += worker.Output() + string(must(os.ReadFile(string(fleet)+"/trace")))
	if fleet.wantCatalogs(t) != 5 || strings.Contains(said, "hunter2") {
		t.Errorf("a catalog is missing, or the password shows:\n%s", said)
	}
	pooltest.Eventually(t, "the status has the worker", func() bool { return len(status(t, as("dispatcher")...).Workers) == 1 })
}

// The rarer messages: questions, detached jobs, the other lane and repairs.
func TestEveryMessageUnderLeastPrivilege(t *testing.T) {
	t.Parallel()
	url := restricted(t)
	as := func(user string) dispatch.Config {
		return dispatch.Config{Server: queue.Options{URL: url, User: user, Password: "hunter2"}, Notify: func(message string) { t.Log(message) }}
	}
	if err := dispatch.Init(t.Context(), as("admin"), queue.Limits{}); err != nil {
		t.Fatal(err)
	}
	pooltest.Worker(t, as("worker").Server, worker.Config{Slots: map[proto.Lane]int{proto.Native: 1, proto.Fallback: 1}})
	pooltest.Eventually(t, "the worker is there", func() bool { return len(must(dispatch.Inspect(t.Context(), as("dispatcher"))).Workers) == 1 })
	pool, root := must(dispatch.Connect(t.Context(), as("dispatcher"))), must(nats.Connect(url, nats.UserInfo("root", "hunter2")))
	defer pool.Close()
	defer root.Close()
	folder := t.TempDir()
	writeFile(t, folder+"/file", "code")
	code := []*snapshot.Snapshot{must(snapshot.New(snapshot.Dir(folder)))}
	// The first job has no need of the file, whose pack is gone by the second.
	for _, job := range [][2]string{
		{"ask 6 * 7", "42"}, {"read " + folder + "/file", "code"}, {"decline", "fallback after declined"},
		{"say large\n# " + strings.ReplaceAll(string(pooltest.Content("", 2<<20)), "\n", ""), "large"},
	} {
		script, outcome := job[0], job[1]
		err := pool.Run(t.Context(), &dispatch.Batch{
			Jobs: func(yield func(*dispatch.Job, error) bool) {
				must(root.Request("$JS.API.STREAM.PURGE.KV_code", nil, time.Minute))
				yield(&dispatch.Job{Code: code, Input: []byte(script)}, nil)
			},
			Answer: func(context.Context, []byte) ([]byte, error) { return []byte("42"), nil },
			Handle: func(_ *dispatch.Job, result *proto.Result) error {
				if string(result.Outcome) != outcome {
					t.Errorf("%.20q gives %q", script, result.Outcome)
				}
				return nil
			},
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func TestWhatIsDenied(t *testing.T) {
	t.Parallel()
	url := restricted(t)
	for user, denied := range map[string]struct{ publish, subscribe []string }{
		"worker": {
			[]string{"troupe.job.native.B", "$KV.code.key", "$JS.API.STREAM.PURGE.JOBS", "$JS.API.STREAM.DELETE.JOBS", "$JS.API.STREAM.MSG.GET.JOBS"},
			[]string{"troupe.result.*", "troupe.job.>", "_INBOX_dispatcher.>", ">"},
		},
		"dispatcher": {
			[]string{"$JS.API.CONSUMER.MSG.NEXT.JOBS.native", "$JS.API.DIRECT.GET.KV_code.$KV.code.key", "troupe.result.B", "$JS.API.STREAM.DELETE.JOBS"},
			[]string{"troupe.job.>", "$KV.code.>", "_INBOX_worker.>", ">"},
		},
	} {
		refusals := make(chan error, 1)
		conn := must(nats.Connect(url, nats.UserInfo(user, "hunter2"), nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err })))
		defer conn.Close()
		wantRefusal := func(subject string, err error) {
			select {
			case refusal := <-refusals:
				if err != nil || !errors.Is(refusal, nats.ErrPermissionViolation) {
					t.Errorf("%s, %s: %v, %v", user, subject, err, refusal)
				}
			case <-time.After(time.Minute):
				t.Errorf("the %s may use %s", user, subject)
			}
		}
		for _, subject := range denied.publish {
			wantRefusal(subject, conn.Publish(subject, nil))
		}
		for _, subject := range denied.subscribe {
			_, err := conn.SubscribeSync(subject)
			wantRefusal(subject, err)
		}
	}
}
