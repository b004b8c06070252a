#!/bin/bash
# run.sh FOLDER SECONDS TARGET...: runs each target in turn, and prints how far it got.
# A finding is kept in FOLDER/findings, and replayed by giving it to FOLDER/fuzz_TARGET.
set -euo pipefail

folder=$(realpath "$1")
seconds=$2
shift 2

TMPDIR=$(mktemp -d)
trap 'rm -rf "$TMPDIR"' EXIT
export TMPDIR HWPROF_SYSROOT=$folder/machine UBSAN_OPTIONS=print_stacktrace=1
export FUZZ_PROGRAMS=$folder/programs ASAN_OPTIONS=malloc_context_size=5
export LIBPFM_FORCE_PMU=core # A short list of vendor events, the same on any x86 machine.
cd "$TMPDIR"

status=0
for target; do
	log=$folder/$target.log
	mkdir -p "$folder/corpus/$target" "$folder/findings"
	if "$folder/fuzz_$target" -max_total_time="$seconds" -max_len=16384 -timeout=10 \
		-malloc_limit_mb=256 -close_fd_mask=2 -artifact_prefix="$folder/findings/$target-" \
		"$folder/corpus/$target" "$folder/seeds/$target" 2>"$log"; then
		awk -v target="$target" '$2 == "DONE" {
			print target ": " substr($1, 2) " inputs, " $4 " edges, no finding" }' "$log"
	else
		echo "$target: FAILED; see $log"
		status=1
	fi
done
exit $status
