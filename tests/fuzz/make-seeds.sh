#!/bin/bash
# make-seeds.sh BUILD FOLDER: makes each target's first inputs in FOLDER/seeds by recording the tests'
# programs, and a synthetic Skylake server's sysfs in FOLDER/machine. It needs perf.
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..")
build=$(realpath "$1")
seeds=$(realpath "$2")/seeds
machine=$(realpath "$2")/machine
programs=$(realpath "$2")/programs

rm -rf "$seeds" "$machine" "$programs"
mkdir -p "$seeds"/{elf,events,go_table,group,hotspot,jit_dump,jit_map,perf_data,python,trace,tracepoint,v8} "$programs"
cd "$programs"
export HOME=$PWD XDG_CACHE_HOME=$PWD
# Static, or each input would spend its time on the debug data of libc.
for program in shares waits jit; do
	cc -O2 -g -D_GNU_SOURCE -pthread -static -o $program "$root/tests/programs/$program.c"
done

# plant FOLDER PATH=CONTENT...
plant() {
	for file in "${@:2}"; do
		install -D -m 644 /dev/stdin "$machine/sys/$1/${file%%=*}" <<<"${file#*=}"
	done
}

make_machine() {
	local devices=bus/event_source/devices

	plant devices/system/cpu modalias=cpu:type:x86,ven0000fam0006mod0055 smt/active=1
	plant $devices/cpu type=4 format/{event=config:0-7,umask=config:8-15,edge=config:18} \
		format/{any=config:21,inv=config:23,cmask=config:24-31,ldlat=config1:0-15} \
		events/mem-loads=event=0xcd,umask=0x1,ldlat=3
	plant $devices/power type=12 cpumask=0 format/{event=config:0-7,node=config2:4-7} \
		events/{energy-pkg=event=2,energy-pkg.unit=Joules,energy-pkg.scale=2.3e-10} \
		'events/link=event=1,node=?'
	plant $devices/uncore_imc_0 type=13 cpumask=0 events/reads=config=0x304
	plant $devices/uncore_imc_1 type=14 cpumask=0 events/reads=config=0x304
	plant kernel/tracing/events/sched sched_switch/{id=300,format=} sched_waking/{id=301,format=}
}

seed_texts() {
	cp "$root"/metrics/groups/*.group "$seeds/group"
	# The manual's examples, and the built-in groups' events.
	{
		# shellcheck disable=SC2016 # The backquotes are Markdown's.
		grep -o '`[^`]*`' "$root/docs/reference/events.md" | tr -d '`'
		sed -n 's/^event .* = \([^ ]*\).*/\1/p' "$root"/metrics/groups/*.group
		echo '{uncore_imc/reads/,cs}:S,power/link,node=1/,energy-pkg,sched:*,mem-loads:P'
	} | sort -u | split -l 1 -a 3 - "$seeds/events/"
	printf '\tfield:%s;\toffset:%s;\tsize:%s;\tsigned:%s;\n' 'char comm[4]' 0 4 0 'pid_t pid' 4 4 1 \
		'__data_loc char[] name' 8 4 0 '__rel_loc u8[] data' 12 4 0 'void * ip' 0 8 0 \
		'unsigned long args[2]' 0 16 0 >"$seeds/tracepoint/fields"
	printf '\0app\0\1\0\0\0\20\0\3\0\0\0\2\0sh\0' >>"$seeds/tracepoint/fields"
}

# A header, the index of one function, its record, its name, and the sizes of its frame.
seed_go_table() {
	perl -e 'print pack("L S C C Q8 L4 L11 Z* C*", 0xfffffff1, 0, 1, 8, 1, 0, 4096, 132, 0, 0, 134, 72,
		0, 16, 32, 0, 0, 0, 0, 0, 1, (0) x 6, "f", 0, 2, 4, 16, 28, 0)' >"$seeds/go_table/table"
}

