#!/bin/bash
# Tests a packed GPU kit. `make test-kit` runs it under the host stand-in, with PYTHON set.
# Usage: test.sh ARCHIVE
set -uo pipefail

standin=$RANDFEAT_CUDA_LIBS
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/a folder"
tar -xzf "$1" -C "$work/a folder" || exit
cd "$work" || exit
kit="$work/a folder/randfeat-gpu-kit"
passed=0 failed=0

# check DESCRIPTION COMMAND...
check() {
	if "${@:2}"; then
		echo "ok: $1"
		passed=$((passed + 1))
	else
		echo "FAIL: $1"
		failed=$((failed + 1))
	fi
}

# run_kit STATUS VARIABLE=VALUE... runs the kit without Go on the PATH, and expects an exit status.
run_kit() {
	env PATH=/usr/bin:/bin "${@:2}" "$kit/run.sh" --small report.txt >/dev/null
	(($? == $1)) || { cat report.txt && false; }
}

reports() { for pattern; do grep -qE "$pattern" report.txt || { echo "the report lacks: $pattern" && return 1; }; done; }
ships_no_library() { [[ -z $(find "$kit" -name '*.so*') ]]; }
is_portable() { grep -qE 'newer than 2\.([0-9]|1[0-7])\.' "$kit/BUILD" && ! readelf -d "$kit/randfeat" | grep -E 'RPATH|RUNPATH'; }
fits_eight_minutes() { grep -m1 '^steps=' "$kit/run.sh" | grep -oE '[0-9]+' | awk '{ sum += $1 + 2 } END { exit !(NR && sum + 10 < 480) }'; }

# compares STATUS ROW expects agree.awk's exit status for one row against a fixed one.
compares() {
	local header=d,replicate,status,error_estimate,risk,pivot
	printf '%s\n' $header 9,0,ok,1e-12,2,1e-6 9,1,ok,1e-6,2,1 >first.csv
	printf '%s\n' $header "${@:2}" >second.csv
	awk -F, -f "$kit/agree.awk" first.csv second.csv >/dev/null
	(($? == $1))
}

check "the stand-in is not shipped" ships_no_library
check "the program needs only glibc 2.17, and no folder of this machine" is_portable
check "the time limits sum to under eight minutes" fits_eight_minutes
check "differences within the tolerance pass" compares 0 9,0,ok,1e-12,2.00000001,1.001e-6 9,1,ok,1e-6,2.00001,1
for row in 9,0,ok,1e-12,2.0000001,1e-6 9,0,ok,1e-12,NaN,1e-6 9,0,ok,1e-12,2 '9,0,singular,,,' 8,0,ok,1e-12,2,1e-6; do
	check "the row $row is caught" compares 1 $row 9,1,ok,1e-6,2,1
done
check "a missing row is caught" compares 1 9,0,ok,1e-12,2,1e-6

mkdir -p packages/nvidia/{cublas,cusolver}/lib
ln -s "$standin"/libcublas.so.* packages/nvidia/cublas/lib
ln -s "$standin"/libcusolver.so.* packages/nvidia/cusolver/lib
check "the kit passes on the stand-in" run_kit 0 RANDFEAT_CUDA_LIBS= PYTHONPATH="$work/packages"
check "it finds the libraries in Python's packages" reports "^NVIDIA libraries: $work/packages$"
check "it says that the stand-in is no GPU" reports '^randfeat GPU kit: PASS.*NOT A GPU'
check "it runs or skips every step" reports '^PASS +'{conformance,agreement,bench,torch_small,torch_large} '^SKIP +'{sanitizer,largest}
check "it draws the figure" test -s report.svg

check "the kit fails without a device" run_kit 1 CUDA_VISIBLE_DEVICES= PYTHON=absent
check "and goes on after each failure" reports '^randfeat GPU kit: FAIL' '^FAIL +'{conformance,agreement,bench} '^SKIP +torch_large'

# shellcheck disable=SC2016 # the script's own argument
printf '#!/bin/sh\n[ "$1" = doctor ] && exec sleep 600\nexit 1\n' >"$kit/randfeat"
sed -i '/^steps=/s/conformance:[0-9]*/conformance:1/' "$kit/run.sh"
check "the kit fails if a step hangs" run_kit 1 PYTHON=absent
check "and kills it at its limit" reports '^FAIL +conformance .*killed' '^SKIP +torch_large'

echo "$passed passed, $failed failed"
((failed == 0))
