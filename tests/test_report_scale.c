// Long recordings: what a report holds in memory, and that reading by segment changes no output.
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/sketch.h"

enum {
	FUNCTIONS = 500,
	TWO_PASSES_FROM = 2 << 20, // Bytes of trace.
};

// Each gets the location with its number, from 1. The last few are in a library.
static void add_functions(struct sketch *sketch)
{
	uint32_t app = writer_add(sketch->writer,
				  &(struct trace_object){ OBJECT_FILE, .path = "/bin/app" });
	uint32_t library = writer_add(sketch->writer,
				      &(struct trace_object){ OBJECT_FILE, .path = "/lib/lib.so" });

	for (unsigned i = 0; i < FUNCTIONS; i++) {
		AUTO(free) char *name = mem_printf("f%u%s", i / 2, i % 2 ? ".cold" : "");
		struct trace_function function = { i < FUNCTIONS - 20 ? app : library, 16 * i, 16,
						   .name = name };

		writer_add(sketch->writer,
			   &(struct trace_location){
				   .function = writer_add(sketch->writer, &function) });
	}
}

static uint32_t add_frame(struct sketch *sketch, uint32_t parent, uint32_t location)
{
	return writer_add(sketch->writer, &(struct trace_stack){ parent, location });
}

// Nearly every stack is new, as in a compiler. Some are truncated, lost, empty or have gaps.
static void write_random_stacks(const char *path, unsigned segments, unsigned samples)
{
	static const uint32_t roots[] = { ROOT_COMPLETE, ROOT_UNWIND_FAILED, ROOT_LOST };
	struct sketch sketch = sketch_begin(path);

	srandom(1);
	for (unsigned segment = 0; segment < segments; segment++) {
		if (segment)
			sketch_segment(&sketch);
		add_functions(&sketch);
		sketch_thread(&sketch, segment % 2 ? "odd" : "even", 200 + segment, 200 + segment);
		for (unsigned i = 0; i < samples; i++) {
			uint32_t stack = roots[random() % ARRAY_SIZE(roots)];

			for (unsigned depth = random() % 24; depth--;)
				stack = add_frame(&sketch, stack, random() % (FUNCTIONS + 1));
			sketch.next.cpu_plus_one = 1 + i % 2;
			sketch_samples_at(&sketch, stack, 1);
		}
	}
	sketch_finish(&sketch);
}

static void pad_for_two_passes(const char *path)
{
	shell("head -c %d /dev/zero >> %s", TWO_PASSES_FROM, path);
}

// In KiB.
static long peak_memory(const char *arguments)
{
	AUTO(free) char *command = mem_printf("exec $HWPROF %s >/dev/null 2>&1", arguments);
	struct rusage usage;
	int status;
	pid_t child = fork();

	if (!child) {
		// The address sanitizer would hold on to what was freed.
		setenv("ASAN_OPTIONS", "quarantine_size_mb=0", true);
		_exit(execl("/bin/sh", "sh", "-c", command, NULL));
	}
	assert_int_equal(wait4(child, &status, 0, &usage), child);
	assert_int_equal(status, 0);
	return usage.ru_maxrss;
}

// A pipe is read in one pass, and a filter on paths makes a report build the whole tree.
TEST(a_file_read_by_segment_gives_what_a_pipe_gives)
{
	static const char *const commands[] = {
		"report -n",
		"report --sort dso --children --format csv",
		"report --sort pid,cpu,dso --comms odd",
		"report -g --percent-limit 0.1 --depth 2",
	};

	write_random_stacks("hwprof.data", 4, 500);
	pad_for_two_passes("hwprof.data");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const char *by_segment = shell("$HWPROF %s", commands[i]).out;

		assert_contains(by_segment, "lib.so");
		assert_string_equal(
			by_segment,
			shell("cat hwprof.data | $HWPROF %s --ignore nothing -", commands[i]).out);
	}
}

// Each process has buckets of its own, so there is one for each sample.
static void write_processes(const char *path, unsigned count)
{
	struct sketch sketch = sketch_begin(path);

	add_functions(&sketch);
	for (unsigned i = 0; i < FUNCTIONS; i++)
		add_frame(&sketch, i % 5 ? ROOT_COMPLETE : ROOT_UNWIND_FAILED, 1 + i);
	for (unsigned process = 0; process < count; process++) {
		sketch_thread(&sketch, "app", 200 + process, 200 + process);
		for (unsigned i = 0; i < FUNCTIONS; i++)
			sketch_samples_at(&sketch, FIRST_STACK_ID + i, 1);
	}
	sketch_finish(&sketch);
	pad_for_two_passes(path);
}

