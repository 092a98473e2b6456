#!/bin/sh
# Builds release archives and their checksums in dist/. Usage: dist.sh VERSION OS/ARCH...
set -eu
cd "$(dirname "$0")/.."
version=${1:?the version is missing}
shift

rm -rf dist
mkdir dist
for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=troupe-$version-$os-$arch
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch "${GO:-go}" build -trimpath \
		-ldflags "-s -w -X troupe/pkg/internal/command.release=$version" -o "dist/$name/" ./cmd/...
	for extra in README.md LICENSE docs; do
		if [ -e "$extra" ]; then cp -R "$extra" "dist/$name/"; fi
	done
	tar -C dist -czf "dist/$name.tar.gz" "$name"
	rm -r "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then
	sha256sum -- *.tar.gz >SHA256SUMS
else
	shasum -a 256 -- *.tar.gz >SHA256SUMS
fi
cat SHA256SUMS
