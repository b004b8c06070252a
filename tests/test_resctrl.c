// The group llc and the life of its resctrl groups, through the real binary on a synthetic tree.
#include <math.h>
#include <signal.h>

#include "tests/support/synthetic.h"

#define ROOT "sys/fs/resctrl"
#define GROUPS ROOT "/mon_groups"
#define FIRST "group/mon_data/mon_L3_00/"
#define CACHE(id, occupancy)                                                     \
	"mon_data/mon_L3_" id "/llc_occupancy=" occupancy " mon_data/mon_L3_" id \
	"/mbm_local_bytes=1000 mon_data/mon_L3_" id "/mbm_total_bytes=1000 "
// Leaves it running as $!, once it has made and joined its group.
#define START_WATCHING                                                \
	": >group/cpus_list; " SYNTHETIC_HWPROF "stat -C 0 -M llc & " \
	"until [ -s group/cpus_list ] || ! kill -0 $!; do sleep 0.01; done; "

// The occupancies are 7 and 3 units of 104 KiB.
static void mount_resctrl(void)
{
	synthetic_become("sapphirerapids");
	synthetic_plant("sys/devices/system/cpu", "cpu0/cache/index3/id=0 cpu1/cache/index3/id=8");
	synthetic_plant(ROOT,
			"info/L3_MON/num_rmids=192 info/last_cmd_status=ok " CACHE("00", "1024"));
	synthetic_plant("group", CACHE("00", "745472") CACHE("08", "319488"));
	shell("mkdir " GROUPS "; touch group/tasks group/cpus_list");
	synthetic_set_span(2);
}

static const char *groups_left(void)
{
	return shell("ls " GROUPS).out;
}

TEST(follows_a_command_in_the_published_steps)
{
	mount_resctrl();

	struct outcome run =
		synthetic_stat("-x, -M llc", "grep -qx $$ group/tasks || exit 9; "
					     "echo 200001000 >" FIRST "mbm_local_bytes; "
					     "echo 260001000 >" FIRST "mbm_total_bytes");

	assert_int_equal(run.status, 0);
	assert_contains(run.out, "S0,L3_00,llc.occupancy,728.000000,KiB");
	assert_contains(run.out, "S1,L3_08,llc.occupancy,312.000000,KiB");
	assert_contains(run.out, "all,all,llc.local,100.000000,MB/s");
	assert_contains(run.out, "all,all,llc.remote,30.000000,MB/s");
	assert_contains(run.err, "multiple of 104");
	assert_string_equal(groups_left(), "");
}

TEST(follows_processes_or_cpus)
{
	mount_resctrl();
	assert_int_equal(synthetic_stat("-M llc -p $$", "").status, 0);
	shell("test -s group/tasks");
	assert_int_equal(synthetic_stat("-M llc -C 1-2", "").status, 0);
	assert_string_equal(shell("cat group/cpus_list").out, "1-2");
	assert_int_equal(synthetic_stat("-M llc -C 1 -p $$", "").status, 2);
}

TEST(the_whole_machine_is_its_control_groups)
{
	mount_resctrl();
	synthetic_plant(ROOT "/batch", CACHE("00", "2048"));
	synthetic_plant(GROUPS "/theirs", CACHE("00", "512"));
	assert_contains(synthetic_stat("-a -x, -M llc", "").out, "all,all,llc.occupancy,3.000000");
}

TEST(a_word_for_a_number_is_unknown)
{
	mount_resctrl();

	const char *csv =
		synthetic_stat("-x, -M llc", "echo Unavailable >" FIRST "mbm_local_bytes").out;

	assert_true(isnan(synthetic_figure(csv, "all,all,llc.local")));
	assert_true(isnan(synthetic_figure(csv, "S0,all,llc.remote")));
	assert_contains(csv, "S1,all,llc.local,0.000000");
}

TEST(signals_and_failures_remove_the_group)
{
	static const char *const signals[] = { "INT", "TERM", "HUP", "QUIT" };

	signal(SIGHUP, SIG_DFL); // The tests may run under nohup.
	mount_resctrl();
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		shell(START_WATCHING "test -d " GROUPS "/hwprof-$! && kill -%s $! && wait $!",
		      signals[i]);
		assert_string_equal(groups_left(), "");
	}
	assert_int_equal(try_shell(SYNTHETIC_HWPROF "stat -M llc ./absent").status, 127);
	assert_int_equal(synthetic_stat("-M llc,mem", "").status, 125);
	assert_string_equal(groups_left(), "");
}

TEST(the_next_start_removes_only_stale_groups)
{
	mount_resctrl();
	shell("mkdir " GROUPS "/theirs; " START_WATCHING "kill -KILL $!; wait; "
	      "test -d " GROUPS "/hwprof-$!");
	shell(SYNTHETIC_HWPROF "list llc");
	assert_contains(groups_left(), "hwprof-");
	shell(START_WATCHING SYNTHETIC_HWPROF
	      "stat -M llc true; ls " GROUPS " >left; kill $!; "
	      "wait; printf 'hwprof-%%s\\ntheirs\\n' $! | cmp - left");
	assert_string_equal(groups_left(), "theirs\n");
}

TEST(a_refusal_quotes_the_kernel)
{
	mount_resctrl();
	shell("rm -r group; echo Out of RMIDs >" ROOT "/info/last_cmd_status");

	struct outcome run = synthetic_stat("-M llc", "");

	assert_int_equal(run.status, 125);
	assert_contains(run.err, "the kernel says \"Out of RMIDs\"; remove a group");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(follows_a_command_in_the_published_steps),
		IN_SCRATCH(follows_processes_or_cpus),
		IN_SCRATCH(the_whole_machine_is_its_control_groups),
		IN_SCRATCH(a_word_for_a_number_is_unknown),
		IN_SCRATCH(signals_and_failures_remove_the_group),
		IN_SCRATCH(the_next_start_removes_only_stale_groups),
		IN_SCRATCH(a_refusal_quotes_the_kernel),
	};

	return RUN_TESTS(tests, argc, argv);
}
