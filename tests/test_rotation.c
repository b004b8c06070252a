// `record --rotate`: what each file holds, which files go, and what the recording survives.
#include "runtimes/perf_map/history.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define RECORD "$HWPROF record -g -e cpu-clock -o traces "
#define AWAIT(condition) "timeout 60 sh -c 'until " condition "; do sleep 0.02; done'"
#define OLD_NAME(number) "000000000" #number "-20200101T00000" #number ".000Z-1s.data"
#define NEW_GROUP                                                                    \
	"group=$(findmnt -fnt cgroup2 -o TARGET)/hwprof-test-$$; test -e $(dirname " \
	"$group)/cgroup.procs && mkdir $group && "

static long number_from(const char *command)
{
	return strtol(shell("%s", command).out, NULL, 10);
}

static long long samples_in(const char *arguments)
{
	return json_member(json_array_get(json_object_get(hwprof_json(arguments), "events"), 0),
			   "samples");
}

TEST(every_event_is_in_exactly_one_file)
{
	need_perf_events();
	shell("echo '#include <stdlib.h>\n#include <unistd.h>\n"
	      "int main(void) { char *p = malloc(1 << 30); for (int i = 0; i < 600; i++) "
	      "{ p[(i + 1) * (1 << 20)] = 1; usleep(700); } }' | cc -x c -o touch - && "
	      "$HWPROF record -e minor-faults:u -c 1 -o whole.data ./touch && "
	      "$HWPROF record -e minor-faults:u -c 1 --rotate 100ms -o traces ./touch");
	assert_true(number_from("ls traces | wc -l") >= 4);
	assert_int_equal(samples_in("report --focus ^main$ traces"),
			 samples_in("report --focus ^main$ whole.data"));
	assert_true(samples_in("report --focus ^main$ traces") >= 300); // Pages may be huge.
	assert_string_equal(shell("for file in traces/*; do $HWPROF info $file; done 2>/dev/null | "
				  "grep -E 'Finished|Damaged' | sort -u | tr -s ' '")
				    .out,
			    " Damaged no\n Finished yes\n");
}

TEST(each_file_names_generated_code_by_itself)
{
	need_perf_events();
	need_program("node");
	shell(RECORD
	      "--rotate 200ms sh -c 'echo $$ >pid; exec node --perf-basic-prof "
	      "--interpreted-frames-native-stack -e \"function spin(n) { let x = 0; while (n--) x "
	      "^= n; return x; } "
	      "while (process.cpuUsage().user < 8e5) spin(1e5)\"'; rm /tmp/perf-$(cat pid).map");
	// V8 may inline the function, but the map names its caller after the same script.
	assert_true(number_from("for file in traces/*; do $HWPROF export $file | "
				"grep -m1 'JS:[*][a-z]* .eval]'; done | wc -l") >= 3);
}

TEST(a_block_that_outlives_its_period_is_in_each_file_and_counted_once)
{
	shell("echo '#include <stdlib.h>\n#include <unistd.h>\nvoid *volatile kept;\n"
	      "int main(void) { kept = malloc(20 << 20); return usleep(600000); }' | cc -x c -o "
	      "keep - && "
	      "$HWPROF record --heap --rotate 100ms -o traces ./keep");
	assert_string_equal(
		report_rows("traces --event allocated -S main --sort sym", "sym", "samples"),
		"main=1");

	const char *middle =
		shell("for file in traces/*; do $HWPROF report --event live --format csv $file | "
		      "grep -q ,20971520, && printf '%%s ' $file; done | cut -d ' ' -f 2,3 | "
		      "tr -d '\n'")
			.out;
	json_t *diff =
		hwprof_json(until_test_ends(mem_printf("diff --event live -S main %s", middle)));
	json_t *total = json_object_get(diff, "total");

	assert_int_equal(json_number_value(json_object_get(total, "before")), 20 << 20);
	assert_int_equal(json_number_value(json_object_get(total, "after")), 20 << 20);
}

