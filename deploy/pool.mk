PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
VERSION ?= $(shell sed -n 's/^var release = "\(.*\)"/\1/p' pkg/internal/command/version.go)
CHAOS_NODES ?= 10000
SCALE_NODES ?= 50000

.PHONY: dist chaos scale

dist:
	GO="$(GO)" deploy/dist.sh "$(VERSION)" $(PLATFORMS)

chaos:
	$(GO) test ./pkg/internal/dev/faults -v -count 1 -timeout 1h -run Chaos -chaos $(CHAOS_NODES)

scale: build
	$(GO) test ./pkg/internal/dev/deployment -timeout 1h -run '^$$' -bench . -benchtime 1x -programs "$(CURDIR)/bin" -nodes $(SCALE_NODES)
