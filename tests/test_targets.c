// Recording what is already running, and being refused.
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "os/cgroups.h"
#include "os/run_timer.h"
#include "record/sources/perf/dedup.h"
#include "tests/support/service.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

// ThreadSanitizer keeps 768 KiB of its own above each stack. A recorder of the whole machine
// would have BPF copy that from its own threads, faster than it could then read it.
#ifdef __SANITIZE_THREAD__
#define RECORD "\"$HWPROF\" record --call-graph dwarf,60K -e cpu-clock "
#else
#define RECORD "\"$HWPROF\" record -g -e cpu-clock "
#endif
#define NEW_GROUP                                                                    \
	"group=$(findmnt -fnt cgroup2 -o TARGET)/hwprof-test-$$; test -e $(dirname " \
	"$group)/cgroup.procs && mkdir $group && "
#define AS_NOBODY \
	"cp \"$HWPROF\" . && setpriv --reuid=65534 --regid=65534 --clear-groups ./hwprof record "

static void need_system_wide(void)
{
	need_kernel_samples();
	need_system_wide_events();
}

// Other tests run the same programs meanwhile, so this copy gets a name of its own.
static const char *build_unique(const char *program)
{
	char *name = until_test_ends(mem_printf("%s%d", program, getpid()));

	build_program(program, "");
	shell("mv %s %s", program, name);
	return name;
}

static const char *stacks_of(const char *name)
{
	return folded(until_test_ends(mem_printf("-c %s", name)));
}

TEST(attaching_sees_old_and_new_threads_of_a_deleted_binary)
{
	need_perf_events();
	struct outcome outcome =
		with_service("./service", "rm service; " RECORD "-p $service -- " RUN_JOB);

	assert_int_equal(outcome.status, 0);
	assert_old_thread_is_recorded(folded(""));
	assert_new_thread_is_recorded(folded(""));
	assert_true(weight_of(folded(""), "sleep") == 0);
	assert_contains(shell("\"$HWPROF\" report --sort cmdline").out, "./service");
}

TEST(attaching_reaches_into_a_container)
{
	need_perf_events();
	skip_unless("unshare -m true", "mount namespaces");
	shell("mkdir inside");
	with_service("unshare -m sh -c 'mount -t tmpfs none inside && cp service inside && exec "
		     "inside/service'",
		     RECORD "-p $service -- " RUN_JOB);
	assert_old_thread_is_recorded(folded(""));
	assert_new_thread_is_recorded(folded(""));
}

TEST(one_thread_is_only_that_thread)
{
	need_perf_events();
	with_service("./service", RECORD "-t $(cat ready) -- " RUN_JOB);
	assert_true(share_of(folded(""), "steady") > 0.99);
	assert_old_thread_is_recorded(folded(""));
}

TEST(a_duration_ends_an_attached_recording)
{
	need_perf_events();
	with_service("./service", RECORD "-t $(cat ready) --duration 0.5");
	assert_true(share_of(folded(""), "steady") > 0.99);
	assert_true(weight_of(folded(""), "") < 0.55e9);
}

TEST(ctrl_c_or_the_targets_end_finishes_the_trace)
{
	need_perf_events();
	assert_int_equal(with_service("./service",
				      "timeout --preserve-status -s INT 1 " RECORD "-p $service")
				 .status,
			 0);
	assert_true(json_is_true(
		json_object_get(json_object_get(hwprof_json("report"), "quality"), "finished")));
	build_program("shares", "");
	shell("./shares 1000 & " RECORD "-p $!");
	assert_true(weight_of(folded(""), "main;sixty") > 0);
}

TEST(too_few_descriptors_are_explained)
{
	need_perf_events();
	struct outcome outcome =
		with_service("./service", "(ulimit -n 64; " RECORD "-p $service --duration 1)");

	assert_int_equal(outcome.status, 125);
	assert_contains(outcome.err, "raise `ulimit -Hn`");
	assert_int_equal(
		with_service("./service", "(ulimit -Sn 64; " RECORD "-p $service --duration 0.1)")
			.status,
		0);
}

