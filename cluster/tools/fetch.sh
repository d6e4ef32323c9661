#!/bin/sh
# Puts one released program in .work/bin: from KUBEBUILDER_ASSETS or the PATH,
# else from conda-forge if micromamba is there, else by Go.
set -eu

name=$1
work=$(pwd)/.work
kubernetes=1.34.3

link() {
	ln -sf "$1" "$work/bin/$name"
	exit 0
}

case $name in
kube-apiserver | kube-controller-manager) package=kubernetes-server=$kubernetes ;;
kubectl) package=kubernetes-client=$kubernetes ;;
helm) package=kubernetes-helm=4.2.0 module=helm.sh/helm/v4/cmd/helm@v4.2.0 ;;
# A linter must be built with the Go that it checks, so these come from source.
golangci-lint) package='' module=github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0 ;;
actionlint) package='' module=github.com/rhysd/actionlint/cmd/actionlint@v1.7.12 ;;
*) echo "fetch.sh does not know $name" >&2 && exit 2 ;;
esac

mkdir -p "$work/bin"
rm -f "$work/bin/$name"
if [ -x "${KUBEBUILDER_ASSETS:-/nonexistent}/$name" ]; then
	link "$KUBEBUILDER_ASSETS/$name"
fi
if [ -n "$package" ] && found=$(command -v "$name"); then
	link "$found"
fi

echo "Fetching $name"
if [ -n "$package" ] && command -v micromamba >/dev/null; then
	prefix=$work/conda/${package%=*}
	[ -x "$prefix/bin/$name" ] || micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package"
	link "$prefix/bin/$name"
fi
if [ -n "${module:-}" ]; then
	GOBIN=$work/bin go install "$module"
	exit 0
fi
if [ "$name" = kube-controller-manager ]; then
	# setup-envtest has no garbage collector.
	echo "Cannot get kube-controller-manager. Put it on the PATH, or install micromamba." >&2
	exit 1
fi
assets=$(go -C cluster/tools/setup-envtest tool setup-envtest use "${kubernetes%.*}" --bin-dir "$work/envtest" --print path)
link "$assets/$name"
