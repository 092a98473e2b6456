package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/report"
	"troupe/proto"
)

func init() {
	register(&command.Command{Name: "status", Summary: "show a pool's workers, their caches and the queue", Define: defineStatus})
}

func defineStatus(f *command.Flags) command.Body {
	pool := definePool(f, 3*time.Second)
	f.Group("Output")
	format := "text"
	command.Choice(f, &format, "report", "the form of the output", "text", "json")
	f.Mark(command.CommandLineOnly, "report")

	return func(ctx context.Context, call *command.Call) error {
		config, err := pool(call)
		if err != nil {
			return err
		}
		status, err := dispatch.Inspect(ctx, config)
		if err != nil {
			return err
		}
		if format == "json" {
			encoder := json.NewEncoder(call.Stdout)
			encoder.SetIndent("", "  ")
			return encoder.Encode(status)
		}
		return writeStatus(call.Stdout, config.Server.Address(), status)
	}
}

func writeStatus(w io.Writer, address string, status *dispatch.Status) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(status.Workers) == 0 {
		fmt.Fprintf(table, "No workers are connected to %s.\n", address)
	} else {
		fmt.Fprintln(table, "WORKER\tVERSION\tPROTOCOL\tSLOTS\tBUSY\tJOBS\tJOBS/S\tUP\tCACHE HITS")
	}
	for _, worker := range status.Workers {
		name := report.Line(worker.Name)
		if worker.Draining {
			name += " (draining)"
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%d\t%d\t%.1f\t%v\t%s\n", name, report.Line(worker.Product), worker.Protocol, slotsOf(worker),
			worker.Busy, worker.Jobs, worker.Rate, time.Duration(worker.UptimeSeconds)*time.Second, cacheHits(worker.Caches))
	}
	fmt.Fprintln(table, "\nLANE\tSLOTS\tRUNNING\tWAITING\tBATCHES")
	for _, lane := range status.Lanes {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\n", lane.Lane, lane.Slots, lane.Running, lane.Waiting, lane.Batches)
	}
	fmt.Fprintf(table, "\nCode: %d packs, %.1f MB\n", status.Packs, float64(status.PackBytes)/(1<<20))
	return table.Flush()
}

func slotsOf(worker *proto.WorkerStatus) string {
	if puppets := worker.Slots[proto.Fallback]; puppets > 0 {
		return fmt.Sprintf("%d + %d Puppet", worker.Slots[proto.Native], puppets)
	}
	return fmt.Sprint(worker.Slots[proto.Native])
}

func cacheHits(caches []proto.CacheStats) string {
	var rates []string
	for _, cache := range caches {
		if reads := cache.Hits + cache.Misses; reads > 0 {
			rates = append(rates, fmt.Sprintf("%s %d%%", report.Line(cache.Name), 100*cache.Hits/reads))
		}
	}
	if len(rates) == 0 {
		return "-"
	}
	return strings.Join(rates, ", ")
}