TEST(the_whole_machine_includes_what_was_running_and_the_command)
{
	need_system_wide();
	const char *shares = build_unique("shares");

	with_service("./service", RECORD "-a ./shares[0-9]* 200");
	assert_true(weight_of(stacks_of("service"), "steady") > 0);
	assert_between(weight_of(stacks_of(shares), "_start;main;sixty"), 0.09e9, 0.15e9);
}

TEST(one_cpu_is_only_that_cpu)
{
	need_system_wide();
	need_two_cpus();
	const char *secret = build_unique("secret"), *shares = build_unique("shares");

	shell(RECORD "-C 1 sh -c 'taskset -c 0 ./%s; taskset -c 1 ./%s 100'", secret, shares);
	assert_true(weight_of(stacks_of(shares), "main;sixty") > 0);
	assert_true(weight_of(folded(""), until_test_ends(mem_printf("%s;main", secret))) == 0);
}

TEST(the_root_cgroup_may_be_given_by_its_path)
{
	skip_unless("test -d /sys/fs/cgroup", "/sys/fs/cgroup");

	SCOPED(fd_close) int root = -1, missing = -1;
	AUTO(error_free) struct error *err = cgroup_open("/no-such-group", &missing);

	assert_null(cgroup_open("/sys/fs/cgroup", &root));
	assert_non_null(err);
	assert_lacks(err->message, "//");
}

TEST(a_cgroup_is_only_its_members)
{
	need_system_wide();
	skip_unless(NEW_GROUP "rmdir $group", "a writable cgroup version 2 hierarchy");
	build_program("shares", "");
	build_program("secret", "");
	shell(NEW_GROUP RECORD
	      "-G ${group##*/} "
	      "sh -c \"./secret; echo 0 > $group/cgroup.procs; exec ./shares 100\"; status=$?; "
	      "rmdir $group; exit $status");
	assert_true(weight_of(folded(""), "shares;main;sixty") > 0);
	assert_true(weight_of(folded(""), "secret") == 0);
}

TEST(a_delay_skips_the_start_and_a_duration_ends_the_command)
{
	need_perf_events();
	build_program("shares", "");
	build_program("secret", "");
	shell(RECORD "-D 1000 --duration 3 sh -c './shares 20; sleep 1.2; ./secret; exec timeout "
		     "30 sleep 60'");
	assert_true(weight_of(folded(""), "shares") == 0);
	assert_between(weight_of(folded(""), "secret;_start;main"), 0.18e9, 0.22e9);
}

TEST(a_thread_with_two_sets_of_events_counts_once)
{
	SCOPED(dedup_deinit) struct dedup dedup = { 0 };
	struct observation sample = { .tid = 5 };
	int admitted = 0;

	for (int i = 0; i < 100; i++)
		admitted += dedup_admits(&dedup, &sample, 1 + i % 2);
	assert_int_equal(admitted, 50);
	for (int i = 0; i < 100; i++)
		admitted += dedup_admits(&dedup, &sample, 3); // The tid has been reused.
	assert_in_range(admitted, 147, 150);
}

TEST(impossible_targets_are_explained)
{
	assert_contains(try_shell(RECORD "-p 2147483647").err, "there is no process 2147483647");
	assert_contains(try_shell(RECORD "-p 1,-2").err, "not a list of ids");
	assert_contains(try_shell(RECORD "-C 9999 true").err, "CPU 9999 is not online");
	assert_int_equal(try_shell(RECORD "-a -p 1").status, 2);
	assert_int_equal(try_shell(RECORD "--duration 0 true").status, 2);
}

