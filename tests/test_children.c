// Which processes a target stands for: children that already run, names, and --no-inherit.
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/process_search.h"
#include "tests/support/needs.h"
#include "tests/support/sketch.h"

// Its name is this test's own, and it has a child and a grandchild of that name. The last spins.
#define START_FAMILY                                                                          \
	"name=family$$; cp /bin/sh $name; "                                                   \
	"./$name -c '( (echo >ready; while ! test -e stop; do :; done); :); :' & family=$!; " \
	"trap 'touch stop; wait' EXIT; while ! test -e ready; do sleep 0.01; done; "
#define RECORD "\"$HWPROF\" record -q -e cpu-clock "

static long long sample_count(void)
{
	return json_member(json_array_get(json_object_get(hwprof_json("info"), "events"), 0),
			   "samples");
}

static size_t process_count(void)
{
	return json_array_size(json_object_get(hwprof_json("info"), "processes"));
}

static void assert_children_are_taken_in(const char *sampler)
{
	shell(START_FAMILY RECORD "--sampler %s -p $family --duration 0.4", sampler);
	assert_true(sample_count() > 0);
	assert_int_equal(process_count(), 3);
	shell("rm ready stop family*; " START_FAMILY RECORD
	      "--sampler %s -p $family --no-inherit --duration 0.2",
	      sampler);
	assert_int_equal(sample_count(), 0);
}

TEST(running_children_are_sampled)
{
	need_perf_events();
	assert_children_are_taken_in("perf");
}

TEST(running_children_are_traced)
{
	need_attaching();
	assert_children_are_taken_in("ptrace");
}

TEST(running_children_are_counted)
{
	need_perf_events();

	const char *line =
		shell(START_FAMILY "\"$HWPROF\" stat -x, -e task-clock -p $family -- sleep 0.3")
			.err;

	assert_true(atof(line) > 1);
}

struct forked {
	pid_t child;
	task_list family;
};

static void *fork_and_list(void *argument)
{
	struct forked *forked = argument;
	pid_t child = forked->child = fork();

	if (!child) {
		pause();
		_exit(0);
	}
	if (child < 0)
		return NULL;
	processes_add_descendants(&forked->family, 0);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return NULL;
}

// The kernel lists the children of each thread apart.
TEST(a_child_of_any_thread_is_found)
{
	struct forked forked = { 0 };
	pthread_t thread;

	vector_push(&forked.family, getpid());
	assert_int_equal(pthread_create(&thread, NULL, fork_and_list, &forked), 0);
	pthread_join(thread, NULL);
	assert_int_equal(forked.family.count, 2);
	assert_int_equal(forked.family.items[1], forked.child);
	vector_free(&forked.family);
}

TEST(hwprof_is_not_its_own_target)
{
	need_perf_events();
	shell(RECORD "-p $$ -- sleep 0.1; :");
	assert_int_equal(process_count(), 1);
}

static void assert_child_is_left_out(const char *sampler)
{
	shell("echo 'i=0; while test $i -lt 100000; do i=$((i+1)); done' >spin; cp /bin/sh child");
	shell(RECORD "--sampler %s -i sh -c './child spin; . ./spin'", sampler);
	assert_string_equal(report_rows("-s comm", "comm", "overhead"), "sh=100");
}

TEST(no_inherit_leaves_out_a_commands_children)
{
	need_perf_events();
	assert_child_is_left_out("perf");
}

TEST(no_inherit_works_without_privileges)
{
	need_ptrace();
	assert_child_is_left_out("ptrace");
}

TEST(a_name_finds_a_servers_first_process)
{
	need_perf_events();
	shell(START_FAMILY RECORD "-p $name --duration 0.1");
	assert_int_equal(process_count(), 3);
}

TEST(a_name_that_fits_none_or_several_is_refused)
{
	struct outcome typo = try_shell(START_FAMILY RECORD "-p x$name");

	assert_int_not_equal(typo.status, 0);
	assert_contains(typo.err, "no process is named 'xfamily");
	assert_contains(typo.err, "did you mean 'family");

	struct outcome twins =
		try_shell("rm ready stop family*; " START_FAMILY
			  "./$name -c 'echo >twin; while ! test -e stop; do sleep 0.01; done' & "
			  "while ! test -e twin; do sleep 0.01; done; " RECORD "-p $name");

	assert_int_not_equal(twins.status, 0);
	assert_contains(twins.err, "2 unrelated processes are named");
	assert_int_equal(access("hwprof.data", F_OK), -1);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(running_children_are_sampled),
		IN_SCRATCH(running_children_are_traced),
		IN_SCRATCH(running_children_are_counted),
		IN_SCRATCH(a_child_of_any_thread_is_found),
		IN_SCRATCH(hwprof_is_not_its_own_target),
		IN_SCRATCH(no_inherit_leaves_out_a_commands_children),
		IN_SCRATCH(no_inherit_works_without_privileges),
		IN_SCRATCH(a_name_finds_a_servers_first_process),
		IN_SCRATCH(a_name_that_fits_none_or_several_is_refused),
	};

	return RUN_TESTS(tests, argc, argv);
}
