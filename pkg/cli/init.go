package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/pool/queue"
	"troupe/proto"
)

func init() {
	register(&command.Command{Name: "init", Summary: "create a pool's stream, consumers and bucket, or change their limits", Define: defineInit})
}

func defineInit(f *command.Flags) command.Body {
	var (
		limits            queue.Limits
		jobSize, codeSize command.ByteSize
	)
	pool := definePool(f, dispatch.DefaultWait)
	f.Group("Limits")
	f.IntVar(&limits.Replicas, "replicas", 0, "keep jobs and code on `N` servers (default 3 in a cluster, otherwise 1)")
	f.Var(&jobSize, "max-job-bytes", "room for waiting jobs; 0 leaves it to the server")
	f.Var(&codeSize, "max-code-bytes", "room for code; 0 leaves it to the server")
	f.DurationVar(&limits.JobAge, "max-job-age", queue.DefaultJobAge, "how long the job of a dispatcher that has died is kept")
	f.DurationVar(&limits.CodeAge, "max-code-age", queue.DefaultCodeAge, "how long a pack of code is kept")
	f.DurationVar(&limits.AckWait, "ack-wait", queue.DefaultAckWait, "how long a silent worker keeps its job")

	return func(ctx context.Context, call *command.Call) error {
		config, err := pool(call)
		switch {
		case err != nil:
			return err
		case limits.Replicas < 0 || limits.Replicas > 5:
			return errors.New("--replicas must be between 1 and 5")
		case min(limits.JobAge, limits.CodeAge, limits.AckWait) < time.Second:
			return errors.New("--max-job-age, --max-code-age and --ack-wait must be at least 1s")
		}
		limits.JobBytes, limits.CodeBytes = int64(jobSize), int64(codeSize)
		if err := dispatch.Init(ctx, config, limits); err != nil {
			return err
		}
		_, err = fmt.Fprintf(call.Stdout, "The pool at %s is ready: stream %s, consumers %s and %s, bucket %s.\n",
			config.Server.Address(), proto.JobStream, proto.Native, proto.Fallback, proto.CodeBucket)
		return err
	}
}