TEST(only_its_own_oldest_files_are_removed)
{
	need_perf_events();
	shell("$HWPROF record true && mkdir traces && cd traces && cp ../hwprof.data saved.data "
	      "&& "
	      "cp saved.data " OLD_NAME(1) " && echo text >" OLD_NAME(
		      2) " && ln -s saved.data " OLD_NAME(3) " && "
							     "mkdir " OLD_NAME(
								     4) " && "
									"touch"
									" " OLD_NAME(5) " " OLD_NAME(
										5) ".ke"
										   "p"
										   "t");
	shell(RECORD "--rotate 100ms --keep 200ms sleep 0.8");
	assert_string_equal(shell("ls traces | grep -v 100ms").out,
			    OLD_NAME(2) "\n" OLD_NAME(3) "\n" OLD_NAME(4) "\n" OLD_NAME(
				    5) ".kept\nsaved.data\n");
	assert_between(number_from("ls traces | grep -c 100ms"), 3, 4);
	assert_true(number_from("ls traces | grep -m1 100ms") > 10);

	shell("rm -r traces; " RECORD "--rotate 100ms --keep 1B sleep 0.4");
	assert_int_equal(number_from("ls traces | wc -l"), 2);
}

TEST(a_second_recorder_is_refused_and_a_restart_goes_on)
{
	need_perf_events();
	shell(RECORD "--rotate 1h sh -c 'echo $$ >command; exec sleep 60' >log 2>&1 & echo $! "
		     ">recorder; " AWAIT("test -s traces/*.data -a -s command"));
	assert_contains(try_shell(RECORD "--rotate 1s true").err, "another recorder");
	assert_lacks(shell("$HWPROF report traces").err, "unfinished");
	shell("kill -9 $(cat recorder command); " AWAIT(
		"flock -n traces true && flock -n traces/* true"));
	shell(RECORD "--rotate 1h true");
	assert_string_equal(shell("ls traces | cut -d - -f 1").out, "0000000001\n0000000002\n");
	assert_contains(shell("$HWPROF report traces").err, "3600s.data is unfinished");
}

TEST(a_full_disk_costs_only_the_periods_in_which_it_is_full)
{
	need_perf_events();
	skip_unless("unshare -m mount -t tmpfs none .", "the right to mount");
	build_program("shares", "");
	shell("echo './shares 100; cat /dev/zero >traces/other; ./shares 500; rm traces/other; "
	      "./shares 400' >script; mkdir traces kept");

	struct outcome outcome =
		shell("unshare -m sh -c 'mount -t tmpfs -o size=4m none traces && " RECORD
		      "--rotate 100ms sh script && cp traces/* kept'");
	const char *dropped = strstr(outcome.err, "after dropping ");

	assert_contains(outcome.err, "No space left on device");
	assert_non_null(dropped);
	shell("$HWPROF report kept 2>&1 | grep -q 'could not write them'");
	assert_true(strtol(dropped + strlen("after dropping "), NULL, 10) > 20);
	assert_true(samples_in("report kept") > 200);
}

TEST(a_jump_of_the_clock_begins_a_file_and_removes_none)
{
	need_perf_events();
	skip_if(is_sanitized(), "a build that can have a library preloaded");
	build_program("jumping_clock", "-shared -fPIC");
	shell("LD_PRELOAD=$PWD/jumping_clock " RECORD "--rotate 1h --keep 2h sh -c 'touch jump; "
	      "for i in $(seq 3000); do test -e traces/0000000002* && break; sleep 0.02; done'");
	assert_int_equal(number_from("ls traces | wc -l"), 2);
	assert_contains(shell("$HWPROF info traces --until 12h").out, "traces/0000000002-");
	assert_lacks(shell("$HWPROF info traces --since 12h").out, "traces/0000000002-");
}

TEST(a_sample_has_the_cgroup_of_its_moment)
{
	need_perf_events();
	skip_unless(NEW_GROUP "rmdir $group && test ! -e /sys/fs/cgroup/perf_event",
		    "a writable cgroup version 2 hierarchy");
	build_program("shares", "");
	shell(NEW_GROUP RECORD
	      "--rotate 1h sh -c \"echo 0 >$group/cgroup.procs; ./shares 50; "
	      "mkdir $group/brief.scope; sh -c 'echo 0 >$group/brief.scope/cgroup.procs; "
	      "exec ./shares 150'; rmdir $group/brief.scope; sleep 0.5\"; "
	      "status=$?; rmdir $group; exit $status");
	assert_between(weight_of(folded("traces --cgroup brief.scope"), "shares"), 130e6, 180e6);
	assert_lacks(shell("$HWPROF report traces -c shares --sort cgroup").out, "[unknown]");
}

