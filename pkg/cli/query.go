package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"troupe/pkg/internal/analysis/query"
	"troupe/pkg/internal/command"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/report/render"
)

func init() {
	register(&command.Command{Name: "query", Arguments: "PQL", Summary: "ask what PuppetDB would know once the code is deployed", Define: defineQuery})
}

func defineQuery(f *command.Flags) command.Body {
	request, how := fleet.QueryRequest{CompileRequest: fleet.CompileRequest{Request: fleet.Defaults()}}, &runner{}
	defineCompileFlags(f, &request.CompileRequest, how)
	return func(ctx context.Context, call *command.Call) error {
		format := how.reports.format
		switch {
		case f.NArg() != 1:
			return errors.New(`expected one query, in quotes, such as 'resources[certname, parameters.ensure] { type = "Package" and title = "nginx" }'`)
		case len(how.reports.files) > 0:
			return errors.New("a query's rows go to standard output, so its --report takes no file")
		case format != "text" && format != "json":
			return fmt.Errorf("a query's --report is text or json, not %s", format)
		}
		// Standard output is for the rows alone.
		aside := *call
		request.Query, how.reports.format, aside.Stdout = f.Arg(0), "text", call.Stderr
		return how.run(&aside, &request.Request, func(session *fleet.Session) (*report.Report, error) {
			table, summary, err := session.Query(ctx, request)
			if table == nil {
				return nil, err
			}
			return summary, errors.Join(err, writeRows(call.Stdout, table, format))
		})
	}
}

func writeRows(w io.Writer, table *query.Table, format string) error {
	if format == "text" {
		return render.Table(w, styleOf(w), table.Columns, len(table.Rows), func(row, column int) string { return table.Rows[row].Text(column) })
	}
	var text bytes.Buffer
	if err := json.Indent(&text, table.JSON(), "", "  "); err != nil {
		return err
	}
	text.WriteByte('\n')
	_, err := text.WriteTo(w)
	return err
}
