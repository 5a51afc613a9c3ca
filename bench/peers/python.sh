#!/bin/sh
# Prints the path of a Python for one peer: `python.sh numpy` or `python.sh torch`.
#
# That is $PYTHON if set ($TORCH_PYTHON comes first for torch), or else a conda-forge environment,
# made on first use. The peers do not share one, because PyTorch's would change NumPy's BLAS.
set -eu

case "${1:-}" in
numpy) given=${PYTHON:-} packages="numpy scipy" ;;
torch) given=${TORCH_PYTHON:-${PYTHON:-}} packages="numpy scipy pytorch" ;;
*) echo "usage: $0 numpy|torch" >&2 && exit 2 ;;
esac
if [ -n "$given" ]; then
	echo "$given"
	exit
fi

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/randfeat/python-$1
if [ ! -e "$prefix/.complete" ]; then
	if ! command -v micromamba >/dev/null; then
		echo "set PYTHON to an interpreter with $packages, or install micromamba" >&2
		exit 1
	fi
	rm -rf "$prefix"
	# shellcheck disable=SC2086 # a list of words
	micromamba create -q -y -p "$prefix" -c conda-forge python=3.12 $packages >&2
	touch "$prefix/.complete"
fi
echo "$prefix/bin/python"