TEST(wrong_usage_is_explained)
{
	static const struct {
		const char *arguments, *message;
	} cases[] = {
		{ "--rotate 1s", "name a folder" },
		{ "--keep 2G -o traces", "--rotate" },
		{ "--rotate 1s --keep 2 -o traces", "needs a unit" },
		{ "--rotate 1ms -o traces", "at least 100ms" },
		{ "--rotate 1s --repeat 2 -o traces", "--repeat" },
		{ "--rotate 1s -o /dev/null", "-o names a folder" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(try_shell("$HWPROF record %s true", cases[i].arguments).err,
				cases[i].message);
}

static bool starts_below(const void *limit, const struct jit_load *load)
{
	return load->start < *(const uint64_t *)limit;
}

// An old name must never come back from beneath a load that is forgotten.
TEST(forgetting_overwritten_code_changes_no_name)
{
	struct jit_history pruned = { 0 }, whole = { 0 };
	uint64_t seed = 22, time = 0, named = 0, code_end = 200000;

	while (++time <= 30000) {
		AUTO(free) char *name = mem_printf("f%u", (unsigned)time);
		struct jit_load load = { random_next(&seed) % 200000, 1 + random_next(&seed) % 300,
					 name, .earliest = time, .latest = time };

		jit_history_add(&pruned, load);
		jit_history_add(&whole, load);
		jit_history_prune(&pruned, time, (struct jit_memory){ starts_below, &code_end });
	}
	assert_true(pruned.loads.count < 6000);
	for (uint64_t address = 0; address < 200000; address += 7) {
		const struct jit_load *load = jit_history_find(&pruned, address, time);

		named += load != NULL;
		if (load)
			assert_string_equal(load->name,
					    jit_history_find(&whole, address, time)->name);
	}
	assert_true(named > 10000);
	jit_history_free(&pruned);
	jit_history_free(&whole);
}

// V8's map names bytecode too, in heap pages whose addresses it never uses again.
TEST(names_outside_executable_memory_are_forgotten)
{
	struct jit_history history = { 0 };
	uint64_t code_end = 4096, now = 30000;
	struct jit_memory memory = { starts_below, &code_end };

	jit_history_add(&history, (struct jit_load){ 64, 64, "code", 1, .latest = 1 });
	// Its page may not have been made executable yet.
	jit_history_add(&history, (struct jit_load){ code_end, 64, "recent", now, .latest = now });
	for (uint64_t time = 2; time < now; time++) {
		jit_history_add(&history, (struct jit_load){ code_end + 64 * time, 64, "bytecode",
							     time, .latest = time });
		jit_history_prune(&history, time, memory);
	}
	assert_in_range(history.loads.count, 2, 5000);
	assert_string_equal(jit_history_find(&history, 64, now)->name, "code");
	assert_string_equal(jit_history_find(&history, code_end, now)->name, "recent");
	jit_history_free(&history);
}

TEST(systemd_accepts_the_units)
{
	need_program("systemd-analyze");
	shell("mkdir bin && ln -s $HWPROF bin/hwprof && for unit in $TESTS/../packaging/systemd/*; "
	      "do "
	      "sed \"s|@PREFIX@|$PWD|\" $unit >${unit##*/}; done");
	assert_lacks(shell("systemd-analyze --man=no verify ./*.service").err, "hwprof");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(every_event_is_in_exactly_one_file),
		IN_SCRATCH(each_file_names_generated_code_by_itself),
		IN_SCRATCH(a_block_that_outlives_its_period_is_in_each_file_and_counted_once),
		IN_SCRATCH(only_its_own_oldest_files_are_removed),
		IN_SCRATCH(a_second_recorder_is_refused_and_a_restart_goes_on),
		IN_SCRATCH(a_full_disk_costs_only_the_periods_in_which_it_is_full),
		IN_SCRATCH(a_jump_of_the_clock_begins_a_file_and_removes_none),
		IN_SCRATCH(a_sample_has_the_cgroup_of_its_moment),
		IN_SCRATCH(wrong_usage_is_explained),
		cmocka_unit_test(forgetting_overwritten_code_changes_no_name),
		cmocka_unit_test(names_outside_executable_memory_are_forgotten),
		IN_SCRATCH(systemd_accepts_the_units),
	};

	return RUN_TESTS(tests, argc, argv);
}
