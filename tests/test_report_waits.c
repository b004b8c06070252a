// Reports on waits, from traces whose waits are known.
#include "base/clock.h"
#include "tests/support/sketch.h"

#define IN_MUTEX ";libc.so.6!pthread_mutex_lock;[kernel]!schedule"
#define IN_CONDITION ";libc.so.6!pthread_cond_wait;[kernel]!schedule"

static struct sketch begin_waits(const char *path)
{
	struct sketch sketch = sketch_begin(path);
	struct trace_event event = { .name = "off-cpu",
				     .flags = EVENT_COUNTS_NANOSECONDS | EVENT_OFF_CPU };

	sketch_samples(&sketch, "main;work", 100);
	sketch.next.event = writer_add(sketch.writer, &event);
	return sketch;
}

static void add_wait(struct sketch *sketch, enum trace_wait kind, const char *stack,
		     uint64_t start_ms, uint64_t length_ms)
{
	sketch->next.wait = kind;
	sketch->next.time = SKETCH_START + start_ms * NS_PER_MS;
	sketch->next.period = length_ms * NS_PER_MS * (sketch->next.stands_for ?: 1);
	sketch_samples(sketch, stack, 1);
}

static void set_waker(struct sketch *sketch, const char *stack)
{
	struct trace_thread thread = { .pid = 77, .tid = 78, .name = "holder" };

	sketch_samples(sketch, stack, 0);
	sketch->next.waker = WAKER_THREAD;
	sketch->next.waker_stack = sketch->next.stack;
	sketch->next.waker_thread = writer_add(sketch->writer, &thread);
}

// For a lock: 200 waits of 1 ms as one row, 2 of 50 ms, and one of 300 ms in three pieces.
static void write_contention(const char *path)
{
	struct sketch sketch = begin_waits(path);

	sketch.next.futex = 0x1000;
	set_waker(&sketch, "main;update;libc.so.6!pthread_mutex_unlock;[kernel]!try_to_wake_up");
	add_wait(&sketch, WAIT_LOCK, "main;request" IN_MUTEX, 100, 50);
	add_wait(&sketch, WAIT_LOCK, "main;request" IN_MUTEX, 150, 50);
	sketch.next.stands_for = 200;
	add_wait(&sketch, WAIT_LOCK, "main;request" IN_MUTEX, 200, 1);
	sketch.next.stands_for = 0;
	sketch.next.waker = WAKER_NOT_YET;
	add_wait(&sketch, WAIT_LOCK, "request", 400, 100);
	add_wait(&sketch, WAIT_LOCK, "request", 500, 100);
	sketch_thread(&sketch, "app", 100, 100); // Another row for the same thread.
	set_waker(&sketch, "main;reload;libc.so.6!pthread_mutex_unlock");
	add_wait(&sketch, WAIT_LOCK, "main;request" IN_MUTEX, 600, 100);
	sketch.next = (struct trace_sample){ .thread = sketch.next.thread,
					     .event = sketch.next.event,
					     .waker = WAKER_TIMER };
	add_wait(&sketch, WAIT_SLEEP, "main;nap;libc.so.6!usleep", 700, 200);
	sketch_finish(&sketch);
}

static const char *squeezed(const char *arguments)
{
	return shell("$HWPROF %s 2>&1 | tr -s ' '", arguments).out;
}

TEST(a_row_has_its_count_and_lengths)
{
	write_contention("hwprof.data");
	assert_contains(squeezed("report --wait lock"),
			"100.00% 600.0 ~203 1.00 ms 50.0 ms 300 ms lock request app\n");
	assert_string_equal(report_rows("--event off-cpu -s wait", "wait", "longest"),
			    "lock=3e+08 sleep=2e+08");
	assert_contains(squeezed("report --format csv -g -s wait"), ",waits,median,p99,longest");
}

TEST(waits_are_grouped_by_waker_and_futex)
{
	write_contention("hwprof.data");
	assert_string_equal(report_rows("--event off-cpu -s waker", "waker", "period"),
			    "reload=3e+08 update=3e+08 [timer]=2e+08");
	assert_string_equal(report_rows("--event off-cpu -s waker_comm", "waker_comm", "waits"),
			    "holder=203 [timer]=1");
	assert_contains(report_rows("--event off-cpu -s futex", "futex", "waits"), "0x1000 in ");
}

