#!/bin/sh
# Runs helm package with the given flags. Helm stores modification times, so it gets a copy of the chart
# with fixed ones: the same chart then gives the same archive.
set -eu
hack=$(dirname "$0")
helm=$("$hack/tool.sh" helm)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

cp -R "$hack/../deploy/chart" "$copy/chart"
TZ=UTC find "$copy/chart" -exec touch -t 198001010000 {} +
"$helm" package "$copy/chart" "$@"
