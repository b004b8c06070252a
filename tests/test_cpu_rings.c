// Which CPUs have rings, and how large: on machines far larger than this one, and as a program
// moves.
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/lockable.h"
#include "record/rank.h"
#include "record/sources/perf/cpu_rings.h"
#include "record/sources/perf/tracker.h"
#include "tests/programs/burn.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define AS_RANK "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2 "
#define RECORD "$HWPROF record -g -e cpu-clock -o hwprof.%%r.data "
#define NEW_GROUP                                                                    \
	"group=$(findmnt -fnt cgroup2 -o TARGET)/hwprof-test-$$; test -e $(dirname " \
	"$group)/cgroup.procs && mkdir $group && "

enum {
	USUAL_LIMIT = 8 << 20,
	OLD_LIMIT = 64 << 10,
	WANTED = 8 << 20,
};

struct machine {
	size_t cpus, page, limit;
	size_t ranks, usable;
};

// kernel.perf_event_mlock_kb is 512 KiB and a page.
static uint64_t allowance_of_user(struct machine machine)
{
	return machine.cpus * ((512 << 10) + machine.page);
}

static struct ring_request request_on(struct machine machine)
{
	return (struct ring_request){
		WANTED,
		machine.page,
		machine.cpus,
		machine.usable,
		machine.ranks,
		.allowance =
			lockable_share(allowance_of_user(machine), machine.limit, machine.ranks),
	};
}

// Charges each rank in turn as the kernel would: to the user, and the rest to the process.
static struct ring_layout layout_that_all_get(struct machine machine)
{
	struct ring_request request = request_on(machine);
	uint64_t left = allowance_of_user(machine);
	struct ring_layout layout;

	assert_true(ring_layout_plan(&request, &layout));

	size_t full = layout.coverage == RINGS_ON_BUSY_CPUS ? layout.most_cpus : machine.usable;
	uint64_t locked =
		full * (layout.first.samples + layout.first.others + 2 * machine.page) +
		(layout.standby ? (machine.cpus - full) * (layout.standby + machine.page) : 0);

	for (size_t rank = 0; rank < machine.ranks; rank++) {
		uint64_t from_user = MIN(locked, left);

		left -= from_user;
		assert_true(locked - from_user <= machine.limit);
	}
	return layout;
}

TEST(a_rank_on_each_cpu_has_whole_stacks_however_it_is_bound)
{
	static const size_t cpu_counts[] = { 64, 96, 128, 192, 512 };

	for (size_t i = 0; i < ARRAY_SIZE(cpu_counts); i++) {
		size_t cpus = cpu_counts[i], bindings[] = { 1, 2, cpus / 8, cpus / 2, cpus };

		for (size_t page = 4 << 10; page <= 64 << 10; page *= 4) {
			for (size_t j = 0; j < ARRAY_SIZE(bindings); j++) {
				struct machine machine = { cpus, page, USUAL_LIMIT, cpus,
							   bindings[j] };

				assert_true(layout_that_all_get(machine).first.samples >=
					    USUAL_RING);
			}
		}
	}
}

TEST(ranks_share_the_users_allowance_when_they_have_none_of_their_own)
{
	assert_int_equal(
		layout_that_all_get((struct machine){ 192, 4096, OLD_LIMIT, 192, 1 }).first.samples,
		256 << 10);
	assert_true(layout_that_all_get((struct machine){ 192, 4096, OLD_LIMIT, 8, 24 })
			    .first.samples >= 256 << 10);
}

TEST(a_lone_user_has_whole_stacks_on_every_cpu)
{
	for (size_t cpus = 2; cpus <= 384; cpus++) {
		struct ring_layout layout =
			layout_that_all_get((struct machine){ cpus, 4096, USUAL_LIMIT, 1, cpus });

		assert_int_equal(layout.coverage, RINGS_ON_ALL_CPUS);
		assert_true(layout.first.samples >= USUAL_RING);
	}
}