TEST(a_flat_report_sums_a_large_segment_in_parts)
{
	write_processes("few.data", 500);
	write_processes("many.data", 2000);
	assert_string_equal(shell("$HWPROF report -n --no-children few.data").out,
			    shell("cat few.data | $HWPROF report -n --no-children -").out);
	assert_in_range(peak_memory("report --no-children many.data"), 0,
			peak_memory("report --no-children few.data") * 3 / 2);
}

TEST(a_flat_report_holds_one_segment_at_a_time)
{
	write_random_stacks("short.data", 2, 10000);
	write_random_stacks("long.data", 20, 10000);
	pad_for_two_passes("short.data");
	assert_in_range(peak_memory("report long.data"), 0, 2 * peak_memory("report short.data"));
}

static void write_threads(const char *path, unsigned count)
{
	struct sketch sketch = sketch_begin(path);
	uint32_t first_thread = sketch.next.thread;

	add_functions(&sketch);
	for (unsigned i = 1; i < count; i++)
		sketch_thread(&sketch, "app", 100, 100 + i);
	for (unsigned i = 0; i < FUNCTIONS; i++)
		add_frame(&sketch, ROOT_COMPLETE, 1 + i);
	for (unsigned i = 0; i < 500000; i++) {
		sketch.next.thread = first_thread + i % count;
		sketch.next.cpu_plus_one = 1 + i / count % count;
		sketch_samples_at(&sketch, FIRST_STACK_ID + random() % FUNCTIONS, 1);
	}
	sketch_finish(&sketch);
}

TEST(threads_and_cpus_cost_no_memory_unless_they_are_keys)
{
	write_threads("one.data", 1);
	write_threads("many.data", 64);
	assert_in_range(peak_memory("report many.data"), 0, peak_memory("report one.data") * 3 / 2);
}

// Two functions call each other, and there is a sample at each depth.
static void write_recursion(const char *path, unsigned depth)
{
	struct sketch sketch = sketch_begin(path);
	uint32_t stack = ROOT_COMPLETE;

	add_functions(&sketch);
	for (unsigned i = 0; i < depth; i++) {
		stack = add_frame(&sketch, stack, 1 + i % 2 * 2);
		sketch_samples_at(&sketch, stack, 1);
	}
	sketch_finish(&sketch);
}

TEST(a_call_graph_of_deep_recursion_takes_memory_in_proportion)
{
	write_recursion("shallow.data", 1500);
	write_recursion("deep.data", 6000);
	assert_in_range(peak_memory("report -g deep.data"), 0,
			4 * peak_memory("report -g shallow.data"));
}

// Deep enough for the tree to take its shortcut. Of the samples in the function that is entered
// first, one more reaches the root at every other level.
TEST(the_callers_of_a_deep_recursion_have_exact_weights)
{
	enum {
		DEPTH = 4000
	};
	write_recursion("hwprof.data", DEPTH);

	json_t *events =
		json_object_get(hwprof_json("report --no-children -g graph,0,callee"), "events");
	json_t *row = json_array_get(json_object_get(json_array_get(events, 0), "rows"), 0);
	json_t *tree = json_object_get(row, "tree");

	assert_int_equal(json_array_size(tree), DEPTH - 2);
	for (size_t i = 0; i < DEPTH - 2; i++)
		assert_int_equal(json_member(json_array_get(tree, i), "samples"),
				 DEPTH / 2 - 1 - i / 2);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_file_read_by_segment_gives_what_a_pipe_gives),
		IN_SCRATCH(a_flat_report_sums_a_large_segment_in_parts),
		IN_SCRATCH(a_flat_report_holds_one_segment_at_a_time),
		IN_SCRATCH(threads_and_cpus_cost_no_memory_unless_they_are_keys),
		IN_SCRATCH(a_call_graph_of_deep_recursion_takes_memory_in_proportion),
		IN_SCRATCH(the_callers_of_a_deep_recursion_have_exact_weights),
	};

	return RUN_TESTS(tests, argc, argv);
}
