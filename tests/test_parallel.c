// Jobs of several ranks: how their traces are named, merged and compared.
#include <fcntl.h>

#include "base/clock.h"
#include "tests/support/sketch.h"

#define SRUN(rank) "SLURM_PROCID=" #rank " SLURM_STEP_NUM_TASKS=2 "

struct rank_plan {
	uint32_t rank, repeats;
	unsigned solve, halo; // Milliseconds in each.
	uint32_t failing_run; // From 1.
	uint64_t wall_start;
};

static void write_rank(const char *stem, struct rank_plan plan)
{
	const char *path = until_test_ends(mem_printf("%s.%u.data", stem, plan.rank));
	struct sketch sketch = { .fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600),
				 .next.period = SKETCH_PERIOD };
	struct trace_event event = { "cpu-clock", EVENT_COUNTS_NANOSECONDS, .frequency = 1000 };
	uint64_t time = (plan.solve + plan.halo) * NS_PER_MS;

	sketch.writer = writer_create(sketch.fd);
	for (uint32_t index = 0; index < plan.repeats; index++) {
		struct trace_run run = {
			.id = index + 1,
			.index = index,
			.planned = plan.repeats,
			.flags = RUN_HAS_RANK,
			.rank = plan.rank,
			.wall_start = plan.wall_start,
			.command = { (const uint8_t *)"./app", sizeof("./app") },
			.host = plan.rank ? "second" : "first",
		};
		struct trace_end end = {
			.flags = END_HAS_STATUS | END_HAS_CPU_TIME | END_HAS_ELAPSED,
			.exit_code = index + 1 == plan.failing_run,
			.elapsed = time,
			.user_time = time,
		};

		if (index)
			writer_start_segment(sketch.writer);
		writer_add(sketch.writer, &run);
		sketch.next.event = writer_add(sketch.writer, &event);
		sketch_thread(&sketch, "app", 100, 100);
		sketch_samples(&sketch, "main;solve", plan.solve);
		sketch_samples(&sketch, "main;halo", plan.halo);
		writer_add(sketch.writer, &end);
	}
	sketch_abandon(&sketch);
}

static void write_job(const char *stem, uint32_t repeats)
{
	write_rank(stem, (struct rank_plan){ 0, repeats, .solve = 200 });
	write_rank(stem, (struct rank_plan){ 1, repeats, .solve = 230, .halo = 90 });
	write_rank(stem, (struct rank_plan){ 2, repeats, .solve = 260, .halo = 30 });
}

static json_t *first_of(json_t *object, const char *list)
{
	return json_array_get(json_object_get(object, list), 0);
}

static double total_of(json_t *diff, const char *side)
{
	return json_number_value(json_object_get(json_object_get(diff, "total"), side));
}

static long long runs_of(json_t *diff, size_t side)
{
	return json_integer_value(json_array_get(json_object_get(diff, "runs"), side));
}

TEST(ranks_take_as_long_as_the_slowest)
{
	write_job("a", 1);
	write_job("b", 2);

	struct outcome once = shell("$HWPROF report a.*.data");

	assert_contains(once.out, "./app (3 ranks, summed)");
	assert_contains(once.out, "320 ms elapsed, 810 ms of CPU time");
	assert_string_equal(once.err, "");
	assert_contains(shell("$HWPROF report b.*.data").out, "640 ms elapsed");
	assert_contains(shell("$HWPROF report ?.*.data").out, "(3 runs of 3 ranks, summed)");
	assert_contains(shell("$HWPROF report a.2.data").out, "(rank 2)");
	assert_contains(shell("$HWPROF export --format firefox a.*.data").out, "(rank 2)");
	assert_contains(shell("$HWPROF export --format folded a.*.data").out, "app;main;solve 690");
	assert_string_equal(report_rows("--sort rank a.*.data", "rank", "samples"),
			    "1=320 2=290 0=200");
}

TEST(missing_and_stale_ranks_are_noticed)
{
	write_job("a", 1);
	assert_contains(shell("$HWPROF report a.[02].data").err, "rank 1 is not among");
	write_rank("a", (struct rank_plan){ 3, 1, .solve = 1, .wall_start = 60 * NS_PER_SECOND });
	assert_contains(shell("$HWPROF report a.*.data").err, "left from an earlier job");
}

