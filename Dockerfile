# docker build --target dispatcher -t troupe-dispatcher:0.2.0 .
# docker build --target worker -t troupe-worker:0.2.0 .
# docker build --target worker-puppet -t troupe-worker-puppet:0.2.0 .

FROM --platform=$BUILDPLATFORM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY pkg pkg
COPY proto proto
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /out/ ./cmd/...

# diff reads revisions with git.
FROM debian:trixie-slim AS dispatcher
RUN apt-get update \
	&& apt-get install -y --no-install-recommends ca-certificates git \
	&& rm -rf /var/lib/apt/lists/*
COPY --from=build /out/dispatcher /usr/local/bin/
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/dispatcher"]

# Ruby wants its user to have a name and a home. Puppet needs a mount namespace, so run this with
# --security-opt seccomp=unconfined --security-opt apparmor=unconfined (see docs/stand-ins.md).
FROM debian:trixie-slim AS worker-puppet
RUN apt-get update \
	&& apt-get install -y --no-install-recommends ca-certificates hiera-eyaml puppet-agent \
		puppet-module-puppetlabs-augeas-core puppet-module-puppetlabs-cron-core puppet-module-puppetlabs-host-core \
		puppet-module-puppetlabs-mount-core puppet-module-puppetlabs-selinux-core puppet-module-puppetlabs-sshkeys-core \
	&& rm -rf /var/lib/apt/lists/* \
	&& useradd --uid 65532 --home-dir /tmp --no-create-home troupe
COPY --from=build /out/worker /usr/local/bin/
ENV LANG=C.UTF-8
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/worker"]

FROM scratch AS worker
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/local/go/lib/time/zoneinfo.zip /
COPY --from=build /out/worker /usr/local/bin/
ENV ZONEINFO=/zoneinfo.zip
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/worker"]
