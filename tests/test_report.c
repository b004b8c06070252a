// The table, its trees and the filters, on a profile whose shares are known.
#include "tests/support/sketch.h"

// 100 samples, so that counts and percentages agree.
static void write_profile(void)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "main;parse;libc.so!__memmove_avx_unaligned_erms", 40);
	sketch_samples(&sketch, "main;parse", 25);
	sketch_samples(&sketch, "main;walk;visit;walk;visit;walk", 20);
	sketch_thread(&sketch, "worker", 100, 101);
	sketch.next.cpu_plus_one = 4;
	sketch_samples(&sketch, "work;libc.so!write;[kernel.kallsyms]!copy", 10);
	sketch_samples(&sketch, "work;parse", 5);
	sketch_finish(&sketch);
}

static const char *own(const char *filters)
{
	return report_rows(until_test_ends(mem_printf("-s sym --no-children %s", filters)), "sym",
			   "samples");
}

TEST(prints_the_overhead_table)
{
	write_profile();
	struct outcome report = shell("$HWPROF report --percent-limit 10");

	assert_string_equal(
		report.out,
		"Command  ./app\n"
		"Time     100 ms elapsed, 100 ms of CPU time, 1.00 CPUs used\n"
		"Samples  100 of cpu-clock\n"
		"\n"
		"Overhead  Children  Command  Shared Object      Symbol\n"
		"  40.00%    40.00%  app      libc.so            __memmove_avx_unaligned_erms\n"
		"  25.00%    65.00%  app      app                parse\n"
		"  20.00%    20.00%  app      app                walk\n"
		"  10.00%    10.00%  worker   [kernel.kallsyms]  copy\n");
	assert_string_equal(report.err, "");
}

TEST(groups_by_each_key)
{
	write_profile();
	assert_string_equal(report_rows("-s comm", "comm", "overhead"), "app=85 worker=15");
	assert_string_equal(report_rows("-s pid", "pid", "overhead"), "100=100");
	assert_string_equal(report_rows("-s tid", "tid", "overhead"), "100=85 101=15");
	assert_string_equal(report_rows("-s cpu", "cpu", "overhead"), "0=85 3=15");
	assert_string_equal(report_rows("-s dso", "dso", "overhead"),
			    "app=50 libc.so=40 [kernel.kallsyms]=10");
	assert_string_equal(report_rows("-s symbol,comm -S parse", "comm", "children"),
			    "app=65 worker=5");
}

TEST(children_count_recursion_once)
{
	write_profile();
	assert_string_equal(report_rows("-s sym --children -d app", "sym", "children"),
			    "main=85 parse=70 visit=20 walk=20 work=15");
	assert_string_equal(report_rows("-s dso", "dso", "children"),
			    "app=100 libc.so=50 [kernel.kallsyms]=10");
}

TEST(shares_follow_periods_not_counts)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "often", 3);
	sketch.next.period *= 9;
	sketch_samples(&sketch, "heavy", 1);
	sketch_finish(&sketch);
	assert_string_equal(report_rows("", "sym", "overhead"), "heavy=75 often=25");
}

TEST(filters_choose_samples)
{
	write_profile();
	assert_string_equal(own("-c worker"), "copy=10 parse=5");
	assert_string_equal(own("--tid 101"), "copy=10 parse=5");
	assert_string_equal(own("--cpu 1,2-3"), "copy=10 parse=5");
	assert_string_equal(own("--pid 7"), "");
	assert_string_equal(own("--time 0.06,0.07"), "parse=5 walk=5");
	assert_string_equal(own("--time 0.095,"), "parse=5");
	assert_string_equal(own("--focus '^vis'"), "walk=20");
	assert_string_equal(own("--ignore 'parse|kernel'"), "walk=20");
	assert_string_equal(own("--focus memcpy"), "__memmove_avx_unaligned_erms=40");
	assert_string_equal(own("--charge-to '^app$'"), "parse=70 walk=20 work=10");
	assert_string_equal(own("--charge-to visit --focus walk"), "visit=20");
	assert_contains(shell("$HWPROF report -c worker").out,
			"15 of cpu-clock pass the filters (15.0% of 100)");
}

TEST(choosing_rows_leaves_their_shares)
{
	write_profile();
	assert_string_equal(report_rows("-s sym -S walk,copy", "sym", "overhead"),
			    "walk=20 copy=10");
	assert_string_equal(report_rows("-s dso -S memcpy", "dso", "overhead"), "libc.so=40");
}

TEST(idle_filters_suggest_names)
{
	write_profile();
	assert_contains(shell("$HWPROF report --callers prase").err, "did you mean 'parse'?");
	assert_contains(shell("$HWPROF report -c wroker").err, "did you mean 'worker'?");
	assert_contains(shell("$HWPROF export -d libc").err, "did you mean 'libc.so'?");
	assert_contains(try_shell("$HWPROF report --event cpu-clok").err,
			"did you mean 'cpu-clock'?");
}

