# shellcheck shell=bash
# What the benchmarks share. Each runs in an empty folder, with a binary cache of its own.
set -euo pipefail
export LC_ALL=C

root=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "$root" && realpath "${BUILD:-build}")
hwprof=$build/hwprof
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
export XDG_CACHE_HOME=$folder/cache DEBUGINFOD_URLS=

need() {
	local program

	for program; do
		type -P "$program" >/dev/null && continue
		echo "$program is missing; docs/reference/benchmarks.md lists the packages" >&2
		exit 1
	done
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
	"$@" >/dev/null 2>errors </dev/null || { cat errors >&2 && return 1; }
}

# milliseconds COMMAND...
milliseconds() {
	local start=$EPOCHREALTIME

	quietly "$@" || return
	calculate "($EPOCHREALTIME - $start) * 1000"
}

calculate() {
	awk "BEGIN { print $1 }"
}

# spread DECIMALS: the median and the range of the numbers on standard input.
spread() {
	sort -g | awk -v f="%.$1f" '{ v[NR] = $1 }
		END { printf f " (" f " to " f ")", v[int((NR + 1) / 2)], v[1], v[NR] }'
}

# spread_in FILE COLUMN DECIMALS: the same for a column of a file.
spread_in() {
	awk -v n="$2" '{ print $n }' "$1" | spread "$3"
}

# cpu_seconds_in FILE: the sum of what `time` wrote with TIMEFORMAT='%U %S'.
cpu_seconds_in() {
	awk '{ print $1 + $2 }' "$1"
}

# cpu_us_of PID: the CPU time of its living threads.
cpu_us_of() {
	cat "/proc/$1"/task/*/schedstat | awk '{ ns += $1 } END { printf "%.0f\n", ns / 1e3 }'
}

# fact TRACE NAME: the first number of that name in the trace's `info`.
fact() {
	"$hwprof" info --format csv "$1" 2>/dev/null |
		awk -F, -v name="$2" '$3 == name && !seen++ { printf "%.0f\n", $4 }'
}

# row CELL...: a line of a Markdown table.
row() {
	printf '| %s ' "$@"
	echo '|'
}

titles() {
	echo
	row "$@"
	printf '|---%.0s' "$@"
	echo '|'
}
