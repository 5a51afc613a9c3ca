#!/bin/bash
# Checks and measures randfeat on this node's GPUs, and writes one report. See README.md.
# shellcheck disable=SC2317,SC2329 # the steps are called by name
set -u
export LC_ALL=C

kit=$(cd "$(dirname "$0")" && pwd)
randfeat=$kit/randfeat

# Each step, with its limit in seconds. With the grace before a kill, they sum to under 8 minutes.
steps=(system:10 conformance:50 agreement:60 sanitizer:45 largest:30 bench:75 torch_small:70 torch_large:110)
grace=2
skipped=77 # a step's exit status when it cannot run here

skip() {
	echo "skipped: $*"
	exit $skipped
}

# sized FULL SMALL prints the one that applies.
sized() { if [[ $KIT_SMALL ]]; then echo "$2"; else echo "$1"; fi; }

step_system() {
	date -u
	uname -srm
	getconf GNU_LIBC_VERSION
	cat "$kit/BUILD"
	"$randfeat" --version || return
	echo "Python with PyTorch: ${KIT_PYTHON:-none}"
	echo "NVIDIA libraries: ${RANDFEAT_CUDA_LIBS:-the usual places}"
	if command -v nvidia-smi >/dev/null; then nvidia-smi; fi
}

# The suite's matrices are small, so the routes of large ones have to be forced.
step_conformance() {
	local route status=0
	for route in "" batched single; do
		[[ ! $route ]] || printf '\nWith RANDFEAT_CUDA_ROUTE=%s:\n' "$route"
		RANDFEAT_CUDA_ROUTE=$route "$randfeat" doctor --backend cuda || status=1
	done
	return $status
}

# agree NAME FLAG... runs one study on both backends, and compares every value.
agree() {
	local backend
	echo "$1: study ${*:2}"
	for backend in cpu cuda; do
		"$randfeat" study "${@:2}" --backend $backend --out "$KIT_WORK/$1-$backend" >/dev/null || return
	done
	awk -F, -f "$kit/agree.awk" "$KIT_WORK/$1-"{cpu,cuda}/replicates.csv
}

# shellcheck disable=SC2046 # lists of flags
step_agreement() {
	local status=0 all=risk,ppv,nl2,ci_coverage,pred_coverage
	agree widths $(sized "--d 100 --n 300 --features 100,300,600 --replicates 200" "--d 6 --n 9 --features 4,9,14 --replicates 5") || status=1
	agree activations --design gaussian --nonlinear 0.2 --intercept 0.5 --metrics $all \
		$(sized "--d 40 --n 130 --features 65,257 --activation relu,leaky-relu,abs,swish,softplus,tanh,sigmoid,gelu --replicates 8" \
			"--d 12 --n 9 --features 14 --activation abs,tanh --test-points 8 --replicates 2") || status=1
	agree path --lambda log:1e-4:10:32 --metrics risk,ppv,nl2 --noise 0,0.2 \
		$(sized "--d 100 --n 300 --features 200,600 --replicates 8" "--d 6 --n 9 --features 14 --replicates 2") || status=1
	agree large --lambda 0,0.001 --replicates 1 $(sized "--d 400 --n 1500 --features 9000" "--d 6 --n 9 --features 40") || status=1
	return $status
}

step_sanitizer() {
	local sanitizer
	sanitizer=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v compute-sanitizer) || skip "compute-sanitizer is not installed"
	[[ ! $KIT_STANDIN ]] || skip "compute-sanitizer needs a GPU"
	local study=(--error-exitcode 1 "$randfeat" study --backend cuda --devices 0 --d 20 --n 70 --replicates 2)
	local path=(--lambda log:1e-4:10:32 --metrics "risk,ppv,nl2")
	"$sanitizer" "${study[@]}" --features 33,130 --activation relu,tanh --nonlinear 0.2 &&
		"$sanitizer" "${study[@]}" --features 130 "${path[@]}" &&
		"$sanitizer" --tool racecheck "${study[@]}" --features 40 &&
		"$sanitizer" --tool racecheck "${study[@]}" --features 40 "${path[@]}"
}

step_largest() {
	[[ ! $KIT_SMALL ]] || skip "--small leaves it out"
	local gigabytes
	gigabytes=$(sed -n '/^cuda  *0  *device/s/.*, \([0-9]*\)[.0-9]* GB, .*/\1/p' "$KIT_WORK/conformance.log" | head -n 1)
	[[ $gigabytes ]] || skip "the conformance step described no GPU"
	((gigabytes >= 80)) || skip "it needs an 80 GB card"
	time "$randfeat" study --backend cuda --devices 0 --d 10000 --n 30000 --features 60000 --replicates 1
}

# Naming a device makes the GPU's absence an error, while auto measures the CPU too.
# shellcheck disable=SC2046 # a list of flags
step_bench() {
	"$randfeat" bench --devices 0 --plot "$KIT_FIGURE" $(sized "--time 25s" "--quick --repeats 2 --sizes 6x9x14")
}

