// Traces that released versions wrote. They must open, whole, for ever, so never record one again:
// a new format version gets a folder of its own. The figures are those printed when each was made.
#include <glob.h>

#include "tests/support/raw_trace.h"

static const struct fixture {
	const char *path, *command, *expected;
} fixtures[] = {
	{ "1.0/packed.data", "report --format csv --sort srcline --inline",
	  "inlined.c:6,59,295000000," },
	{ "1.0/packed.data", "export --format folded",
	  ";main;host;middle_[i];inner_[i] 295000000" },
	{ "1.0/packed.data", "info", "Run 2" },
	{ "1.0/late-names.data", "script", "7efe87783007 first+0x7 " },
	{ "1.0/waits.data", "report --format csv --sort wait", "off-cpu,sleep,4,800227297," },
	{ "1.0/group.data", "report --format csv --sort sym", "task-clock,touch,29,145061198," },
	{ "1.0/group.data", "report --sort sym", " 161801 " },
	{ "1.0/tracepoint.data", "script", "filename=./shares pid=32402 " },
	{ "1.0/losses.data", "report", "lost in a full ring: 281, beside 65 samples" },
	{ "1.0/notes.data", "report", "while recording: " },
	{ "1.0/ptrace.data", "report --format csv --sort sym", "cpu-clock,host,53,151312417," },
	{ "1.0/counts.data", "info", " 40058 " },
	{ "1.1/run.data", "report --format csv --sort sym", "cpu-clock,host,37,148000000," },
	{ "1.1/period.data", "report --format csv --sort unit", "demo.service,446,446446446," },
	{ "1.1/period.data", "report", "./moves (1 period)" },
	{ "1.1/period.data", "info", "Lost samples  1\n" },
	{ "1.1/run.data", "info", "Run delay     5.86 ms" },
	{ "1.1/heap.data", "report --format csv --sort sym", "peak,large,1,3310550," },
	{ "1.1/heap.data", "report --format csv --sort sym", "live,medium,31,32559765," },
	{ "1.1/run.data", "info", "BPF stacks    used" },
	{ "1.1/wakers.data", "report --format csv --sort wait,waker,waker_comm,futex",
	  "off-cpu,lock,release_lock,wakers,0x561955761140 in 31320,1,100335182," },
	{ "1.1/wakers.data", "report --format csv --sort wait", ",9948,76603,469971,100222340" },
	{ "1.1/scripts.data", "report --format csv -s sym", "add_up,31," },
	{ "1.1/scripts.data", "report --format csv -s sym --interpreter-frames",
	  "_PyEval_EvalFrameDefault,31," },
	{ "1.1/scripts.data", "report --format csv -s srcline --no-native", "job.py:4,48," },
};

TEST(each_gives_what_it_gave)
{
	for (size_t i = 0; i < ARRAY_SIZE(fixtures); i++)
		assert_contains(shell("$HWPROF %s \"$TESTS/fixtures/%s\" 2>&1", fixtures[i].command,
				      fixtures[i].path)
					.out,
				fixtures[i].expected);
}

TEST(all_are_whole_and_together_have_every_table)
{
	AUTO(free) char *pattern = mem_printf("%s/fixtures/*/*.data", getenv("TESTS"));
	SCOPED(globfree) glob_t found = { 0 };
	bool has_table[TRACE_TABLE_LIMIT] = { 0 };

	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct reading reading = read_trace_bytes(read_whole(found.gl_pathv[i]));

		assert_undamaged(&reading);
		vector_each (chunk, &reading.chunks)
			has_table[chunk->table] = true;
	}
	for (unsigned table = TRACE_RUNS; table < TRACE_TABLE_LIMIT; table++) {
		if (!has_table[table])
			fail_msg("no fixture has table %u", table);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(each_gives_what_it_gave),
		IN_SCRATCH(all_are_whole_and_together_have_every_table),
	};

	return RUN_TESTS(tests, argc, argv);
}
