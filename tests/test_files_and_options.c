// What every command has in common: units in options, who owns its files and what they give away,
// and a reader that leaves early.
#include "base/clock.h"
#include "tests/support/needs.h"
#include "tests/support/sketch.h"

#define AS_IF_BY_SUDO "SUDO_UID=65534 SUDO_GID=65534 $HWPROF "

static const char *const extensions[] = { "html", "svg", "folded", "json", "pprof" };

static void sketch_functions(unsigned count)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	for (unsigned i = 0; i < count; i++) {
		AUTO(free) char *stack = mem_printf("main;function_with_a_long_name_%u", i);

		sketch_samples(&sketch, stack, 1);
	}
	sketch_abandon(&sketch);
}

static long long first_run_has(const char *key)
{
	return json_member(json_array_get(json_object_get(hwprof_json("info"), "runs"), 0), key);
}

TEST(options_take_units)
{
	need_perf_events();
	shell("$HWPROF record -e cpu-clock -F 1k -m 1MB -D 0.01s --duration 100ms sleep 20");
	assert_between(first_run_has("elapsed"), 100 * NS_PER_MS, 10 * NS_PER_SECOND);
	assert_contains(shell("$HWPROF info").out, "at 1000 Hz");
	shell("$HWPROF record -e cpu-clock -c 1.5M --duration 1m true");
	assert_contains(shell("$HWPROF info").out, "every 1500000");
	shell("$HWPROF stat -e cs -I 1s --duration 1h true");
	shell("$HWPROF top -e cpu-clock -F 1kHz --interval 100ms --half-life 1m --percent-limit "
	      "1%% true");

	sketch_functions(100);
	assert_string_equal(report_rows("--time 10ms,12ms --percent-limit 50%", "sym", "samples"),
			    "function_with_a_long_name_10=1 function_with_a_long_name_11=1");
	shell("$HWPROF report -g 5%%,caller");
	assert_contains(try_shell("$HWPROF record --duration 1M true").err, "not a time such as");
	assert_contains(try_shell("$HWPROF report --time 1%%,").err, "not a span of time");
}

TEST(under_sudo_every_file_belongs_to_the_user)
{
	need_root();
	need_perf_events();
	shell("chmod 755 . && mkdir -m 777 out && mkdir -m 755 roots");
	shell(AS_IF_BY_SUDO "record -g -o out/trace true");
	shell(AS_IF_BY_SUDO "pack out/trace -o out/packed");
	shell(AS_IF_BY_SUDO "diff out/trace out/trace -o out/diff.html");
	shell(AS_IF_BY_SUDO "stat -e cs -o out/counts --save out/saved true");
	for (size_t i = 0; i < ARRAY_SIZE(extensions); i++)
		shell(AS_IF_BY_SUDO "export out/trace -o out/export.%s", extensions[i]);
	assert_string_equal(shell("stat -c %%u:%%g out/* | uniq -c | xargs").out,
			    "10 65534:65534\n");

	shell("echo kept > roots/file && ln -s ../roots/file out/link");
	assert_contains(try_shell(AS_IF_BY_SUDO "export out/trace -o out/link").err, "under sudo");
	assert_string_equal(shell("cat roots/*").out, "kept\n");
}

TEST(arguments_stay_out_of_every_export)
{
	need_perf_events();
	shell("$HWPROF record -g -e cpu-clock -F 5k sh -c 'seq 300000 >/dev/null; sh -c : hunter2' "
	      "hunter2");
	shell("$HWPROF pack -o packed");
	assert_lacks(shell("$HWPROF info packed").out, "hunter2");
	for (size_t i = 0; i < ARRAY_SIZE(extensions); i++)
		shell("$HWPROF export -o a.%s && ! zcat -f a.%s | grep -a hunter2", extensions[i],
		      extensions[i]);
	shell("$HWPROF export --with-args -o a.html && grep -q hunter2 a.html");
}

// Each writes more than a pipe holds.
TEST(warnings_outlive_a_reader_that_leaves)
{
	static const char *const commands[] = { "report", "report --format json", "script",
						"export" };

	sketch_functions(5000);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const char *all = shell("$HWPROF %s >/dev/null", commands[i]).err;

		assert_contains(all, "unfinished");
		assert_string_equal(shell("{ env --default-signal=PIPE $HWPROF %s; echo $? > "
					  "status; } | head -1",
					  commands[i])
					    .err,
				    all);
		assert_string_equal(shell("cat status").out, "141\n");
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(options_take_units),
		IN_SCRATCH(under_sudo_every_file_belongs_to_the_user),
		IN_SCRATCH(arguments_stay_out_of_every_export),
		IN_SCRATCH(warnings_outlive_a_reader_that_leaves),
	};

	return RUN_TESTS(tests, argc, argv);
}
