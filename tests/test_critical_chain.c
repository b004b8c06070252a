// What decided how long a build took, and how its command lines are shown.
#include "base/clock.h"
#include "base/elide_command.h"
#include "base/text.h"
#include "tests/support/sketch.h"

struct step {
	const char *name;
	uint32_t parent, from, until; // Its parent's place in the list, from 1; and milliseconds.
	bool is_busy, is_exec;
};

static void write_build(const struct step *steps, size_t count, uint32_t cpus)
{
	struct sketch sketch = sketch_begin_run(
		"hwprof.data", (struct trace_run){ .cpu_count = cpus, .usable_cpus = cpus });
	struct trace_end end = { END_HAS_ELAPSED | END_HAS_CPU_TIME,
				 .elapsed = steps[0].until * NS_PER_MS };

	for (uint32_t serial = 1; serial <= count; serial++) {
		const struct step *step = &steps[serial - 1];
		uint32_t pid = step->is_exec ? step->parent : serial;
		uint32_t busy = step->is_busy ? step->until - step->from : 0;

		writer_add(sketch.writer,
			   &(struct trace_process){
				   serial, step->parent, pid,
				   step->is_exec || !step->parent ? PROCESS_REPLACED_PARENT : 0,
				   SKETCH_START + step->from * NS_PER_MS,
				   step->until ? SKETCH_START + step->until * NS_PER_MS : 0,
				   .name = step->name });
		sketch_thread(&sketch, step->name, serial, serial);
		sketch.next.time = SKETCH_START + (step->from + 1) * NS_PER_MS;
		sketch_samples(&sketch, "main", busy);
		end.user_time += busy * NS_PER_MS;
	}
	writer_add(sketch.writer, &end);
	sketch_abandon(&sketch);
}

static const char *chain(void)
{
	return shell("$HWPROF info | sed -n 's/.* \\* *\\([a-z]*\\)$/\\1/p' | sort | xargs").out;
}

TEST(the_chain_leads_back_from_the_end)
{
	const struct step steps[] = {
		{ "make", 0, 0, 1000, .is_busy = false },
		{ "generate", 1, 0, 200, .is_busy = true },
		{ "quick", 1, 200, 400, .is_busy = true },
		{ "slow", 1, 200, 800, .is_busy = true },
		{ "next", 1, 400, 600, .is_busy = true },
		{ "link", 1, 800, 1000, .is_busy = true },
		{ "daemon", 1, 900, 0, .is_busy = false },
	};

	write_build(steps, ARRAY_SIZE(steps), 2);
	assert_string_equal(chain(), "generate link make slow\n");

	json_t *run = json_array_get(json_object_get(hwprof_json("info"), "runs"), 0);

	assert_int_equal(json_member(run, "all_cpus_busy"), 400 * NS_PER_MS);
	assert_int_equal(json_member(run, "cpu_to_spare"), 600 * NS_PER_MS);
}

TEST(the_chain_follows_an_exec)
{
	const struct step steps[] = {
		{ "make", 0, 0, 1000, .is_busy = false }, { "sh", 1, 0, 300, .is_busy = false },
		{ "first", 2, 0, 290, .is_busy = true },  { "last", 2, 300, 990, true, true },
		{ "other", 1, 0, 600, .is_busy = true },
	};

	write_build(steps, ARRAY_SIZE(steps), 2);
	assert_string_equal(chain(), "first last make sh\n");
}

TEST(a_busy_parent_did_not_wait_for_its_child)
{
	const struct step steps[] = { { "app", 0, 0, 1000, .is_busy = true },
				      { "helper", 1, 100, 300, .is_busy = true } };

	write_build(steps, ARRAY_SIZE(steps), 4);
	assert_contains(shell("$HWPROF info --format csv").out, "processes,2,critical,false");
}

TEST(a_scripts_steps_have_their_times)
{
	shell("$HWPROF record sh -c 'sleep 0.3 & /bin/true; wait'");

	json_t *process;
	size_t i, found = 0;

	json_array_foreach(json_object_get(hwprof_json("info"), "processes"), i, process)
	{
		if (!text_starts_with(json_string_value(json_object_get(process, "command")),
				      "sleep"))
			continue;
		found++;
		assert_true(json_member(process, "elapsed") >= 300 * (long long)NS_PER_MS);
		assert_true(json_is_true(json_object_get(process, "critical")));
	}
	assert_int_equal(found, 1);
}

TEST(a_narrow_command_keeps_what_differs)
{
	SCOPED(word_counts_free) struct word_counts counts = { 0 };
	const char *line = "  /usr/lib/cc1 -quiet -O2 src/lib/parse.c -Wall -o /tmp/ccA1b2C3.s";
	static const struct {
		size_t width;
		const char *text;
	} cases[] = { { 34, "  cc1 -quiet -O2 src/lib/parse.c …" },
		      { 25, "  cc1 … src/lib/parse.c …" },
		      { 20, "  cc1 … parse.c …" } };

	word_counts_add_line(&counts, line);
	word_counts_add_line(&counts, "/usr/lib/cc1 -quiet -O2 src/main.c -Wall -o /tmp/ccZ9.s");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(until_test_ends(elide_command(&counts, line, cases[i].width)),
				    cases[i].text);
	assert_string_equal(until_test_ends(elide_command(&counts, line, 80)), line);
}

TEST(a_servers_padding_is_dropped)
{
	static const uint8_t spaces[] = "postgres: walwriter        ",
			     nuls[] = "nginx: worker\0\0\0\0\0";
	static const uint8_t empty[] = "echo\0";

	assert_string_equal(
		until_test_ends(text_command_line((struct bytes){ spaces, sizeof(spaces) })),
		"postgres: walwriter");
	assert_string_equal(
		until_test_ends(text_command_line((struct bytes){ nuls, sizeof(nuls) })),
		"nginx: worker");
	assert_string_equal(
		until_test_ends(text_command_line((struct bytes){ empty, sizeof(empty) })),
		"echo ''");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(the_chain_leads_back_from_the_end),
		IN_SCRATCH(the_chain_follows_an_exec),
		IN_SCRATCH(a_busy_parent_did_not_wait_for_its_child),
		IN_SCRATCH(a_scripts_steps_have_their_times),
		IN_SCRATCH(a_narrow_command_keeps_what_differs),
		IN_SCRATCH(a_servers_padding_is_dropped),
	};

	return RUN_TESTS(tests, argc, argv);
}