TEST(each_refusal_names_its_cause)
{
	need_perf_events();
	need_root_and_paranoid(2);
	build_program("refuse", "");
	assert_contains(try_shell(AS_NOBODY "-p $$").err, "another user's");
	assert_contains(try_shell(AS_NOBODY "-a true").err, "kernel.perf_event_paranoid=0");
	assert_contains(try_shell(AS_NOBODY "-e cpu-clock:k true").err,
			"kernel.perf_event_paranoid=1");
	assert_contains(try_shell("./refuse perf_event_open " RECORD "-e page-faults true").err,
			"seccomp");
	if (!has_pmu())
		assert_contains(try_shell(RECORD "-e cycles true").err, "no such counter");
}

TEST(under_sudo_the_trace_is_the_users)
{
	need_kernel_samples();
	need_root();
	shell("mkdir private; export SUDO_UID=65534 SUDO_GID=65534; for i in 1 2; do " RECORD
	      "dd if=/dev/zero of=/dev/null bs=256k count=10000; done");
	assert_string_equal(shell("stat -c '%%u %%a' hwprof.data*").out, "65534 600\n65534 600\n");
	assert_contains(folded(""), "vfs_read");
	assert_int_equal(
		try_shell("SUDO_UID=65534 SUDO_GID=65534 " RECORD "-o private/t true").status, 125);
}

TEST(a_command_that_has_ended_is_not_dismissed)
{
	pid_t child = fork();
	int status;

	if (!child) {
		struct run_timer run_timer = { .launch = &(struct launch){ 0 },
					       .was_cut_short = true };

		if (setsid() < 0)
			_exit(1);
		run_timer_dismiss_command(&run_timer);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

TEST(a_childs_earlier_time_is_not_given_to_the_run)
{
	struct target target = { .processes = { &(pid_t){ getpid() }, 1 } };
	struct run_timer run_timer;
	uint64_t next_check;
	int status;

	run_timer_init(&run_timer, (struct schedule){ &target, .duration = 1 },
		       &(struct launch){ 0 });
	assert_int_equal(run_timer_check(&run_timer, &next_check), RUN_TIMER_BEGINS);
	assert_int_equal(run_timer_check(&run_timer, &next_check), RUN_TIMER_ENDS);
	assert_true(run_timer_outcome(&run_timer, &status).flags & END_HAS_CPU_TIME);
	try_shell("ulimit -t 1; while :; do :; done");
	assert_int_equal(run_timer_check(&run_timer, &next_check), RUN_TIMER_ENDS);
	assert_false(run_timer_outcome(&run_timer, &status).flags & END_HAS_CPU_TIME);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(attaching_sees_old_and_new_threads_of_a_deleted_binary),
		IN_SCRATCH(attaching_reaches_into_a_container),
		IN_SCRATCH(one_thread_is_only_that_thread),
		IN_SCRATCH(a_duration_ends_an_attached_recording),
		IN_SCRATCH(ctrl_c_or_the_targets_end_finishes_the_trace),
		IN_SCRATCH(too_few_descriptors_are_explained),
		IN_SCRATCH(the_whole_machine_includes_what_was_running_and_the_command),
		IN_SCRATCH(one_cpu_is_only_that_cpu),
		IN_SCRATCH(the_root_cgroup_may_be_given_by_its_path),
		IN_SCRATCH(a_cgroup_is_only_its_members),
		IN_SCRATCH(a_delay_skips_the_start_and_a_duration_ends_the_command),
		IN_SCRATCH(a_thread_with_two_sets_of_events_counts_once),
		IN_SCRATCH(impossible_targets_are_explained),
		IN_SCRATCH(each_refusal_names_its_cause),
		IN_SCRATCH(under_sudo_the_trace_is_the_users),
		IN_SCRATCH(a_command_that_has_ended_is_not_dismissed),
		IN_SCRATCH(a_childs_earlier_time_is_not_given_to_the_run),
	};

	return RUN_TESTS(tests, argc, argv);
}
