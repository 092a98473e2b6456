version: "2"
linters:
  default: standard
  enable:
    - depguard
  settings:
    # The layers of docs/architecture.md. Tests may import anything.
    depguard:
      rules:
        cli:
          list-mode: lax
          files: ["**/pkg/cli/*.go", "!$test"]
          deny:
            - {pkg: troupe/pkg/internal/puppet/, desc: "the command line knows requests and reports"}
        worker:
          list-mode: lax
          files: ["**/pkg/workercli/*.go", "**/pkg/internal/command/*.go", "!$test"]
          deny:
            - {pkg: troupe/pkg/internal/fleet, desc: "the worker stays small"}
            - {pkg: troupe/pkg/internal/report/render, desc: "the worker stays small"}
            - {pkg: troupe/pkg/internal/pool/embedded, desc: "the worker stays small"}
            - {pkg: troupe/pkg/internal/pool/dispatch, desc: "the worker stays small"}
            - {pkg: troupe/pkg/internal/telemetry/export, desc: "the worker stays small"}
        fleet:
          list-mode: lax
          files: ["**/pkg/internal/fleet/*.go", "!$test"]
          deny:
            - {pkg: troupe/pkg/internal/command, desc: "a run needs no command line"}
            - {pkg: troupe/pkg/internal/report/render, desc: "a run needs no command line"}
            - {pkg: github.com/spf13/pflag, desc: "a run needs no command line"}
        job:
          list-mode: lax
          files: ["**/pkg/internal/job/**", "!$test"]
          deny:
            - {pkg: troupe/pkg/internal/pool/dispatch, desc: "a job runs on a worker, through the engine"}
            - {pkg: troupe/pkg/internal/input/code, desc: "a job runs on a worker, through the engine"}
            - {pkg: troupe/pkg/internal/puppet/eval, desc: "a job runs on a worker, through the engine"}
        analysis:
          list-mode: lax
          files: ["**/pkg/internal/analysis/**", "**/pkg/internal/input/**", "!$test"]
          deny:
            - {pkg: troupe/pkg/internal/pool/, desc: "inputs and analyses need no pool, and only the engine"}
            - {pkg: troupe/pkg/internal/job, desc: "inputs and analyses need no pool, and only the engine"}
            - {pkg: troupe/pkg/internal/puppet/eval, desc: "inputs and analyses need no pool, and only the engine"}
            - {pkg: troupe/pkg/internal/puppet/plugin, desc: "inputs and analyses need no pool, and only the engine"}
            - {pkg: troupe/pkg/internal/puppet/hiera, desc: "inputs and analyses need no pool, and only the engine"}
        report:
          list-mode: lax
          files: ["**/pkg/internal/report/*.go", "!$test"]
          deny:
            - {pkg: troupe/pkg/internal/analysis/, desc: "a report is plain data"}
        pool:
          list-mode: lax
          files: ["**/pkg/internal/pool/**", "!$test"]
          deny:
            - {pkg: troupe/pkg/internal/puppet/, desc: "the pool is transport"}
            - {pkg: troupe/pkg/internal/job, desc: "the pool is transport"}
            - {pkg: troupe/pkg/internal/input/, desc: "the pool is transport"}
            - {pkg: troupe/pkg/internal/analysis/, desc: "the pool is transport"}
        ruby:
          list-mode: lax
          files: ["**/pkg/internal/ruby/**", "!$test"]
          deny:
            - {pkg: troupe/pkg/internal/puppet/, desc: "Ruby knows nothing of Puppet"}
        nats-server:
          list-mode: lax
          files: ["$all", "!**/pkg/internal/pool/embedded/*.go", "!**/pkg/internal/dev/**", "!$test"]
          deny:
            - {pkg: github.com/nats-io/nats-server, desc: "it belongs to pool/embedded"}
        grpc:
          list-mode: lax
          files: ["$all", "!**/pkg/internal/telemetry/export/*.go", "!$test"]
          deny:
            - {pkg: google.golang.org/grpc, desc: "it belongs to telemetry/export"}
            # The clients lie below otlptrace, which itself only converts spans.
            - {pkg: go.opentelemetry.io/otel/exporters/otlp/otlptrace/, desc: "it belongs to telemetry/export"}
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
