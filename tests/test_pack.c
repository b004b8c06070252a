// `hwprof pack`, and the source rows that it writes.
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define SHOW_ALL "$HWPROF export %1$s && $HWPROF report -s sym,srcline %1$s | grep %%"

TEST(a_packed_trace_needs_no_binaries)
{
	need_perf_events();
	build_program("inlined", "-g");
	shell("$HWPROF record -g ./inlined && $HWPROF pack -o packed");

	const char *before = shell(SHOW_ALL, "hwprof.data").out;

	assert_contains(before, "inner_[i]");
	assert_contains(before, "inlined.c:6");
	shell("rm inlined && $HWPROF cache --clear");
	assert_lacks(folded("hwprof.data"), "inner_[i]");
	assert_string_equal(shell(SHOW_ALL, "packed").out, before);
	shell("cat packed | $HWPROF pack - -o - >again");
	assert_string_equal(shell(SHOW_ALL, "again").out, before);
	assert_string_equal(shell("stat -c %%a packed").out, "600\n");
}

TEST(arguments_stay_behind_unless_asked_for)
{
	need_perf_events();
	shell("$HWPROF record sh -c '/bin/true hunter2; :'");
	assert_lacks(shell("$HWPROF pack -o bare && $HWPROF info bare").out, "hunter2");
	assert_contains(shell("$HWPROF pack --with-args -o full && $HWPROF info full").out,
			"hunter2");
	assert_int_equal(try_shell("$HWPROF pack -o hwprof.data").status, 2);
	assert_int_equal(try_shell("$HWPROF pack").status, 2);
}

static void assert_packs_faithfully(void)
{
	static const char quality[] = "$HWPROF info %s | grep -E '^  (Finished|Damaged)'";

	shell("$HWPROF pack flawed -o packed");
	assert_string_equal(folded("packed"), folded("flawed"));
	assert_string_equal(shell(quality, "packed").out, shell(quality, "flawed").out);
}

TEST(flaws_survive_packing)
{
	struct sketch sketch = sketch_begin("whole");
	static const char *const stacks[] = { "main;a", "main;b;c", "other;d" };

	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++) {
		sketch_samples(&sketch, stacks[i], 10 + i);
		assert_no_error(writer_flush(sketch.writer));
	}
	sketch_finish(&sketch);

	struct bytes whole = read_whole("whole");

	for (size_t at = 150; at < whole.size; at += 61) {
		AUTO(free) uint8_t *copy = mem_copy(whole.data, whole.size);

		write_whole("flawed", (struct bytes){ copy, at });
		assert_packs_faithfully();
		copy[at] ^= 0xff;
		write_whole("flawed", (struct bytes){ copy, whole.size });
		assert_packs_faithfully();
	}
}

// One function, `real`, with this many levels of source at its only location.
static struct sketch sketch_levels(uint32_t levels)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_object object = { .kind = OBJECT_FILE, .path = "/nowhere/app" };
	struct trace_function function = { writer_add(sketch.writer, &object), 64, 16, "real",
					   NULL };
	struct trace_source source = { function.object, 64, 0, 7, "in;\033line", "/src/a.c" };

	sketch_samples_at(&sketch, sketch_frame(&sketch, ROOT_COMPLETE, function), 1);
	for (; source.depth < levels; source.depth++)
		writer_add(sketch.writer, &source);
	return sketch;
}

TEST(source_rows_are_not_trusted)
{
	struct sketch sketch = sketch_levels(2);

	writer_add(sketch.writer, &(struct trace_source){ 99, 64, 2, 1, "no_object", "" });
	writer_add(sketch.writer, &(struct trace_source){ 1, 64, UINT32_MAX, 1, "stray", "" });
	sketch_finish(&sketch);
	assert_string_equal(folded(""), "app;real;in:\\x1bline_[i] 1000000\n");
	assert_string_equal(report_rows("-s srcline", "srcline", "samples"), "a.c:7=1");
}

TEST(levels_cannot_multiply_stacks_without_limit)
{
	struct sketch sketch = sketch_levels(1000);
	struct trace_stack stack = { ROOT_COMPLETE, 1 };

	cap_resources();
	for (int i = 0; i < 60000; i++)
		stack.parent = writer_add(sketch.writer, &stack);
	sketch_finish(&sketch);
	assert_contains(try_shell("$HWPROF export").err, "give --no-inline");
	assert_string_equal(folded("--no-inline"), "app;real 1000000\n");
}

