// Tests that need hardware counters, or kernel settings that the guest of `make test-arm64` has.
// No test here changes a setting.
#include <stdio.h>

#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record "
#define STAT "\"$HWPROF\" stat -o - "
#define GROUP "-e '{cycles,instructions}:S' -c 200000 "

static void need_pmu(void)
{
	skip_if(!has_pmu(), "a PMU");
}

static void need_whole_machine(void)
{
	need_pmu();
	need_root();
	need_kernel_samples();
}

static void assert_leaves_have_their_callers(const char *flags)
{
	build_program("counted", flags);
	shell(RECORD "-g -e cycles:u -c 200000 ./counted");
	const char *stacks = folded("");

	assert_between(share_of(stacks, "_start;main;caller"), 0.97, 1);
	assert_between(share_of(stacks, "caller;larger"), 0.65, 0.85);
	assert_contains(stacks, ";main;caller;smaller ");
	assert_lacks(stacks, "caller;caller");
}

TEST(cycles_are_the_default_and_have_complete_stacks)
{
	need_pmu();
	build_program("shares", "");
	assert_lacks(shell(RECORD "-g ./shares").err, "cpu-clock");
	const char *stacks = folded("--event cycles");

	assert_between(share_of(stacks, "_start;main;sixty"), 0.5, 0.7);
	assert_between(share_of(stacks, "thirty"), 0.2, 0.4);
	assert_between(share_of(stacks, "[truncated]"), 0, 0.01);
}

TEST(a_leaf_has_its_caller)
{
	need_pmu();
	assert_leaves_have_their_callers("");
}

TEST(signed_return_addresses_are_followed)
{
	need_pmu();
	skip_unless("grep -qw paca /proc/cpuinfo", "pointer authentication");
	assert_leaves_have_their_callers("-mbranch-protection=standard");
	assert_leaves_have_their_callers("-mbranch-protection=pac-ret+leaf");
}

// The kernel follows frame records, and a leaf's caller is in none.
TEST(frame_pointers_do_not_hide_a_leafs_caller)
{
	need_pmu();
	build_program("counted", "-fno-omit-frame-pointer");
	shell(RECORD "--call-graph fp -e cycles:u ./counted");
	const char *stacks = folded("");

	assert_between(share_of(stacks, "main;larger"), 0.65, 0.85);
	assert_lacks(stacks, "main;larger");
}

static void assert_instructions_are_counted(double tolerance)
{
	const char *stacks = folded("--event instructions");

	assert_between(weight_of(stacks, "larger") / 90e6, 1 - tolerance, 1 + tolerance);
	assert_between(weight_of(stacks, "smaller") / 30e6, 1 - tolerance, 1 + tolerance);
}

TEST(a_group_is_read_with_each_sample)
{
	need_whole_machine();
	build_program("counted", "");
	assert_lacks(shell(RECORD "-a " GROUP "./counted").err, "on its own");
	assert_instructions_are_counted(0.05);
}

TEST(members_of_a_group_that_cannot_be_inherited_are_sampled_singly)
{
	need_pmu();
	skip_if(has_inherited_group_reads(), "Linux before 6.12");
	build_program("counted", "");
	assert_contains(shell(RECORD GROUP "./counted").err, "sampled on its own");
	assert_between(share_of(folded("--event cycles"), "larger"), 0.65, 0.85);
	assert_between(share_of(folded("--event instructions"), "larger"), 0.6, 0.9);
}

TEST(multiplexed_events_keep_their_shares)
{
	const int count = 24; // More than any PMU has counters.

	need_pmu();
	build_program("shares", "");
	const char *said = shell(RECORD "-c 1000000 $(seq -f '-e cycles/name=c%%g/u' %d) "
					"./shares 2000",
				 count)
				   .err;

	assert_contains(said, "had a counter for only");
	assert_between(share_of(folded("--event c1"), "sixty"), 0.45, 0.75);
	assert_between(share_of(folded("--event c24"), "sixty"), 0.45, 0.75);
}

TEST(the_whole_machine_has_idle_time_and_kernel_threads)
{
	need_whole_machine();
	// A kernel thread takes down each network namespace.
	shell(RECORD "-a -g -e cpu-clock -- "
		     "sh -c 'for i in 1 2 3 4 5; do unshare -n true; sleep 0.3; done'");
	const char *stacks = folded("");

	assert_true(weight_of(stacks, "swapper;do_idle") > 0);
	assert_true(weight_of(stacks, "kthread;worker_thread;cleanup_net") > 0);
	assert_contains(stacks, "kworker/");
	assert_contains(shell("\"$HWPROF\" report --sort syscall").out, " unshare\n");
	assert_true(weight_of(stacks, "[truncated];kthread") == 0);
}

TEST(a_module_is_named)
{
	need_whole_machine();
	skip_unless("grep -q '^brd ' /proc/modules", "the module brd");
	shell(RECORD "-a -g -- sh -c 'for i in $(seq 20); do "
		     "dd if=/dev/ram0 of=/dev/null bs=1M iflag=direct; done'");
	assert_true(weight_of(folded(""), "dd;brd_submit_bio") > 0);
	assert_contains(shell("\"$HWPROF\" report --sort dso").out, "[brd]");
}

