// The timeline of processes and waits, in the Trace Event format.
#include "base/clock.h"
#include "tests/support/sketch.h"

static json_t *exported(const char *options)
{
	json_t *root =
		json_loads(shell("$HWPROF export --format trace-event %s", options).out, 0, NULL);

	assert_non_null(root);
	return root;
}

static bool has_text(const json_t *event, const char *key, const char *text)
{
	return strcmp(json_string_value(json_object_get(event, key)) ?: "", text) == 0;
}

static const json_t *only_event(const json_t *root, const char *phase, const char *name)
{
	const json_t *found = NULL, *event;
	size_t i;

	json_array_foreach(json_object_get(root, "traceEvents"), i, event)
	{
		if (!has_text(event, "ph", phase) || !has_text(event, "name", name))
			continue;
		assert_null(found);
		found = event;
	}
	assert_non_null(found);
	return found;
}

TEST(processes_that_overlap_get_lanes_of_their_own)
{
	shell("$HWPROF record sh -c 'sleep 0.21 & sleep 0.2; wait; :'");

	json_t *root = exported("--with-args");
	const json_t *first = only_event(root, "X", "sleep 0.21");
	const json_t *second = only_event(root, "X", "sleep 0.2");

	assert_true(json_member(first, "dur") >= 210000);
	assert_int_equal(json_member(first, "pid"), json_member(second, "pid"));
	assert_int_not_equal(json_member(first, "tid"), json_member(second, "tid"));
	json_decref(root);
	assert_lacks(shell("$HWPROF export --format trace-event").out, "sleep 0.2");
}

TEST(a_wait_is_a_slice_with_an_arrow_from_its_waker)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	uint32_t object = writer_add(sketch.writer,
				     &(struct trace_object){ OBJECT_FILE, .path = "/bin/app" });
	struct trace_sample wait = {
		.time = SKETCH_START + 2 * NS_PER_MS,
		.period = 30 * NS_PER_MS,
		.thread = sketch.next.thread,
		.wait = WAIT_LOCK,
		.waker = WAKER_THREAD,
	};

	wait.event = writer_add(
		sketch.writer, &(struct trace_event){ "off-cpu", .flags = EVENT_COUNTS_NANOSECONDS |
									  EVENT_OFF_CPU });
	wait.stack =
		sketch_frame(&sketch, 0, (struct trace_function){ object, 0, 8, .name = "get\"" });
	wait.waker_stack =
		sketch_frame(&sketch, 0, (struct trace_function){ object, 8, 8, .name = "put" });
	sketch_thread(&sketch, "holder", 7, 8);
	wait.waker_thread = sketch.next.thread;
	writer_add(sketch.writer, &wait);
	sketch_finish(&sketch);

	json_t *root = exported("");
	const json_t *slice = only_event(root, "X", "lock in get\"");
	const json_t *from = only_event(root, "s", "wakes"), *to = only_event(root, "f", "wakes");

	assert_int_equal(json_member(slice, "ts"), 2000);
	assert_int_equal(json_member(slice, "dur"), 30000);
	assert_true(has_text(json_object_get(slice, "args"), "waker", "put"));
	assert_int_equal(json_member(only_event(root, "X", "put"), "tid"), 8);
	assert_int_equal(json_member(from, "tid"), 8);
	assert_int_equal(json_member(to, "tid"), json_member(slice, "tid"));
	assert_int_equal(json_member(from, "id"), json_member(to, "id"));
	json_decref(root);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(processes_that_overlap_get_lanes_of_their_own),
		IN_SCRATCH(a_wait_is_a_slice_with_an_arrow_from_its_waker),
	};

	return RUN_TESTS(tests, argc, argv);
}