# shellcheck disable=SC2046 # a list of flags
compare_with_torch() {
	[[ $KIT_PYTHON ]] || skip "no Python with PyTorch was found: set PYTHON"
	local device=cuda
	if [[ $KIT_STANDIN ]]; then
		device=cpu
	elif "$KIT_PYTHON" -c 'import torch; raise SystemExit(torch.version.cuda is not None)'; then
		skip "this PyTorch was built without CUDA"
	fi
	"$KIT_PYTHON" -B -u "$kit/peers/compare.py" --randfeat "$randfeat" --workloads "$1" --torch-device $device $(sized "--runs 3" "--runs 1 --small")
}

step_torch_small() { compare_with_torch gpu-small; }
step_torch_large() { compare_with_torch gpu-large; }

# ask_python CODE is quiet if there is no Python.
ask_python() { timeout -k $grace 3 "${PYTHON:-python3}" -c "$1" 2>/dev/null; }

# find_python sets KIT_PYTHON if it has PyTorch. Unless the user chose others, randfeat then takes
# the NVIDIA libraries of that environment, as PyTorch does, if it has them from pip or conda.
find_python() {
	if ask_python 'import importlib.util; assert importlib.util.find_spec("torch")'; then
		KIT_PYTHON=${PYTHON:-python3}
	fi
	[[ ${RANDFEAT_CUDA_LIBS:-} ]] || RANDFEAT_CUDA_LIBS=$(ask_python '
import pathlib, sys
for root, folder in [(path, "nvidia/*/lib") for path in sys.path if path] + [(sys.prefix, "lib")]:
    if all(any(pathlib.Path(root).glob(f"{folder}/{name}")) for name in ("libcublas.so.1[23]", "libcusolver.so.*")):
        print(root)
        break')
	export RANDFEAT_CUDA_LIBS
}

# run_step NAME LIMIT adds the step's line to the summary, and its output to the details.
run_step() {
	local log=$KIT_WORK/$1.log start=$SECONDS verdict=FAIL note
	timeout -k $grace "$2" "$BASH" "$0" --step "$1" </dev/null >"$log" 2>&1 &
	step_pid=$!
	wait $step_pid
	case $? in
	0) verdict=PASS note=$(grep -o 'target [0-9.]* \(met\|MISSED\)' "$log" | paste -sd,) ;;
	"$skipped") verdict=SKIP note=$(sed -n 's/^skipped: //p' "$log") ;;
	124 | 137) note="killed; its limit is $2 s" ;;
	*) note=$(grep -m1 -E '^randfeat:|^  line |FAILED|DISAGREE|ERROR SUMMARY: [1-9]' "$log" || echo "see below") ;;
	esac
	printf '%s  %-12s %4d s%s\n' $verdict "$1" $((SECONDS - start)) "${note:+  $note}" | tee -a "$KIT_WORK/summary"
	{ printf '\n== %s ==\n' "$1" && cat "$log"; } >>"$KIT_WORK/details"
}

# write_report RESULT runs after every step, so that a pre-empted job still leaves a report.
write_report() {
	{ printf 'randfeat GPU kit: %s\n\n' "$1" && cat "$KIT_WORK/summary" "$KIT_WORK/details"; } >"$report"
}

conclude() {
	local passed failed skips result=PASS
	passed=$(grep -c ^PASS "$KIT_WORK/summary") failed=$(grep -c ^FAIL "$KIT_WORK/summary") skips=$(grep -c ^SKIP "$KIT_WORK/summary")
	((failed == 0)) || result=FAIL
	result+=" ($passed passed, $failed failed, $skips skipped)"
	[[ ! $KIT_SMALL ]] || result+=", at sizes too small to measure speed"
	[[ ! $KIT_STANDIN ]] || result+=", on the host stand-in, which is NOT A GPU"
	write_report "$result"
	printf '%s\nThe report is %s\n' "$result" "$report"
	((failed == 0))
}

main() {
	report=randfeat-gpu-report.txt step_pid=
	export KIT_SMALL='' KIT_STANDIN='' KIT_PYTHON='' KIT_WORK KIT_FIGURE
	for argument; do
		case $argument in
		--small) KIT_SMALL=yes ;;
		-*) echo "usage: [PYTHON=python3] $0 [--small] [REPORT]" >&2 && exit 2 ;;
		*) report=$argument ;;
		esac
	done
	: >"$report" && KIT_WORK=$(mktemp -d) || exit 2
	KIT_FIGURE=${report%.txt}.svg
	trap 'rm -rf "$KIT_WORK"' EXIT
	trap 'kill $step_pid 2>/dev/null; exit 130' INT TERM

	find_python
	for step in "${steps[@]}"; do
		run_step "${step%:*}" "${step#*:}"
		if grep -qsi 'stand-in' "$KIT_WORK/conformance.log"; then KIT_STANDIN=yes; fi
		write_report "UNFINISHED"
	done
	conclude
}

if [[ ${1:-} == --step ]]; then "step_$2"; else main "$@"; fi
