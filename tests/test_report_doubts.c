// Traces that are doubtful, damaged or made up: each gives what it can, and says what it cannot.
#include "tests/support/sketch.h"

static long long quality(const char *key)
{
	return json_member(json_object_get(hwprof_json("report"), "quality"), key);
}

static const char *warnings(void)
{
	return shell("$HWPROF report").err;
}

TEST(no_samples_is_not_an_error)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_finish(&sketch);
	assert_string_equal(report_rows("", "sym", "samples"), "");
	assert_contains(shell("$HWPROF report -g").out, "No samples");
	assert_contains(warnings(), "no samples were taken");
}

TEST(doubts_come_with_remedies)
{
	struct sketch sketch = sketch_begin("hwprof.data");
	struct trace_end end = { END_HAS_CPU_TIME | END_HAS_ELAPSED, .elapsed = 1e9,
				 .user_time = 1e7 };

	sketch_samples(&sketch, "main", 6);
	sketch.root = ROOT_STACK_TRUNCATED;
	sketch_samples(&sketch, "deep", 3);
	sketch.root = FIRST_STACK_ID - 1;
	sketch_samples(&sketch, "odd", 1);
	writer_add(sketch.writer, &(struct trace_loss){ .kind = LOSS_SAMPLES, .count = 7 });
	writer_add(sketch.writer, &(struct trace_note){ "the rings are small" });
	writer_add(sketch.writer, &end);
	sketch_abandon(&sketch);
	assert_int_equal(quality("lost"), 7);
	assert_int_equal(quality("truncated"), 4);
	assert_contains(warnings(), "only 10 samples");
	assert_contains(warnings(), "larger rings");
	assert_contains(warnings(), "30.0% of stacks are truncated: they outgrew");
	assert_contains(warnings(), "mostly waited");
	assert_contains(warnings(), "the rings are small");
}

TEST(trees_need_stacks)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch.root = ROOT_NOT_ASKED;
	sketch_samples(&sketch, "leaf", 100);
	sketch_finish(&sketch);
	assert_lacks(shell("$HWPROF report").out, "Children");
	assert_contains(shell("$HWPROF report -g").err, "record with -g");
}

TEST(missing_ends_and_runs_are_unfinished)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_abandon(&sketch);
	assert_false(quality("finished"));
	assert_contains(warnings(), "its end is missing");

	sketch = sketch_begin("hwprof.data");
	writer_add(sketch.writer, &(struct trace_end){ 0 });
	writer_start_segment(sketch.writer);
	writer_add(sketch.writer, &(struct trace_run){ .id = 2, .index = 1, .planned = 3 });
	sketch_finish(&sketch);
	assert_false(quality("finished"));
	assert_contains(warnings(), "2 of 3 runs");
}

TEST(samples_that_rest_on_nothing_are_lost)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "main", 1);
	sketch_samples_at(&sketch, 999, 2);
	sketch_samples_at(&sketch,
			  sketch_frame(&sketch, 0, (struct trace_function){ .object = 99 }), 4);
	sketch.next.period = UINT64_MAX;
	sketch_samples(&sketch, "main", 8);
	sketch.next.period = 1;
	sketch.next.thread = 99;
	sketch_samples(&sketch, "main", 16);
	sketch_finish(&sketch);
	assert_int_equal(quality("lost"), 30);
	assert_string_equal(report_rows("", "sym", "samples"), "main=1");
	assert_contains(warnings(), "30 samples");
}

TEST(the_deepest_stack_is_shown_and_a_deeper_one_is_damage)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	cap_resources();
	sketch_samples(&sketch, "dive", 0);
	uint32_t stack = sketch.next.stack;

	for (int depth = 1; depth < TRACE_MAX_DEPTH; depth++)
		stack = writer_add(sketch.writer, &(struct trace_stack){ stack, 1 });
	sketch_samples_at(&sketch, stack, 3);
	sketch_samples_at(&sketch, writer_add(sketch.writer, &(struct trace_stack){ stack, 1 }), 1);
	sketch_finish(&sketch);
	assert_int_equal(quality("lost"), 1);
	assert_contains(shell("$HWPROF report -g").out, "dive ×65535\n");
	assert_contains(shell("$HWPROF report --callees dive").out, "dive ×65535\n");
}

