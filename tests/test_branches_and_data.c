// Branch records and memory accesses: live where the kernel has them without a PMU, and otherwise
// from made-up recordings. Also what only a current perf writes.
#include "profile/data_source.h"
#include "record/sources/import/records.h"
#include "tests/support/perf_pipe.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define MISSED 1
#define PREDICTED 2
#define LOAD(level, snoop)                                                      \
	(PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level) | \
	 PERF_MEM_S(SNOOP, snoop))

// In three rounds of four, `skip` jumps to `again`. That always goes back to `spin`.
static void write_branches(void)
{
	skip_unless("test $(uname -m) = x86_64", "x86-64");
	shell("printf '%%s\\n' '.globl main; .type main,@function; main: nop' "
	      "'.Lspin: test $3, %%eax' 'jnz .Lagain' 'call other' '.Lagain: jmp .Lspin' "
	      "'.size main,.-main; .type other,@function; other: ret; .size other,1' > app.s && "
	      "cc -no-pie -Wa,--noexecstack -o app app.s");
	uint64_t spin = address_in("app", "main") + 1, skip = spin + 5, call = skip + 2;
	uint64_t again = call + 5, other = address_in("app", "other");
	FILE *pipe = perf_pipe_open("perf.data");

	perf_pipe_event(pipe, 1, "cycles",
			(struct perf_event_attr){ .sample_type = PERF_SAMPLE_BRANCH_STACK,
						  .branch_sample_type = PERF_SAMPLE_BRANCH_ANY });
	perf_pipe_program(pipe, "app");
	for (int i = 0; i < 3; i++)
		perf_pipe_record(pipe, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
				 WORDS(1, again, PIPE_TASK(7), 0, 2, skip, again,
				       (i ? PREDICTED : MISSED) | 9 << 4, again, spin, PREDICTED));
	perf_pipe_record(pipe, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
			 WORDS(1, other, PIPE_TASK(7), 0, 2, call, other, PREDICTED, again, spin,
			       PREDICTED));
	fclose(pipe);
}

TEST(branches_are_counted_by_their_ends)
{
	write_branches();
	shell("$HWPROF import perf.data -o imported && $HWPROF pack imported -o hwprof.data");
	assert_string_equal(report_rows("-b", "symbol_to", "samples"), "main=7 other=1");
	assert_string_equal(report_rows("-b", "symbol_to", "mispredicted"), "main=1 other=0");
	assert_string_equal(report_rows("-s mispredict", "mispredict", "samples"), "N=7 Y=1");
	assert_string_equal(report_rows("-s cycles", "cycles", "samples"), "[unknown]=5 9=3");
	assert_string_equal(report_rows("-b -s sym", "sym", "samples"), "main=8");
	assert_string_equal(report_rows("-s sym", "sym", "samples"), "main=3 other=1");
	assert_contains(shell("$HWPROF report -b").out, "14.29%");
	assert_contains(try_shell("$HWPROF report -s mem").err, "record with -d");
	assert_contains(try_shell("$HWPROF report -s mem,dso_to").err, "one of them");
}

TEST(annotate_shows_how_often_a_branch_is_taken)
{
	write_branches();
	assert_contains(shell("$HWPROF annotate -i perf.data --all main").out,
			"taken 3 (75.0%), 33.3% mispredicted");
	assert_contains(shell("$HWPROF annotate -i perf.data --format csv main | grep jn").out,
			",3,75");
}

TEST(loads_are_summed_by_level_and_latency)
{
	FILE *pipe = perf_pipe_open("perf.data");
	const uint64_t loads[][4] = { { 7, 0x9000, 4, LOAD(L1, NONE) },
				      { 8, 0x9008, 6, LOAD(L1, NONE) },
				      { 7, 0x9040, 300, LOAD(LOC_RAM, MISS) },
				      { 7, 0x9080, 90, LOAD(L3, HITM) } };

	perf_pipe_event(pipe, 1, "mem-loads",
			(struct perf_event_attr){ .sample_type = PERF_SAMPLE_ADDR |
								 PERF_SAMPLE_DATA_SRC |
								 PERF_SAMPLE_WEIGHT_STRUCT });
	perf_pipe_mapping(pipe, "[heap]", 0x9000, 0x1000, 0, false);
	for (size_t i = 0; i < ARRAY_SIZE(loads); i++)
		perf_pipe_record(pipe, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
				 WORDS(1, 0, PIPE_TASK(loads[i][0]), 0, loads[i][1],
				       loads[i][2] | UINT64_C(5) << 32, loads[i][3]));
	fclose(pipe);
	assert_string_equal(report_rows("--mem-mode -s mem perf.data", "mem", "weight"),
			    "Local RAM hit=300 L3 hit=90 L1 hit=10");
	assert_string_equal(report_rows("-s latency perf.data", "latency", "samples"),
			    "4-7=2 64-127=1 256-511=1");
	assert_string_equal(report_rows("-s dcacheline perf.data", "dcacheline", "samples"),
			    "0x9000=2 0x9040=1 0x9080=1");
	// Threads that only read a line do not fight over it.
	assert_string_equal(
		shell("$HWPROF report --sharing --format csv perf.data | sed 1d | cut -d, -f1,3,4")
			.out,
		"0x9080,unknown,[heap]\n");
}