TEST(draws_callers_and_callees)
{
	write_profile();
	assert_contains(shell("$HWPROF report --callers parse").out,
			"  70.00%    30.00%  app            parse\n"
			"      65.00% ├─ main\n"
			"       5.00% └─ work\n");
	assert_contains(shell("$HWPROF report --callees main --depth 3").out,
			"      65.00% ├─ parse\n"
			"      40.00% │  __memmove_avx_unaligned_erms\n"
			"      20.00% └─ walk\n"
			"                visit\n"
			"                walk\n");
	assert_contains(shell("$HWPROF report -g -S copy").out, "└─ write\n                work\n");
	assert_contains(shell("$HWPROF report -g caller -S copy").out,
			"└─ work\n                write\n                copy\n");
	assert_contains(shell("$HWPROF report --children -g -S work").out, "10.00% ├─ write\n");
	assert_lacks(shell("$HWPROF report -s sym -g graph,6,callee -S parse").out, "work");
	assert_lacks(shell("$HWPROF report -g none").out, "└─");
}

TEST(trees_reach_json_and_csv)
{
	const char *symbol;
	int depth, samples;

	write_profile();
	assert_int_equal(json_unpack(hwprof_json("report --callers walk"),
				     "{s:[{s:[{s:[{s:i,s:s,s:i}!]}]}]}", "events", "rows", "tree",
				     "depth", &depth, "sym", &symbol, "samples", &samples),
			 0);
	assert_string_equal(symbol, "main");
	assert_int_equal(depth, 1);
	assert_int_equal(samples, 20);
	assert_string_equal(
		shell("$HWPROF report --callers walk --format csv").out,
		"event,dso,sym,samples,period,overhead,children,depth,frame_dso,frame_sym\r\n"
		"cpu-clock,app,walk,20,20000000,20,20,0,,\r\n"
		"cpu-clock,app,walk,20,20000000,20,,1,app,main\r\n");
}

TEST(exports_folded_stacks)
{
	write_profile();
	assert_string_equal(shell("$HWPROF export --format folded --weight samples -c worker").out,
			    "worker;work;write;copy_[k] 10\n"
			    "worker;work;parse 5\n");
	assert_string_equal(shell("$HWPROF export -S copy").out,
			    "worker;work;write;copy_[k] 10000000\n");
}

TEST(export_replaces_a_file_only_when_complete)
{
	write_profile();
	shell("echo old > out.folded");
	assert_int_equal(
		try_shell("(trap '' XFSZ; ulimit -f 0; $HWPROF export -o out.folded)").status, 1);
	assert_string_equal(shell("cat out.folded*").out, "old\n");
	assert_contains(shell("$HWPROF export -o out.folded && cat out.folded").out,
			"app;main;parse 25");
	assert_contains(try_shell("$HWPROF export --format folded -o hwprof.data").err,
			"the trace itself");
}

TEST(merges_files_and_reads_pipes)
{
	write_profile();
	assert_string_equal(own("-S walk hwprof.data - < hwprof.data"), "walk=40");
	assert_contains(shell("$HWPROF report hwprof.data hwprof.data").out, "2 runs");
}

TEST(keeps_events_apart)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "spin", 2);
	sketch.next.event = writer_add(sketch.writer, &(struct trace_event){ .name = "faults" });
	sketch_samples(&sketch, "touch", 3);
	sketch_finish(&sketch);
	assert_string_equal(own(""), "spin=2");
	assert_string_equal(own("--event faults"), "touch=3");
	assert_int_equal(json_array_size(json_object_get(hwprof_json("report"), "events")), 2);
}

TEST(info_describes_the_trace)
{
	write_profile();
	assert_contains(shell("$HWPROF info").out, "  Sampling      cpu-clock at 1000 Hz\n");
	assert_contains(shell("$HWPROF info").out, "100 stacks (100%)");
	assert_contains(shell("$HWPROF info --format csv").out, "runs,1,host,testhost\r\n");
	assert_int_equal(
		json_member(json_array_get(json_object_get(hwprof_json("info"), "objects"), 0),
			    "samples"),
		50);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(prints_the_overhead_table),
		IN_SCRATCH(groups_by_each_key),
		IN_SCRATCH(children_count_recursion_once),
		IN_SCRATCH(shares_follow_periods_not_counts),
		IN_SCRATCH(filters_choose_samples),
		IN_SCRATCH(choosing_rows_leaves_their_shares),
		IN_SCRATCH(idle_filters_suggest_names),
		IN_SCRATCH(draws_callers_and_callees),
		IN_SCRATCH(trees_reach_json_and_csv),
		IN_SCRATCH(exports_folded_stacks),
		IN_SCRATCH(export_replaces_a_file_only_when_complete),
		IN_SCRATCH(merges_files_and_reads_pipes),
		IN_SCRATCH(keeps_events_apart),
		IN_SCRATCH(info_describes_the_trace),
	};

	return RUN_TESTS(tests, argc, argv);
}
