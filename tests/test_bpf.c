// The BPF program that adds to the kernel's stack copy.
#include "record/bpf/captures.h"
#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record -g -e cpu-clock "

static void prepare(void)
{
	need_bpf_on_samples();
	build_program("stack_shapes", "-fno-stack-clash-protection");
}

static const char *record(const char *options, const char *shape)
{
	prepare();
	shell(RECORD "%s ./stack_shapes %s", options, shape);
	return folded("");
}

// Nearly all the time in `leaf` has these callers.
static void assert_callers(const char *stacks, const char *callers, const char *leaf)
{
	const char *whole = until_test_ends(mem_printf("%s;%s", callers, leaf));

	assert_true(weight_of(stacks, leaf) > 0);
	assert_between(weight_of(stacks, whole) / weight_of(stacks, leaf), 0.98, 1);
}

TEST(deep_stacks_of_threads_and_children_are_whole)
{
	const char *stacks = record("", "family");

	assert_between(share_of(stacks, "_start;main;family;deep;leaf"), 0.4, 0.6);
	assert_between(share_of(stacks, "in_thread;deep;leaf"), 0.4, 0.6);
	assert_callers(stacks, "deep", "leaf");
}

TEST(very_deep_stacks_are_sampled_less_often_and_keep_their_share)
{
	prepare();
	const char *said = shell(RECORD "./stack_shapes half_very_deep").err;
	const char *stacks = folded("");

	assert_callers(stacks, "_start;main;half_very_deep", "long_leaf");
	assert_between(share_of(stacks, "long_leaf"), 0.35, 0.65); // Without weights, about 0.1.
	assert_contains(said, "samples of them stand for about");
}

TEST(a_stack_past_the_limit_is_marked_until_the_rings_are_larger)
{
	assert_callers(record("", "too_deep"), "[truncated];descend", "leaf");
	assert_callers(record("-m 16M", "too_deep"), "_start;main;too_deep", "leaf");
}

TEST(pages_past_a_large_hole_are_copied_at_the_full_rate)
{
	assert_callers(record("", "hole"), "in_thread;untouched", "leaf");
	assert_between(atof(shell("\"$HWPROF\" script | grep -c 'cpu-clock'").out), 700, 1300);
}

TEST(the_red_zone_is_copied)
{
	skip_unless("[ $(uname -m) = x86_64 ]", "x86-64");
	assert_callers(record("", "red_zone"), "_start;main;red_zone", "below_sp");
}

TEST(the_stack_that_a_handler_has_left_is_copied)
{
	assert_callers(record("", "signalled"), "_start;main;signalled;interrupted;handler",
		       "leaf");
}

TEST(a_stack_of_unknown_extent_gets_the_usual_copy)
{
	assert_callers(record("", "fiber"), "on_fiber", "leaf");
}

TEST(samples_in_the_kernel_are_whole)
{
	const char *stacks = record("", "in_kernel");

	assert_callers(stacks, "_start;main;in_kernel", "read_zeros");
	assert_between(share_of(stacks, "read_zeros;vfs_read"), 0.5, 1);
}

TEST(waits_are_whole)
{
	record("--off-cpu", "asleep");
	assert_callers(folded("--event off-cpu"), "_start;main;asleep", "nap");
}

TEST(waits_are_cut_and_not_skipped_when_they_cost_too_much)
{
	prepare();
	assert_contains(shell(RECORD "--off-cpu ./stack_shapes restless").err,
			"deep stacks were cut at 64 KiB");
	assert_true(weight_of(folded("--event off-cpu"), "[truncated];descend;doze") > 0);
}

TEST(each_sample_of_each_event_gets_its_own_memory)
{
	static const char *const events[] = { "--event cpu-clock", "--event task-clock" };

	record("-e task-clock", "alternating");
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		const char *stacks = folded(events[i]);

		assert_callers(stacks, "_start;main;alternating;left", "left_leaf");
		assert_callers(stacks, "_start;main;alternating;right", "right_leaf");
		assert_true(weight_of(stacks, "left;right_leaf") == 0);
		assert_true(weight_of(stacks, "right;left_leaf") == 0);
	}
}

static void record_running(const char *target)
{
	prepare();
	shell("./stack_shapes forever & " RECORD
	      "%s --duration 0.3; status=$?; kill $!; exit $status",
	      target);
	assert_callers(folded("--comm stack_shapes"), "_start;main;deep", "leaf");
}

TEST(an_attached_process_is_whole)
{
	record_running("-p $!");
}

TEST(a_process_among_all_is_whole)
{
	need_system_wide_events();
	record_running("-a");
}