TEST(a_source_is_named_by_its_number_or_its_bits)
{
	uint64_t remote = PERF_MEM_S(LVLNUM, RAM) | PERF_MEM_S(REMOTE, REMOTE) | LOAD(REM_RAM1, NA);
	uint64_t tlb = PERF_MEM_S(TLB, L1) | PERF_MEM_S(TLB, L2) | PERF_MEM_S(TLB, HIT);

	assert_string_equal(until_test_ends(data_source_level(remote)), "Remote RAM hit");
	assert_string_equal(until_test_ends(data_source_level(PERF_MEM_S(LVLNUM, LFB))), "LFB/MAB");
	assert_string_equal(until_test_ends(data_source_level(PERF_MEM_S(LVLNUM, NA))), "N/A");
	assert_string_equal(until_test_ends(data_source_snoop(PERF_MEM_S(SNOOPX, PEER))), "Peer");
	assert_string_equal(until_test_ends(data_source_tlb(tlb)), "L1 or L2 hit");
}

static void assert_faults_by_variable(void)
{
	const char *variables =
		report_rows("-S touch,main -s symbol_daddr", "symbol_daddr", "samples");

	assert_contains(variables, "zeroed=40 filled=20");
	assert_contains(report_rows("-s dso_daddr", "dso_daddr", "samples"), "table=10");
}

TEST(page_faults_have_their_variable_and_mapping)
{
	static const char *const builds[] = { "-pie", "-no-pie", "-static" };

	need_perf_events();
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		build_program("counters", builds[i]);
		shell("$HWPROF record -d -e page-faults -c 1 ./counters");
		assert_faults_by_variable();
	}
	assert_contains(try_shell("$HWPROF report --mem-mode").err, "no latencies");
	assert_contains(try_shell("$HWPROF report -b").err, "record with -b");
}

TEST(a_running_process_has_them_too)
{
	need_perf_events();
	build_program("counters", "");
	shell("./counters go & until test -e started; do sleep 0.01; done; "
	      "$HWPROF record -d -e page-faults -c 1 -p $! sh -c \"touch go; tail --pid=$! -s0.02 "
	      "-f /dev/null\" & wait");
	assert_faults_by_variable();
}

TEST(breakpoints_show_false_and_true_sharing)
{
	need_perf_events();
	skip_unless("test -e /sys/bus/event_source/devices/breakpoint", "breakpoints");
	build_program("counters", "-g -no-pie");
	unsigned long hits = address_in("counters", "hits"),
		      total = address_in("counters", "total");

	shell("$HWPROF record -d -e mem:%#lx/8:w:u,mem:%#lx/8:w:u,mem:%#lx/8:w:u ./counters", hits,
	      hits + 8, total);
	assert_string_equal(
		shell("$HWPROF report --sharing --format csv | sed 1d | cut -d, -f3,5,8,12,13").out,
		"false,0,300,hits,count_reads\nfalse,8,200,hits,count_writes\n"
		"true,0,1,total,count_reads\ntrue,0,1,total,count_writes\n");
	const char *line =
		shell("grep -n 'hits.0.++' $TESTS/programs/counters.c | cut -d: -f1").out;

	assert_contains(shell("$HWPROF report --sharing").out,
			until_test_ends(mem_printf("counters.c:%s", line)));
	assert_contains(try_shell("$HWPROF record -e mem:8/3 true").err, "1, 2, 4 or 8");
}

TEST(the_fixture_keeps_opening)
{
	shell("cp $TESTS/fixtures/1.1/branches-and-data.data hwprof.data");
	assert_string_equal(report_rows("-b", "symbol_to", "samples"), "main=7 other=1");
	assert_string_equal(report_rows("--event mem-loads -s mem", "mem", "weight"),
			    "L1 hit=10 L3 hit=90 Local RAM hit=300");
}