TEST(trees_start_at_the_programs_own_functions_on_both_sides)
{
	write_contention("hwprof.data");
	const char *text = squeezed("report --wait lock --longer-than 100ms -g");

	assert_contains(text,
			"lock request app\n 100.00% └─ main\n woken by\n 100.00% └─ reload\n");
	assert_lacks(text, "schedule");
	assert_contains(squeezed("report --event off-cpu -g -s waker --format json"), "waker_tree");
}

TEST(filters_go_by_a_single_waits_kind_and_whole_length)
{
	write_contention("hwprof.data");
	assert_string_equal(report_rows("--longer-than 150 -s wait", "wait", "waits"),
			    "lock=1 sleep=1");
	assert_string_equal(report_rows("--wait SLEEP,disk -s wait", "wait", "waits"), "sleep=1");
	assert_string_equal(
		report_rows("--longer-than 0.25s --time 0.5,0.6 -s wait", "wait", "period"),
		"lock=1e+08");
	assert_contains(try_shell("$HWPROF report --wait lokc").err, "did you mean 'lock'");
}

TEST(the_longest_waits_are_listed)
{
	write_contention("hwprof.data");
	const char *text = squeezed("report --longest 2");

	assert_contains(text, "300 ms lock, from 0.400 s\n");
	assert_contains(text, "in request\n main\n waker holder (78)\n in reload\n");
	assert_contains(text, "waker [timer]\n");
	assert_lacks(text, "update");
	assert_contains(squeezed("report --longest 1 --format csv"),
			",request,reload,77,78,holder,schedule;pthread_mutex_lock;request;main,");
}

TEST(wall_time_is_cpu_time_and_waits)
{
	write_contention("hwprof.data");
	write_contention("other.data");
	assert_string_equal(report_rows("--event wall -s caller", "caller", "period"),
			    "request=6e+08 nap=2e+08 work=1e+08");
	assert_contains(squeezed("export --event wall --format folded"), "main;work 100000000");
	assert_contains(squeezed("diff --event wall hwprof.data other.data"), "900 ms");
	assert_lacks(squeezed("report"), "wall");
}

TEST(a_trace_without_waits_says_so)
{
	static const char *const options[] = { "--event wall", "--wait lock", "--longest 1" };
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "main", 10);
	sketch_finish(&sketch);
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		struct outcome run = try_shell("$HWPROF report %s", options[i]);

		assert_int_not_equal(run.status, 0);
		assert_contains(run.err, "--off-cpu");
	}
}

static void add_thread_that_waits(struct sketch *sketch, uint32_t tid, enum trace_wait kind,
				  const char *stack)
{
	sketch_thread(sketch, "app", 100, tid);
	add_wait(sketch, kind, stack, 0, 1000);
}

TEST(idle_threads_share_a_row_but_stuck_ones_never_do)
{
	struct sketch sketch = begin_waits("hwprof.data");

	sketch.next.waker = WAKER_NOT_YET;
	add_thread_that_waits(&sketch, 101, WAIT_POLL, "listen_for_clients");
	add_thread_that_waits(&sketch, 102, WAIT_LOCK, "await_job" IN_CONDITION);
	add_thread_that_waits(&sketch, 103, WAIT_LOCK, "stuck" IN_MUTEX);
	add_thread_that_waits(&sketch, 104, WAIT_LOCK, "RwLock::read" IN_CONDITION);
	add_thread_that_waits(&sketch, 105, WAIT_DISK, "save");
	sketch_finish(&sketch);

	const char *text = squeezed("report --event off-cpu");

	assert_contains(text, "40.00% 2000.0 2 1.00 s 1.00 s 1.00 s [idle] 2 threads");
	assert_contains(text, "lock stuck");
	assert_contains(text, "lock RwLock::read");
	assert_contains(text, "disk save");
	assert_lacks(text, "await_job");
	assert_contains(squeezed("report --sort wait,caller,comm"), "await_job");
	assert_contains(squeezed("report --format csv"), "listen_for_clients");
	assert_contains(squeezed("report --wait poll"), "listen_for_clients");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_row_has_its_count_and_lengths),
		IN_SCRATCH(waits_are_grouped_by_waker_and_futex),
		IN_SCRATCH(trees_start_at_the_programs_own_functions_on_both_sides),
		IN_SCRATCH(filters_go_by_a_single_waits_kind_and_whole_length),
		IN_SCRATCH(the_longest_waits_are_listed),
		IN_SCRATCH(wall_time_is_cpu_time_and_waits),
		IN_SCRATCH(a_trace_without_waits_says_so),
		IN_SCRATCH(idle_threads_share_a_row_but_stuck_ones_never_do),
	};

	return RUN_TESTS(tests, argc, argv);
}
