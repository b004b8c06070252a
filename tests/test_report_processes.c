// What a report says of processes: command lines, their tree, system calls and silent runtimes.
#include "tests/support/sketch.h"

#define KERNEL "[kernel.kallsyms]!"

// Its serial is its pid. The samples that follow are its own.
static void add_process(struct sketch *sketch, uint32_t pid, uint32_t parent, uint32_t flags,
			const char *name, const char *argument)
{
	AUTO(free) char *arguments = mem_printf("%s%c%s", name, '\0', argument ?: "");
	struct trace_process row = { pid, parent, pid, flags, .name = name };

	if (argument)
		row.arguments =
			(struct bytes){ (uint8_t *)arguments, strlen(name) + strlen(argument) + 2 };
	writer_add(sketch->writer, &row);
	sketch_thread(sketch, name, pid, pid);
}

static void sketch_build(struct sketch *sketch, unsigned jobs)
{
	add_process(sketch, 1, 0, PROCESS_REPLACED_PARENT, "make", NULL);
	sketch_samples(sketch, "main", 1);
	for (unsigned job = 1; job <= jobs; job++) {
		AUTO(free) char *file = mem_printf("%u.c", job);

		add_process(sketch, 2 * job, 1, 0, "make", NULL);
		sketch_samples(sketch, "main", 1);
		add_process(sketch, 2 * job + 1, 2 * job, PROCESS_REPLACED_PARENT, "cc", file);
		sketch_samples(sketch, "main", job == 2 ? 50 : 9);
	}
	sketch_finish(sketch);
}

TEST(the_slow_compilation_comes_first)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_build(&sketch, 2);
	assert_string_equal(report_rows("-s cmdline", "cmdline", "samples"),
			    "cc 2.c=50 cc 1.c=9 make=3");
	assert_contains(shell("$HWPROF info").out,
			"                      62.0 ms   1.00 ms    1  make\n"
			"                      51.0 ms   51.0 ms    5    cc 2.c\n"
			"                      10.0 ms   10.0 ms    3    cc 1.c\n");
}

TEST(a_large_build_gets_a_short_tree)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_build(&sketch, 3000);
	assert_contains(shell("$HWPROF info").out, "cc 39.c\n(2,961 more");
	assert_int_equal(json_array_size(json_object_get(hwprof_json("info"), "processes")), 3001);
}

TEST(time_from_another_event_is_an_estimate)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	writer_start_segment(sketch.writer);
	writer_add(sketch.writer, &(struct trace_run){ .id = 2 });
	sketch.next.event = writer_add(sketch.writer, &(struct trace_event){ .name = "cycles" });
	sketch.next.period = 12345;
	sketch_build(&sketch, 2);
	assert_contains(shell("$HWPROF info").out, "~51.0 ms    5    cc 2.c\n");
}

TEST(parents_in_a_circle_do_no_harm)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	add_process(&sketch, 1, 2, 0, "a", NULL);
	add_process(&sketch, 2, 1, 0, "b", NULL);
	add_process(&sketch, 3, 3, PROCESS_REPLACED_PARENT, "c", NULL);
	sketch_finish(&sketch);
	assert_int_equal(json_array_size(json_object_get(hwprof_json("info"), "processes")), 3);
}

TEST(many_files_may_begin_and_end_with_empty_ones)
{
	struct sketch sketch = sketch_begin("a");

	sketch_build(&sketch, 1);
	shell("head -c 16 a > empty");
	assert_contains(shell("$HWPROF info empty a a a a a a a empty").out, "Of 9 files");
}

TEST(system_calls_are_named_by_their_entry_points)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch,
		       "f;" KERNEL "do_syscall_64;" KERNEL "__x64_sys_read;" KERNEL "vfs_read", 50);
	sketch_samples(&sketch, "f;" KERNEL "invoke_syscall;" KERNEL "__arm64_sys_newfstat", 40);
	sketch_samples(&sketch, "f;" KERNEL "do_syscall_64;" KERNEL "ksys_write", 30);
	sketch_samples(&sketch, "f;" KERNEL "do_syscall_64;" KERNEL "schedule", 20);
	sketch_samples(&sketch, "f;" KERNEL "asm_exc_page_fault", 2);
	sketch_samples(&sketch, "__x64_sys_read", 1);
	sketch.root = ROOT_NOT_ASKED;
	sketch_samples(&sketch, KERNEL "vfs_read", 1);
	sketch_finish(&sketch);
	assert_string_equal(report_rows("-s syscall", "syscall", "samples"),
			    "read=50 fstat=40 write=30 [unknown]=21 [none]=3");
}

static const char *warnings_for(const char *program, const char *stack)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	add_process(&sketch, 1, 0, 0, program, NULL);
	sketch_samples(&sketch, stack, 200);
	sketch_finish(&sketch);
	return shell("$HWPROF report").err;
}

TEST(a_silent_runtime_gets_its_flag)
{
	assert_contains(warnings_for("node", "main;[JIT]!"), "--perf-basic-prof");
	assert_contains(warnings_for("app", "libjvm.so!run;[JIT]!"), "-XX:+DumpPerfMapAtExit");
	assert_contains(warnings_for("app", "_PyEval_EvalFrameDefault;malloc"), "--sampler ptrace");
	assert_string_equal(warnings_for("node", "main;[JIT]!JS:*hot"), "");
	assert_string_equal(warnings_for("app", "[JIT]!py::f;_PyEval_EvalFrameDefault"), "");
	assert_string_equal(warnings_for("java", "main"), "");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(the_slow_compilation_comes_first),
		IN_SCRATCH(a_large_build_gets_a_short_tree),
		IN_SCRATCH(time_from_another_event_is_an_estimate),
		IN_SCRATCH(parents_in_a_circle_do_no_harm),
		IN_SCRATCH(many_files_may_begin_and_end_with_empty_ones),
		IN_SCRATCH(system_calls_are_named_by_their_entry_points),
		IN_SCRATCH(a_silent_runtime_gets_its_flag),
	};

	return RUN_TESTS(tests, argc, argv);
}