TEST(any_bytes_in_the_two_columns_are_survived)
{
	static const char *const commands[] = {
		"report -b -s symbol_to,dso_to,cycles,srcline",
		"report --mem-mode -s mem,snoop,tlb,latency,symbol_daddr", "report --sharing",
		"annotate"
	};
	struct sketch sketch = sketch_begin("hwprof.data");
	uint32_t flags = EVENT_HAS_BRANCHES | EVENT_HAS_ALL_BRANCHES | EVENT_HAS_ACCESSES;
	uint64_t seed = 1;

	sketch.next.event =
		writer_add(sketch.writer, &(struct trace_event){ "cycles", .flags = flags });
	for (int i = 0; i < 2000; i++) {
		uint8_t bytes[48];

		for (size_t at = 0; at < sizeof(bytes); at++)
			bytes[at] = random_next(&seed) % (i % 2 ? 256 : 24);
		sketch.next.branches = (struct bytes){ bytes, random_next(&seed) % sizeof(bytes) };
		sketch.next.access = (struct bytes){ bytes, random_next(&seed) % sizeof(bytes) };
		sketch_samples(&sketch, "main;leaf", 1);
	}
	sketch_finish(&sketch);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		assert_non_null(hwprof_json(commands[i]));
}

TEST(a_deferred_chain_joins_its_samples)
{
	const uint64_t deferred = -640, in_kernel = 0xffffffff81000000;

	build_program("skidding", "-no-pie -O0");
	uint64_t leaf = address_in("skidding", "tiny") + 8;
	FILE *pipe = perf_pipe_open("perf.data");

	perf_pipe_event(pipe, 1, "cycles",
			(struct perf_event_attr){ .sample_type = PERF_SAMPLE_CALLCHAIN });
	perf_pipe_program(pipe, "skidding");
	for (uint64_t i = 0; i < 3; i++) // The third's chain is lost.
		perf_pipe_record(pipe, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL,
				 WORDS(1, in_kernel, PIPE_TASK(7), 0, 4, PERF_CONTEXT_KERNEL,
				       in_kernel, deferred, 77 + i / 2));
	perf_pipe_record(pipe, RECORD_CALLCHAIN_DEFERRED, PERF_RECORD_MISC_USER,
			 WORDS(77, 1, leaf));
	fclose(pipe);
	assert_contains(folded("perf.data"), "tiny;[unknown] 2000");
	assert_contains(folded("perf.data"), ":7;[truncated];[unknown] 1000");
}

TEST(the_kernels_mapping_may_hold_its_build_id)
{
	const uint64_t text = 0xffffffff81000000;
	struct {
		uint64_t words[8];
		char path[24];
	} mapping = { { UINT32_MAX, text, 0x1000, text, 0x04030201 * (UINT64_C(1) << 32) + 4 },
		      "[kernel.kallsyms]_text" };
	FILE *pipe = perf_pipe_open("perf.data");

	perf_pipe_event(pipe, 1, "cycles", (struct perf_event_attr){ 0 });
	perf_pipe_record(pipe, PERF_RECORD_MMAP2,
			 PERF_RECORD_MISC_KERNEL | PERF_RECORD_MISC_MMAP_BUILD_ID,
			 (struct bytes){ (const uint8_t *)&mapping, sizeof(mapping) });
	perf_pipe_record(pipe, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL,
			 WORDS(1, text + 0x110, PIPE_TASK(7), 1));
	fclose(pipe);
	shell("mkdir -p '.debug/[kernel.kallsyms]/01020304' && printf '%%s\\n' "
	      "'ffffffff81000000 T _text' 'ffffffff81000100 T elsewhere' 'ffffffff81000200 T last' "
	      "> '.debug/[kernel.kallsyms]/01020304/kallsyms'");
	assert_contains(shell("HOME=$PWD $HWPROF report perf.data").out, "elsewhere");
}

TEST(time_takes_the_timestamps_of_script)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "early", 10);
	sketch_samples(&sketch, "late", 5);
	sketch_samples(&sketch, "last", 1);
	sketch_finish(&sketch);

	const char *span = shell("$HWPROF script | grep -o '[0-9]*\\.[0-9]\\{6\\}' | "
				 "sed -n '11p;15p' | paste -sd, | tr -d '\\n'")
				   .out;

	assert_string_equal(report_rows(until_test_ends(mem_printf("-s sym --time %s", span)),
					"sym", "samples"),
			    "late=5");
	assert_contains(report_rows("-s sym --time 0.0000,0.0050", "sym", "samples"), "early=");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(branches_are_counted_by_their_ends),
		IN_SCRATCH(annotate_shows_how_often_a_branch_is_taken),
		IN_SCRATCH(loads_are_summed_by_level_and_latency),
		IN_SCRATCH(a_source_is_named_by_its_number_or_its_bits),
		IN_SCRATCH(page_faults_have_their_variable_and_mapping),
		IN_SCRATCH(a_running_process_has_them_too),
		IN_SCRATCH(breakpoints_show_false_and_true_sharing),
		IN_SCRATCH(the_fixture_keeps_opening),
		IN_SCRATCH(any_bytes_in_the_two_columns_are_survived),
		IN_SCRATCH(a_deferred_chain_joins_its_samples),
		IN_SCRATCH(the_kernels_mapping_may_hold_its_build_id),
		IN_SCRATCH(time_takes_the_timestamps_of_script),
	};

	return RUN_TESTS(tests, argc, argv);
}