TEST(imbalance_puts_the_worst_first)
{
	write_job("a", 1);
	assert_string_equal(shell("$HWPROF report --imbalance -s sym --format csv a.*.data").out,
			    "event,sym,least,mean,greatest,greatest_rank\r\n"
			    "cpu-clock,halo,0,40000000,90000000,1\r\n"
			    "cpu-clock,solve,200000000,230000000,260000000,2\r\n");
	assert_string_equal(
		report_rows("--imbalance --children -S main a.*.data", "sym", "greatest_rank"),
		"main=1");
	assert_contains(shell("$HWPROF report --imbalance a.*.data | tr -s ' '").out,
			"30.0 ms 200 ms 230 ms 260 ms 2 app solve");
	assert_contains(try_shell("$HWPROF report --imbalance a.0.data").err, "several ranks");
	assert_int_equal(try_shell("$HWPROF report --imbalance -s rank a.*.data").status, 2);
	assert_int_equal(try_shell("$HWPROF report --imbalance -g a.*.data").status, 2);
}

TEST(the_ranks_of_a_repeat_are_one_run)
{
	write_job("a", 1);
	write_job("b", 4);

	json_t *diff = hwprof_json("diff a.*.data --vs b.*.data");

	assert_int_equal(runs_of(diff, 0), 1);
	assert_int_equal(runs_of(diff, 1), 4);
	assert_between(total_of(diff, "after"), 810e6, 810e6);
	assert_between(json_number_value(json_object_get(first_of(diff, "rows"), "after")), 690e6,
		       690e6);
	assert_between(
		total_of(hwprof_json("diff --event elapsed a.*.data --vs b.*.data"), "after"),
		320e6, 320e6);
	assert_lacks(shell("$HWPROF diff a.*.data --vs b.*.data").err, "differ in");
	assert_contains(shell("$HWPROF diff a.[01].data --vs b.*.data").err, "number of ranks");
}

TEST(a_failed_or_absent_rank_leaves_its_repeat_out)
{
	write_job("a", 5);
	write_rank("a", (struct rank_plan){ 3, 4, .solve = 10, .failing_run = 2 });

	const char *warnings = shell("$HWPROF diff a.*.data --vs a.*.data").err;

	assert_contains(warnings, "run 2 of a.3.data is left out, with its other ranks");
	assert_contains(warnings, "has 3 of 4 ranks");
	assert_int_equal(runs_of(hwprof_json("diff a.*.data --vs a.*.data"), 0), 3);
}

TEST(each_task_of_srun_has_its_own_trace)
{
	assert_contains(shell(SRUN(0) "$HWPROF record true").err, "hwprof report hwprof.*.data");
	shell(SRUN(1) "$HWPROF record true");
	assert_contains(try_shell("$HWPROF report").err, "name them all: hwprof.[0-9]*.data");
	assert_contains(shell("$HWPROF report hwprof.*.data").out, "(2 ranks, summed)");
	assert_int_equal(json_member(first_of(hwprof_json("info hwprof.1.data"), "runs"), "rank"),
			 1);

	assert_contains(shell(SRUN(1) "$HWPROF record -o 'a b.%%h.%%r' true").err,
			"report a\\ b.*.*[0-9]");
	shell("test -f \"a b.$(uname -n).1\"");
	shell(SRUN(1) "$HWPROF record -o 100%%%%r.data true && test -f 100%%r.1.data");
	shell("SLURM_PROCID=0 $HWPROF record true && test -f hwprof.data"); // A batch script.
	assert_int_equal(try_shell("$HWPROF record -o %%x true").status, 2);
}

TEST(open_mpi_shows_the_slow_rank)
{
	need_program("mpicc");
	skip_unless("mpirun --version | grep -q 'Open MPI'", "Open MPI");
	shell("mpicc -O2 -o ranks $TESTS/programs/ranks.c");
	shell("mpirun --allow-run-as-root --oversubscribe --host localhost -n 3 --mca pml ob1 "
	      "--mca btl self,vader --mca oob_tcp_if_include lo $HWPROF record -g ./ranks");

	json_t *event =
		first_of(hwprof_json("report --imbalance --children -S even,uneven hwprof.*.data"),
			 "events");
	json_t *worst = first_of(event, "rows");

	assert_int_equal(json_member(event, "ranks"), 3);
	assert_string_equal(json_string_value(json_object_get(worst, "sym")), "uneven");
	assert_int_equal(json_member(worst, "greatest_rank"), 1);
	assert_true(json_member(worst, "greatest") > 2 * json_member(worst, "least"));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(ranks_take_as_long_as_the_slowest),
		IN_SCRATCH(missing_and_stale_ranks_are_noticed),
		IN_SCRATCH(imbalance_puts_the_worst_first),
		IN_SCRATCH(the_ranks_of_a_repeat_are_one_run),
		IN_SCRATCH(a_failed_or_absent_rank_leaves_its_repeat_out),
		IN_SCRATCH(each_task_of_srun_has_its_own_trace),
		IN_SCRATCH(open_mpi_shows_the_slow_rank),
	};

	return RUN_TESTS(tests, argc, argv);
}
