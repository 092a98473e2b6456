BENCHFLAGS ?=

.PHONY: demo bench bench-sweep

demo: build
	cd examples/fleet && ../../bin/dispatcher compile --out ../../dist/demo
	bin/dispatcher show dist/demo/web01.ams.example.com.msgpack 'File[/etc/nginx/conf.d/*]'
	rm -rf dist/demo-change && cp -R examples/fleet dist/demo-change && cp -R examples/change/. dist/demo-change
	cd dist/demo-change && ../../bin/dispatcher diff --from ../../examples/fleet

bench: build
	$(GO) run ./pkg/internal/dev/bench $(if $(SITE),site --site "$(SITE)",fleet) $(BENCHFLAGS)

# Some of the modules' functions reach for the network, so the sweep runs without one.
bench-sweep: build
	$(GO) build -o dist/bench ./pkg/internal/dev/bench
	unshare --net --map-root-user dist/bench sweep $(BENCHFLAGS)