# Small enough to be mutated whole: no C library, and no padding between segments.
seed_elf() {
	local target compiler=(clang -fuse-ld=lld -fexceptions -O2 -fPIC -shared -nostdlib
		'-Wl,-z,max-page-size=16,-z,norelro,--build-id' "$root/tests/fuzz/seed.c")

	"${compiler[@]}" -o python.elf -xc - <<<'long _PyRuntime[64] = { 0x7970677562656478, 0x30e00f0 };
		int _PyEval_EvalFrameDefault(void) { return 0; }'
	for target in x86_64 aarch64 i386; do
		"${compiler[@]}" --target=$target-linux-gnu -o $target.elf
		"${compiler[@]}" --target=$target-linux-gnu -fno-exceptions -s \
			-fno-asynchronous-unwind-tables -o $target-no-unwind.elf
	done
	"${compiler[@]}" -fcf-protection -Wl,-z,now -s -o branch-tracking.elf
	"${compiler[@]}" -g -gz -fno-exceptions -fno-asynchronous-unwind-tables -o debug-frame.elf
	for version in 4 5; do
		cc -O2 -fPIC -gdwarf-$version -gsplit-dwarf -c -o split$version.o "$root/tests/fuzz/seed.c"
		cc -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro -o split$version.elf split$version.o
	done
	objcopy --only-keep-debug split5.elf linked.debug
	objcopy --strip-all --add-gnu-debuglink=linked.debug split5.elf linked.elf
	objcopy -R .note.gnu.build-id linked.elf linked-by-checksum.elf
	objcopy --only-keep-debug x86_64.elf embedded
	xz -0 --check=none embedded
	objcopy --strip-all --add-section .gnu_debugdata=embedded.xz x86_64.elf embedded.elf
	# e_shoff, then e_shnum and e_shstrndx.
	perl -0777 -pe 'substr($_, 40, 8) = "\0" x 8; substr($_, 60, 4) = "\0" x 4' x86_64.elf >no-sections.elf
	cp ./*.elf "$seeds/elf"
}

seed_jits() {
	mv "$(./jit map)" "$seeds/jit_map/map"
	./jit dump >/dev/null
	mv jit-1.dump "$seeds/jit_dump/dump"
}

perf_record() {
	perf record -q -N --no-bpf-event --all-user -F 300 "$@" ./shares 20
}

seed_perf_data() {
	local out=$seeds/perf_data

	perf_record -e cpu-clock -o "$out/flat" --sample-cpu --switch-events --buildid-mmap
	perf_record -e '{cpu-clock,page-faults}:S' -g -o "$out/group"
	perf_record -e cpu-clock --call-graph dwarf,256 -o "$out/stacks"
	perf_record -e cpu-clock --call-graph dwarf,256 -z -o "$out/compressed"
	perf_record -e cpu-clock,task-clock -d -W -o - >"$out/pipe"
}

# Under the first byte of each of the target's commands.
seed_trace() {
	for command in {0..21}; do
		{
			printf '%b' "\\x$(printf %02x "$command")"
			cat "$1"
		} >"$seeds/trace/$1-$command"
	done
}

seed_traces() {
	local hwprof=$build/hwprof

	"$hwprof" record -q -g -F 300 -o stacks.data ./shares 20
	"$hwprof" record -q -g -F 300 --repeat 3 -o repeats.data ./shares 10
	"$hwprof" record -q -F 200 -M os -o metrics.data ./shares 150
	"$hwprof" record -q -g -F 20 --off-cpu -o waits.data ./waits kinds
	"$hwprof" record -q -g -F 20 -o jit.data ./jit late | xargs rm
	"$hwprof" stat -r 3 -M os -o /dev/null --save counts.data true
	"$hwprof" pack -o packed.data stacks.data
	for rank in 0 1; do
		PMI_RANK=$rank PMI_SIZE=2 "$hwprof" record -q -F 300 -o - ./shares 10
	done >ranks.data
	for trace in *.data; do
		"$build/tests/fuzz/trace_to_recipe" rows <"$trace" >"$trace.rows"
		seed_trace "$trace.rows"
	done
	"$build/tests/fuzz/trace_to_recipe" columns <packed.data >packed.columns
	seed_trace packed.columns
	printf '\0\240' | cat - packed.data >"$seeds/trace/verbatim"
}

make_machine
seed_texts
seed_elf
seed_go_table
seed_jits
seed_perf_data
seed_traces
