#!/bin/sh
# Compiles the packages in a folder into Go's cache, and prints how far it is. Go itself would be silent for minutes.
# usage: compile.sh NAME FOLDER PACKAGE...
set -eu
name=$1
cd "$2"
shift 2

total=$(go list -deps -f '{{if and .Stale (ne .Name "main")}}x{{end}}' "$@" | grep -c x) || exit 0
echo "Compiling $name. Packages to go: $total"
start=$(date +%s)
count=0
# Errors pass through. The build that needs these packages then fails with them.
go build -v -o /dev/null "$@" 2>&1 | while read -r line; do
	case $line in
	*[:\ ]*) echo "$line" ;;
	*)
		count=$((count + 1))
		[ $((count % 100)) -ne 0 ] || echo "  $count of $total after $(($(date +%s) - start)) s"
		;;
	esac
done