TEST(a_member_keeps_its_leader_when_an_event_is_lost)
{
	static const char titles[] = "$HWPROF report --format csv %s | cut -d, -f1,10-";
	struct sketch sketch = sketch_begin("flawed");

	assert_no_error(writer_flush(sketch.writer));
	writer_add(sketch.writer, &(struct trace_event){ .name = "lost" });
	assert_no_error(writer_flush(sketch.writer));

	uint64_t end_of_lost = writer_size(sketch.writer);
	uint32_t leader = writer_add(sketch.writer, &(struct trace_event){ .name = "leader" });

	writer_add(sketch.writer, &(struct trace_event){ .name = "other" });
	writer_add(sketch.writer, &(struct trace_event){ "member", .leader = leader });
	for (sketch.next.event = leader; sketch.next.event < leader + 3; sketch.next.event++)
		sketch_samples(&sketch, "main", 1);
	sketch_finish(&sketch);

	struct bytes whole = read_whole("flawed");
	AUTO(free) uint8_t *copy = mem_copy(whole.data, whole.size);

	copy[end_of_lost - 1] ^= 0xff;
	write_whole("flawed", (struct bytes){ copy, whole.size });
	assert_contains(shell("$HWPROF pack flawed -o packed").err, "damaged");
	assert_contains(shell(titles, "flawed").out, "leader,100");
	assert_string_equal(shell(titles, "packed").out, shell(titles, "flawed").out);
}

TEST(a_wait_keeps_its_waker_when_other_rows_are_lost)
{
	static const char wakers[] =
		"$HWPROF report --event off-cpu -s waker,waker_comm --format csv %s";
	struct sketch sketch = sketch_begin("flawed");
	struct trace_event event = { .name = "off-cpu",
				     .flags = EVENT_COUNTS_NANOSECONDS | EVENT_OFF_CPU };
	uint64_t ends_of_lost[2];

	sketch.next.event = writer_add(sketch.writer, &event);
	assert_no_error(writer_flush(sketch.writer));
	writer_add(sketch.writer, &(struct trace_thread){ .pid = 7, .tid = 7, .name = "lost" });
	assert_no_error(writer_flush(sketch.writer));
	ends_of_lost[0] = writer_size(sketch.writer);
	writer_add(sketch.writer, &(struct trace_stack){ ROOT_COMPLETE, 0 });
	assert_no_error(writer_flush(sketch.writer));
	ends_of_lost[1] = writer_size(sketch.writer);

	sketch_samples(&sketch, "unlock", 0);
	sketch.next.wait = WAIT_LOCK;
	sketch.next.waker = WAKER_THREAD;
	sketch.next.waker_stack = sketch.next.stack;
	sketch.next.waker_thread = writer_add(
		sketch.writer, &(struct trace_thread){ .pid = 8, .tid = 8, .name = "holder" });
	writer_add(sketch.writer, &(struct trace_thread){ .pid = 9, .tid = 9, .name = "other" });
	sketch_samples(&sketch, "lock", 1);
	sketch_finish(&sketch);

	struct bytes whole = read_whole("flawed");
	AUTO(free) uint8_t *copy = mem_copy(whole.data, whole.size);

	for (size_t i = 0; i < ARRAY_SIZE(ends_of_lost); i++)
		copy[ends_of_lost[i] - 1] ^= 0xff;
	write_whole("flawed", (struct bytes){ copy, whole.size });
	shell("$HWPROF pack flawed -o packed");
	assert_contains(shell(wakers, "flawed").out, "unlock,holder");
	assert_contains(shell(wakers, "packed").out, "unlock,holder");
}

TEST(a_packed_trace_is_private_whatever_it_replaces)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_finish(&sketch);
	shell("touch packed && chmod 644 packed && $HWPROF pack --with-args -o packed");
	assert_string_equal(shell("stat -c %%a packed").out, "600\n");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_packed_trace_needs_no_binaries),
		IN_SCRATCH(arguments_stay_behind_unless_asked_for),
		IN_SCRATCH(flaws_survive_packing),
		IN_SCRATCH(source_rows_are_not_trusted),
		IN_SCRATCH(levels_cannot_multiply_stacks_without_limit),
		IN_SCRATCH(a_member_keeps_its_leader_when_an_event_is_lost),
		IN_SCRATCH(a_wait_keeps_its_waker_when_other_rows_are_lost),
		IN_SCRATCH(a_packed_trace_is_private_whatever_it_replaces),
	};

	return RUN_TESTS(tests, argc, argv);
}