// All the rings are on one real CPU, which the kernel's account does not care about.
static bool locks(const struct ring_layout *layout, size_t cpus)
{
	struct ring_set *set;
	int cpu = sched_getcpu(), fd;
	bool fits = !ring_set_create(false, &set) &&
		    !ring_set_add(set, cpu, layout->first.samples, &fd) &&
		    !ring_set_add(set, cpu, layout->first.others, &fd);

	for (size_t i = 1; fits && layout->standby && i < cpus; i++)
		fits = !ring_set_add(set, cpu, layout->standby, &fd);
	return fits;
}

TEST(the_kernel_locks_the_rings_of_a_192_cpu_machine_for_rank_after_rank)
{
	struct ring_layout layout =
		layout_that_all_get((struct machine){ 192, getpagesize(), USUAL_LIMIT, 192, 1 });
	struct rlimit limit;
	pid_t ranks[6];
	int status, stopped = 0;

	need_root_and_paranoid(2);
	getrlimit(RLIMIT_MEMLOCK, &limit);
	skip_if(limit.rlim_max < USUAL_LIMIT, "8 MiB of locked memory");
	for (size_t i = 0; i < ARRAY_SIZE(ranks); i++) {
		if (!(ranks[i] = fork())) {
			setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ USUAL_LIMIT, USUAL_LIMIT });
			if (setuid(65533) == 0 && locks(&layout, 192))
				raise(SIGSTOP);
			_exit(1);
		}
		stopped += waitpid(ranks[i], &status, WUNTRACED) > 0 && WIFSTOPPED(status);
		ranks[i] = WIFSTOPPED(status) ? ranks[i] : 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(ranks); i++) {
		if (ranks[i] && kill(ranks[i], SIGKILL) == 0)
			waitpid(ranks[i], NULL, 0);
	}
	assert_int_equal(stopped, ARRAY_SIZE(ranks));
}

TEST(launchers_say_how_many_ranks_are_here)
{
	setenv("SLURM_PROCID", "3", true);
	setenv("SLURM_STEP_NUM_TASKS", "500", true);
	setenv("SLURM_STEP_TASKS_PER_NODE", "100(x2),128(x2),44", true);
	assert_int_equal(ranks_on_this_machine(), 128);
	unsetenv("SLURM_STEP_TASKS_PER_NODE");
	assert_int_equal(ranks_on_this_machine(), MIN(sysconf(_SC_NPROCESSORS_ONLN), 500));
	unsetenv("SLURM_PROCID");
	unsetenv("SLURM_STEP_NUM_TASKS");
	assert_int_equal(ranks_on_this_machine(), 1);
}

static long long lost_samples(void)
{
	return json_member(json_object_get(hwprof_json("info hwprof.0.data"), "quality"), "lost");
}

TEST(a_cpu_gets_its_ring_when_the_program_moves_there)
{
	need_perf_events();
	need_two_cpus();
	build_program("moves", "-D_GNU_SOURCE");
	assert_string_equal(shell(AS_RANK "taskset -c 0 " RECORD "./moves").out, "1 2 ");

	double missed = lost_samples() * 1e9 / 999;

	assert_between(weight_of(folded("hwprof.0.data"), "main;at_home"), 135e6, 170e6);
	assert_between(weight_of(folded("hwprof.0.data"), "main;away") + missed, 270e6, 335e6);
	assert_between(missed, 1, 100e6);
}

TEST(a_program_that_starts_on_another_cpu_has_its_names)
{
	need_perf_events();
	need_two_cpus();
	build_program("shares", "");
	shell(AS_RANK "taskset -c 0 " RECORD "taskset -c 1 ./shares 300");
	assert_true(share_of(folded("hwprof.0.data"), "shares;main;sixty") > 0.5);
}

static void count_record(void *count, struct bytes record)
{
	*(atomic_size_t *)count += record.size > 0;
}

static int sleep_briefly(void *count, uint64_t time)
{
	(void)count, (void)time;
	return 1;
}

static void work_on(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	assert_int_equal(sched_setaffinity(0, sizeof(set), &set), 0);
	BURN(30);
}

