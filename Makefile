PREFIX ?= /usr/local
GO ?= go
GOLANGCI_LINT ?= golangci-lint
TESTFLAGS ?=

.PHONY: build test race lint install clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags='-s -w' -o bin/ ./cmd/...

test:
	$(GO) test $(TESTFLAGS) ./...

# The race detector slows a compile tenfold, so it gets the packages whose goroutines share state.
race:
	$(GO) test -race $(TESTFLAGS) ./pkg/compiler ./pkg/snapshot \
		$(addprefix ./pkg/internal/,budget fleet input/exports pool/... puppet/value source telemetry/...)
	$(GO) test -race $(TESTFLAGS) ./pkg/cli -run SlotsCacheAndCompany

lint:
	$(GO) vet ./...
	$(GOLANGCI_LINT) run

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/dispatcher bin/worker "$(DESTDIR)$(PREFIX)/bin"

clean:
	rm -rf bin dist

-include bench/bench.mk deploy/pool.mk
