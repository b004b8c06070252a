// Metric groups in `list`, `record` and `report`, on the real kernel.
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define OWN_GROUP                                                 \
	"event time = task-clock\\nevent faults = page-faults\\n" \
	"metric per_ms \"Faults\" /ms = 1e6 * faults / time\\n"   \
	"metric wall \"Wall\" = elapsed\\nverdict \"It faults\" = per_ms > 5\\n"

static json_t *find(const json_t *list, const char *key, const char *name)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		json_t *item = json_array_get(list, i);

		if (strcmp(json_string_value(json_object_get(item, key)), name) == 0)
			return item;
	}
	fail_msg("nothing has the %s %s", key, name);
	return NULL;
}

static void install_own_groups(void)
{
	shell("mkdir -p hwprof/groups && cd hwprof/groups && printf '" OWN_GROUP "' >mine.group && "
	      "printf '\\nlet x = y' >broken.group");
	setenv("XDG_CONFIG_HOME", until_test_ends(realpath(".", NULL)), true);
}

static json_t *rows_by(const char *key)
{
	json_t *report = hwprof_json(until_test_ends(mem_printf("report -s %s", key)));

	return json_object_get(json_array_get(json_object_get(report, "events"), 0), "rows");
}

static double metric_of(const json_t *row, const char *name)
{
	json_t *value = json_object_get(json_object_get(row, "metrics"), name);

	assert_true(json_is_number(value));
	return json_number_value(value);
}

TEST(list_says_what_works_and_why_not)
{
	need_perf_events();
	install_own_groups();
	json_t *groups = json_object_get(hwprof_json("list"), "groups");

	assert_int_equal(json_array_size(groups), 13 + 2);
	assert_true(json_is_boolean(json_object_get(find(groups, "name", "topdown"), "available")));
	assert_true(json_is_true(json_object_get(find(groups, "name", "os"), "available")));
	assert_true(json_is_true(json_object_get(find(groups, "name", "mine"), "available")));
	assert_true(json_is_false(json_object_get(find(groups, "name", "broken"), "available")));
	assert_contains(shell("$HWPROF list groups").out, "broken.group:2: unknown name 'y'");
	assert_contains(shell("$HWPROF list hwprof/groups/mine.group").out, "per_ms: Faults, /ms");
	shell("cp hwprof/groups/mine.group 'mine[2].GROUP'");
	assert_contains(shell("$HWPROF list 'mine[2].GROUP'").out, "per_ms: Faults, /ms");
}

TEST(a_group_without_events_does_not_blame_the_machine)
{
	struct outcome outcome = try_shell(
		"echo 'summary Nothing' >empty.group; $HWPROF stat -M ./empty.group true");

	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "empty.group has no events; add a line");
}

TEST(record_refuses_what_it_cannot_sample)
{
	install_own_groups();
	assert_contains(try_shell("$HWPROF record -M topdwn true").err, "did you mean 'topdown'?");
	assert_contains(try_shell("$HWPROF record -M broken true").err, "broken.group:2:");
	assert_int_equal(try_shell("$HWPROF record -M os -e cs true").status, 2);
	assert_int_equal(try_shell("$HWPROF record -M os,mine true").status, 2);
	shell("printf 'event n = faults\\nmetric m \"M\" = n / elapsed' >rate.group");
	assert_contains(try_shell("$HWPROF record -M rate.group true").err, "hwprof stat -M");
}

// Returns the program's own count of its faults.
static double record_faults(const char *group)
{
	need_perf_events();
	skip_if(!has_inherited_group_reads(), "Linux 6.12, to read a group in a command");
	build_program("faults", "");
	return atof(shell("$HWPROF record -F 2999 -M %s ./faults", group).out);
}

TEST(os_tells_a_function_that_faults_from_one_that_does_not)
{
	double faults = record_faults("os");
	json_t *whole = find(rows_by("comm"), "comm", "faults");

	assert_between(metric_of(whole, "fault_rate") * json_member(whole, "period") / 1e9,
		       0.97 * faults, 1.03 * faults);

	json_t *rows = rows_by("sym");
	json_t *touch = find(rows, "sym", "touch");

	assert_between(metric_of(find(rows, "sym", "compute"), "fault_rate"), 0,
		       metric_of(touch, "fault_rate") / 20);
	assert_null(json_object_get(json_object_get(touch, "metrics"), "cpus_used"));
	assert_contains(shell("$HWPROF report").out, "fault_rate: Page faults, /s");
}

TEST(rows_with_few_samples_have_no_metrics)
{
	install_own_groups();
	record_faults(" mine");
	assert_string_equal(
		json_string_value(json_object_get(find(rows_by("sym"), "sym", "touch"), "verdict")),
		"It faults");
	assert_contains(shell("$HWPROF report -s sym --format csv | grep ,touch,").out,
			",,It faults");

	build_program("secret", "");
	shell("$HWPROF record -c 50000000 -M mine ./secret"); // Four samples in its 200 ms.
	json_t *row = json_array_get(rows_by("sym"), 0);

	assert_true(json_is_null(json_object_get(json_object_get(row, "metrics"), "per_ms")));
	assert_null(json_object_get(row, "verdict"));
	assert_contains(shell("$HWPROF report -s sym").out, "%       -  ");
}

TEST(runs_with_different_formulas_have_no_metrics)
{
	record_faults(" os");
	shell("$HWPROF record -e task-clock -o plain.data true");
	const char *merged = shell("$HWPROF report hwprof.data plain.data").out;

	assert_contains(merged, "No metrics: the runs were recorded with different");
	assert_lacks(merged, "fault_rate");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(list_says_what_works_and_why_not),
		IN_SCRATCH(a_group_without_events_does_not_blame_the_machine),
		IN_SCRATCH(record_refuses_what_it_cannot_sample),
		IN_SCRATCH(os_tells_a_function_that_faults_from_one_that_does_not),
		IN_SCRATCH(rows_with_few_samples_have_no_metrics),
		IN_SCRATCH(runs_with_different_formulas_have_no_metrics),
	};

	return RUN_TESTS(tests, argc, argv);
}