TEST(an_unbound_rank_takes_its_ring_along)
{
	struct channel channels[CHANNEL_KINDS] = { 0 };
	struct cpu_rings rings = { 0 };
	cpu_list cpus = { (int[]){ 0, 1 }, .count = 2 };
	struct perf_event_attr tracker = tracker_dummy_attr(), clock;
	atomic_size_t records = 0;
	cpu_set_t before;

	need_perf_events();
	need_two_cpus();
	sched_getaffinity(0, sizeof(before), &before);
	signal(SIGIO, SIG_IGN);
	work_on(0);
	assert_no_error(cpu_rings_create(
		&rings, channels, &cpus, &cpus,
		request_on((struct machine){ 192, getpagesize(), USUAL_LIMIT, 192, 192 })));
	assert_int_equal(rings.layout.coverage, RINGS_ON_BUSY_CPUS);
	rings.layout.most_cpus = 1;
	tracker.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	clock = tracker;
	clock.config = PERF_COUNT_SW_CPU_CLOCK;
	clock.sample_period = NS_PER_MS;
	vector_each (cpu, &cpus) {
		struct event_scope scope = { .cpu = *cpu, .group = -1 };

		assert_true(channel_open(&channels[TRACKING], tracker, &scope, 0) >= 0);
		assert_true(channel_open(&channels[SAMPLES], clock, &scope, 0) >= 0);
	}
	assert_no_error(ring_set_start(
		channels[SAMPLES].rings,
		&(struct drain_handler){ &records, count_record, .on_pass = sleep_briefly }));
	for (int move = 1; move <= 3; move++) {
		int cpu = move % 2;

		work_on(cpu);
		assert_true(cpu_rings_follow(&rings, clock_ns(CLOCK_MONOTONIC)));
		assert_true(rings.cpus.items[cpu].has_rings);
		work_on(cpu);
		cpu_rings_follow(&rings, clock_ns(CLOCK_MONOTONIC));
		assert_false(rings.cpus.items[!cpu].has_rings);
	}
	ring_set_stop(channels[SAMPLES].rings);
	assert_between(channels[SAMPLES].missed, 80, 110);
	assert_between(records + channels[SAMPLES].missed, 160, 220);
	for (size_t kind = 0; kind < CHANNEL_KINDS; kind++)
		channel_deinit(&channels[kind]);
	cpu_rings_deinit(&rings);
	sched_setaffinity(0, sizeof(before), &before);
}

TEST(a_cpu_that_comes_online_is_sampled)
{
	need_system_wide_events();
	need_two_cpus();
	skip_unless(NEW_GROUP "rmdir $group", "a writable cgroup version 2 hierarchy");
	build_program("shares", "");
	shell("mkdir -p sys/devices/system/cpu && echo 0 >sys/devices/system/cpu/online");
	shell(NEW_GROUP "HWPROF_SYSROOT=$PWD " RECORD "-G $group sh -c \"echo 0-1 >online; "
			"mv online sys/devices/system/cpu; sleep 2; echo 0 >$group/cgroup.procs; "
			"exec taskset -c 1 ./shares 200\"; status=$?; rmdir $group; exit $status");
	assert_between(weight_of(folded("-C 1 hwprof.0.data"), "main;sixty"), 105e6, 140e6);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_rank_on_each_cpu_has_whole_stacks_however_it_is_bound),
		cmocka_unit_test(ranks_share_the_users_allowance_when_they_have_none_of_their_own),
		cmocka_unit_test(a_lone_user_has_whole_stacks_on_every_cpu),
		IN_SCRATCH(the_kernel_locks_the_rings_of_a_192_cpu_machine_for_rank_after_rank),
		cmocka_unit_test(launchers_say_how_many_ranks_are_here),
		IN_SCRATCH(a_cpu_gets_its_ring_when_the_program_moves_there),
		IN_SCRATCH(a_program_that_starts_on_another_cpu_has_its_names),
		IN_SCRATCH(an_unbound_rank_takes_its_ring_along),
		IN_SCRATCH(a_cpu_that_comes_online_is_sampled),
	};

	return RUN_TESTS(tests, argc, argv);
}