TEST(paranoid_3_is_named_to_an_ordinary_user)
{
	need_root_and_paranoid(3);
	struct outcome refused =
		try_shell("cp \"$HWPROF\" . && setpriv --reuid=65534 "
			  "--regid=65534 --clear-groups ./hwprof record --sampler perf true");

	assert_int_equal(refused.status, 125);
	assert_contains(refused.err, "perf_event_paranoid is 3");
	assert_contains(refused.err, "perf_event_paranoid=2");
}

TEST(at_paranoid_3_an_ordinary_user_gets_a_profile_through_ptrace)
{
	need_root_and_paranoid(3);
	build_program("shares", "");
	const char *said = shell("cp \"$HWPROF\" . && setpriv --reuid=65534 --regid=65534 "
				 "--clear-groups ./hwprof record -g ./shares 1000")
				   .err;

	assert_contains(said, "sampling with ptrace");
	assert_between(share_of(folded(""), "_start;main;sixty"), 0.5, 0.7);
}

// Prints how many lines there are, how many of them were scaled, and the least and greatest count.
static void count_lines(const char *events, int *lines, int *scaled, double range[2])
{
	const char *summary = shell(STAT "-x, -e %s ./counted | awk -F, '{ n++; s += $5 < 100; "
					 "if (n == 1 || $1 + 0 < low) low = $1 + 0; "
					 "if ($1 + 0 > high) high = $1 + 0 } "
					 "END { print n, s, low, high }'",
				    events)
				      .out;

	assert_int_equal(sscanf(summary, "%d %d %lf %lf", lines, scaled, &range[0], &range[1]), 4);
}

static void assert_each_counts_the_loop(const char *events, int count, double tolerance)
{
	int lines, scaled;
	double range[2];

	need_pmu();
	build_program("counted", "");
	count_lines(events, &lines, &scaled, range);
	assert_int_equal(lines, count);
	assert_int_equal(scaled > 0, count > 1);
	assert_between(range[0] / 120e6, 1 - tolerance, 1 + tolerance);
	assert_between(range[1] / 120e6, 1 - tolerance, 1 + tolerance);
}

TEST(stat_counts_a_known_loop)
{
	assert_each_counts_the_loop("instructions:u", 1, 0.01);
	assert_contains(shell(STAT "./counted").out, "insn per cycle");
}

TEST(stat_scales_multiplexed_events)
{
	assert_each_counts_the_loop("$(yes instructions:u | head -12 | paste -sd,)", 12, 0.15);
}

TEST(stat_splits_a_group_that_is_too_large)
{
	const char *group = "{$(yes instructions | head -24 | paste -sd,)}:u";

	assert_each_counts_the_loop(group, 24, 0.15);
	assert_contains(shell(STAT "-e %s true", group).err, "so it is split");
}

// The emulator counts only cycles and instructions, and a real PMU more.
TEST(the_check_passes_and_catches_a_broken_group)
{
	need_pmu();
	const char *csv = try_shell("\"$HWPROF\" machine --check --format csv | paste -sd' '").out;

	assert_contains(csv, "checks,2,result,ok");
	assert_contains(csv, "checks,2,name,instructions");
	assert_contains(csv, "name,ipc.ipc");
	shell("mkdir -p hwprof/groups && printf '%%s\\n' 'event instructions = instructions' "
	      "'event branches = cycles' 'metric branch_share \"B\" = 100 * branches / "
	      "instructions' "
	      "> hwprof/groups/branch.group");
	struct outcome broken = try_shell("XDG_CONFIG_HOME=$PWD \"$HWPROF\" machine --check");

	print_message("%s", broken.out);
	assert_int_equal(broken.status, 1);
	assert_contains(broken.out, "WRONG   branch.branch_share");
	assert_lacks(broken.out, "WRONG   instructions");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(cycles_are_the_default_and_have_complete_stacks),
		IN_SCRATCH(a_leaf_has_its_caller),
		IN_SCRATCH(signed_return_addresses_are_followed),
		IN_SCRATCH(frame_pointers_do_not_hide_a_leafs_caller),
		IN_SCRATCH(a_group_is_read_with_each_sample),
		IN_SCRATCH(members_of_a_group_that_cannot_be_inherited_are_sampled_singly),
		IN_SCRATCH(multiplexed_events_keep_their_shares),
		IN_SCRATCH(the_whole_machine_has_idle_time_and_kernel_threads),
		IN_SCRATCH(a_module_is_named),
		IN_SCRATCH(paranoid_3_is_named_to_an_ordinary_user),
		IN_SCRATCH(at_paranoid_3_an_ordinary_user_gets_a_profile_through_ptrace),
		IN_SCRATCH(the_check_passes_and_catches_a_broken_group),
		IN_SCRATCH(stat_counts_a_known_loop),
		IN_SCRATCH(stat_scales_multiplexed_events),
		IN_SCRATCH(stat_splits_a_group_that_is_too_large),
	};

	return RUN_TESTS(tests, argc, argv);
}
