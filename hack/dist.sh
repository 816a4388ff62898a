#!/bin/sh
# Writes a release into dist/. make dist sets VERSION, LDFLAGS, PLATFORMS and BASE_URL.
set -eu
cd "$(dirname "$0")/.."

# krew and Helm both need a semantic version.
if ! echo "$VERSION" | grep -Eq '^v(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){2}([-+][-+.0-9A-Za-z]+)?$'; then
	echo "VERSION \"$VERSION\" is not like v1.2.3" >&2
	exit 1
fi
BASE_URL=${BASE_URL:-file://$PWD/dist}
export BASE_URL="${BASE_URL%/}"

goreleaser=$(hack/tool.sh goreleaser)
targets=$(echo "$PLATFORMS" | xargs | tr '/ ' '_,')
sed "${targets:+s/targets: .*/targets: [$targets]/}" .goreleaser.yaml | "$goreleaser" release --snapshot --clean --config -

# goreleaser's folder holds its working files too.
release=bin/goreleaser/release
mkdir -p $release dist
find bin/goreleaser -maxdepth 1 -type f -name 'kubectl-machinestate_*' -exec mv {} $release \;
mv bin/goreleaser/krew/machinestate.yaml $release
hack/package-chart.sh --version "${VERSION#v}" --app-version "$VERSION" --destination $release
(cd $release && sha256sum -- *) >dist/checksums.txt
mv -v $release/* dist
