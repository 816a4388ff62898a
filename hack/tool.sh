#!/bin/sh
# Prints the path of a tool, and first installs it into .tools/ if it is missing: from conda-forge if micromamba
# is installed, otherwise with Go. "servers" is the folder with kube-apiserver, etcd and kubectl.
set -eu
tools=$(cd "$(dirname "$0")/.." && pwd)/.tools

kubernetes=1.34
helm=4.2.0
golangci_lint=2.12.2
goreleaser=2.11.2
yq=4.53.2
setup_envtest=v0.25.3

# conda DIR PACKAGE... installs the packages into DIR, and fails without micromamba.
conda() {
	dir=$1
	shift
	[ -e "$dir/.complete" ] && return
	command -v micromamba >/dev/null || return
	echo "Fetching $*" >&2
	rm -rf "$dir"
	micromamba create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "$@" >&2 && touch "$dir/.complete"
}

# program NAME VERSION CONDA-PACKAGE GO-PACKAGE
program() {
	dir=$tools/$1-$2
	[ -x "$dir/bin/$1" ] || conda "$dir" "$3=$2" || GOBIN=$dir/bin go install "$4@v$2" >&2
	echo "$dir/bin/$1"
}

case ${1:-} in
servers)
	if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
		cd "$KUBEBUILDER_ASSETS" && pwd
	elif conda "$tools/servers-$kubernetes" "kubernetes-server=$kubernetes" "kubernetes-client=$kubernetes" etcd; then
		echo "$tools/servers-$kubernetes/bin"
	else
		go run "sigs.k8s.io/controller-runtime/tools/setup-envtest@$setup_envtest" use "$kubernetes.x" --bin-dir "$tools/envtest" --print path
	fi
	;;
helm) program helm $helm kubernetes-helm helm.sh/helm/v4/cmd/helm ;;
golangci-lint) program golangci-lint $golangci_lint golangci-lint github.com/golangci/golangci-lint/v2/cmd/golangci-lint ;;
goreleaser) program goreleaser $goreleaser goreleaser github.com/goreleaser/goreleaser/v2 ;;
yq) program yq $yq go-yq github.com/mikefarah/yq/v4 ;;
promtool)
	# conda-forge has no promtool, and go install cannot build it. Debian's is unpacked, so no service is installed.
	dir=$tools/promtool
	command -v promtool && exit
	if [ ! -x "$dir/usr/bin/promtool" ]; then
		command -v apt-get >/dev/null || { echo "promtool is missing: install it from Prometheus's release" >&2 && exit 1; }
		mkdir -p "$dir/lists/partial" && cd "$dir"
		apt="apt-get -qq -o Dir::State::Lists=$dir/lists -o Dir::Cache=$dir/cache"
		$apt update >&2
		$apt download promtool >/dev/null 2>&1 || $apt download prometheus >&2
		dpkg-deb --extract ./*.deb .
	fi
	echo "$dir/usr/bin/promtool"
	;;
*)
	echo "usage: $0 servers|helm|golangci-lint|goreleaser|yq|promtool" >&2
	exit 2
	;;
esac
