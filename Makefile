PREFIX ?= /usr/local
GO ?= go
GOLANGCI_LINT ?= golangci-lint
TESTFLAGS ?=

.PHONY: build test lint install clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags='-s -w' -o bin/ ./cmd/...

test:
	$(GO) test $(TESTFLAGS) ./...

lint:
	$(GO) vet ./...
	$(GOLANGCI_LINT) run

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/dispatcher bin/worker "$(DESTDIR)$(PREFIX)/bin"

clean:
	rm -rf bin dist

-include bench/bench.mk deploy/pool.mk