TEST(every_command_warns_of_damage)
{
	static const char *const commands[] = { "report", "report --format json",
						"report --format csv", "export", "info" };
	struct sketch sketch = sketch_begin("whole");

	sketch_samples(&sketch, "main", 200);
	sketch_finish(&sketch);
	shell("head -c -3 whole > cut; cp whole holed");
	shell("printf 12345678 | dd of=holed bs=1 seek=60 conv=notrunc");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		assert_contains(shell("$HWPROF %s cut", commands[i]).err, "cut is cut short");
		assert_contains(shell("$HWPROF %s holed", commands[i]).err, "holed is damaged");
	}
	assert_string_equal(report_rows("holed", "sym", "samples"), "main=200");
}

static uint32_t below(uint64_t *seed, uint32_t limit)
{
	return random_next(seed) % limit;
}

// Ids are mostly, but not always, of rows that exist. Returns the number of samples.
static unsigned add_random_rows(struct writer *writer, uint64_t *seed, uint32_t round)
{
	static const char *const names[] = { "", "f", "f.cold", "_Z1fi", "_Z", "\xff\n", "/" };
	const char *name = names[below(seed, ARRAY_SIZE(names))];
	uint32_t ids = round + 2;
	uint32_t stack =
		writer_add(writer, &(struct trace_stack){ below(seed, FIRST_STACK_ID + round),
							  below(seed, ids) });

	writer_add(writer,
		   &(struct trace_thread){ 1, 1, below(seed, 3), below(seed, 4), .name = name });
	writer_add(writer, &(struct trace_object){ below(seed, 8), below(seed, 8), .path = name });
	writer_add(writer, &(struct trace_function){ below(seed, ids), below(seed, 4),
						     below(seed, 2), name, name });
	writer_add(writer, &(struct trace_location){ below(seed, ids), below(seed, 4),
						     .is_interpreter = below(seed, 2) });
	writer_add(writer, &(struct trace_late_name){ below(seed, ids), below(seed, 4) });

	unsigned count = below(seed, 8);

	for (unsigned i = 0; i < count; i++) {
		struct trace_sample sample = {
			.period = random_next(seed) >> below(seed, 64),
			.thread = below(seed, ids),
			.event = below(seed, 8) ? 1 : below(seed, 3),
			.stack = below(seed, stack + 3),
			.cpu_plus_one = below(seed, 3),
		};

		writer_add(writer, &sample);
	}
	return count;
}

TEST(each_random_sample_is_in_one_row_or_lost)
{
	for (uint64_t trial = 0; trial < 25; trial++) {
		struct sketch sketch = sketch_begin("hwprof.data");
		uint64_t seed = trial;
		long long written = 0, shown = 0;

		for (uint32_t round = 0; round < 60; round++)
			written += add_random_rows(sketch.writer, &seed, round);
		sketch_finish(&sketch);

		json_t *report = hwprof_json("report -g -s cpu,sym,comm,dso");
		json_t *rows = json_object_get(json_array_get(json_object_get(report, "events"), 0),
					       "rows");

		for (size_t i = 0; i < json_array_size(rows); i++) {
			json_t *row = json_array_get(rows, i);

			shown += json_member(row, "samples");
			assert_between(json_number_value(json_object_get(row, "children")),
				       json_number_value(json_object_get(row, "overhead")), 100);
		}
		assert_true(shown > 0);
		assert_int_equal(shown + json_member(json_object_get(report, "quality"), "lost"),
				 written);
		shell("$HWPROF report --children -g --percent-limit 0 && $HWPROF export && $HWPROF "
		      "info");
	}
}

TEST(doubts_are_about_the_selected_samples)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "app!", 50);
	sketch_samples(&sketch, "main", 950);
	sketch_finish(&sketch);
	assert_string_equal(warnings(), "");

	const char *told = shell("$HWPROF report --time 0,0.05").err;

	assert_contains(told, "100% of samples have no symbol");
	assert_contains(told, "only 50 samples");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(no_samples_is_not_an_error),
		IN_SCRATCH(doubts_come_with_remedies),
		IN_SCRATCH(trees_need_stacks),
		IN_SCRATCH(missing_ends_and_runs_are_unfinished),
		IN_SCRATCH(samples_that_rest_on_nothing_are_lost),
		IN_SCRATCH(the_deepest_stack_is_shown_and_a_deeper_one_is_damage),
		IN_SCRATCH(every_command_warns_of_damage),
		IN_SCRATCH(each_random_sample_is_in_one_row_or_lost),
		IN_SCRATCH(doubts_are_about_the_selected_samples),
	};

	return RUN_TESTS(tests, argc, argv);
}