TEST(a_smaller_copy_is_kept_to)
{
	assert_callers(record("--call-graph dwarf,32768", "deep"), "[truncated];descend", "leaf");
	assert_contains(shell("\"$HWPROF\" info").out, "not asked for");
}

TEST(without_the_right_to_load_it_the_trace_says_so)
{
	prepare();
	need_root();
	need_program("setpriv");
	skip_unless("[ $(cat /proc/sys/kernel/perf_event_paranoid) -le 2 ]",
		    "perf events without CAP_SYS_ADMIN");
	shell("setpriv --bounding-set=-bpf,-sys_admin " RECORD "./stack_shapes deep");
	assert_callers(folded(""), "[truncated];descend", "leaf");
	assert_contains(shell("\"$HWPROF\" info").out, "not permitted");
}

static void add_record(struct captures *captures, uint32_t cpu, const void *data, size_t size)
{
	captures_add(captures, &(struct observation){ OBSERVED_SAMPLE, .tid = 7,
						      .sample = { .cpu_plus_one = cpu + 1,
								  .fields = { data, size } } });
}

static void add_word(struct captures *captures, uint32_t cpu, uint32_t serial, uint64_t address)
{
	struct {
		struct capture_memory memory;
		uint64_t word;
	} record = { { { CAPTURE_MEMORY, serial * STATE_SLOTS }, address, sizeof(record.word) },
		     address };

	add_record(captures, cpu, &record, sizeof(record));
}

static void add_end(struct captures *captures, uint32_t cpu, uint32_t serial)
{
	struct capture_end end = { .header = { CAPTURE_END, serial * STATE_SLOTS }, .weight = 1 };

	add_record(captures, cpu, &end, sizeof(end));
}

static struct stack_copy complete(struct captures *captures, uint32_t cpu, uint32_t tid)
{
	struct observation observed = { OBSERVED_SAMPLE, .tid = tid,
					.sample = { .cpu_plus_one = cpu + 1,
						    .user.kind = USER_STACK_COPY } };

	captures_complete(captures, &observed, STATE_OF_SAMPLES);
	return observed.sample.user.copy;
}

TEST(memory_goes_only_to_the_sample_that_follows_it)
{
	SCOPED(captures_deinit) struct captures captures = { 0 };

	add_word(&captures, 0, 1, 0x9000); // The ring had no room for the rest.
	add_word(&captures, 0, 2, 0x1000);
	add_word(&captures, 1, 2, 0x5000);
	add_word(&captures, 0, 2, 0x1008);
	add_end(&captures, 0, 2);
	assert_int_equal(complete(&captures, 1, 7).range_count, 0);

	struct stack_copy copy = complete(&captures, 0, 7);

	assert_int_equal(copy.range_count, 1);
	assert_int_equal(copy.ranges[0].start, 0x1000);
	assert_int_equal(copy.ranges[0].bytes.size, 16);
	assert_memory_equal(copy.ranges[0].bytes.data, ((uint64_t[]){ 0x1000, 0x1008 }), 16);
	assert_int_equal(complete(&captures, 0, 7).range_count, 0);

	add_word(&captures, 0, 3, 0x1000);
	add_end(&captures, 0, 3);
	assert_int_equal(complete(&captures, 0, 8).range_count, 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(deep_stacks_of_threads_and_children_are_whole),
		IN_SCRATCH(very_deep_stacks_are_sampled_less_often_and_keep_their_share),
		IN_SCRATCH(a_stack_past_the_limit_is_marked_until_the_rings_are_larger),
		IN_SCRATCH(pages_past_a_large_hole_are_copied_at_the_full_rate),
		IN_SCRATCH(the_red_zone_is_copied),
		IN_SCRATCH(the_stack_that_a_handler_has_left_is_copied),
		IN_SCRATCH(a_stack_of_unknown_extent_gets_the_usual_copy),
		IN_SCRATCH(samples_in_the_kernel_are_whole),
		IN_SCRATCH(waits_are_whole),
		IN_SCRATCH(waits_are_cut_and_not_skipped_when_they_cost_too_much),
		IN_SCRATCH(each_sample_of_each_event_gets_its_own_memory),
		IN_SCRATCH(an_attached_process_is_whole),
		IN_SCRATCH(a_process_among_all_is_whole),
		IN_SCRATCH(a_smaller_copy_is_kept_to),
		IN_SCRATCH(without_the_right_to_load_it_the_trace_says_so),
		IN_SCRATCH(memory_goes_only_to_the_sample_that_follows_it),
	};

	return RUN_TESTS(tests, argc, argv);
}
