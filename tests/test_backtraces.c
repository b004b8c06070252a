// The unwinder against gdb, in large programs as the system provides them, stopped at any moment.
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/harness.h"
#include "tests/support/tracee.h"
#include "unwind/unwinder.h"

enum {
	STOPS = 5,
	PAUSE_US = 20000,
	MAX_PAUSES = 1500,
	LIFETIME_SECONDS = 120,
};

// The command makes the file `ready` once it has loaded its libraries, and then stays busy.
static void start(struct tracee *tracee, const char *command)
{
	tracee->pid = fork();
	if (!tracee->pid) {
		prctl(PR_SET_PTRACER, getppid()); // Lets in gdb, where Yama would not.
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		alarm(LIFETIME_SECONDS);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	for (int i = 0; i < MAX_PAUSES && access("ready", F_OK); i++)
		usleep(PAUSE_US);
	assert_int_equal(access("ready", F_OK), 0);
}

// Leaves the process stopped, for gdb to find in the same state.
static const char *own_backtrace(struct tracee *tracee)
{
	SCOPED(vector_free) stack_frame_list frames = { 0 };
	const char *text = "";

	kill(tracee->pid, SIGSTOP);
	waitpid(tracee->pid, NULL, WUNTRACED);
	skip_if(ptrace(PTRACE_SEIZE, tracee->pid, 0, 0) != 0, "ptrace");
	waitpid(tracee->pid, NULL, 0);
	if (!tracee->images.count)
		tracee_read_maps(tracee);

	struct unwind_target target = tracee_sample(tracee);

	assert_int_equal(ptrace(PTRACE_DETACH, tracee->pid, 0, 0), 0);
	assert_int_equal(unwind_stack(&target, tracee->registers, &frames), ROOT_COMPLETE);
	vector_each (frame, &frames)
		text = until_test_ends(mem_printf("%s%#lx\n", text, frame->address));
	return text;
}

// Without debug information, gdb adds no frames for inlined functions and tail calls.
static const char *gdb_backtrace(pid_t pid)
{
	return shell("gdb -nx -batch -iex 'set debug-file-directory' -p %d "
		     "-ex 'set backtrace past-main' "
		     "-ex 'frame apply all -q p/x $pc' | sed -n 's/^\\$[0-9]* = //p'",
		     pid)
		.out;
}

static void compare_with_gdb(const char *program, const char *arguments)
{
	struct tracee tracee = { 0 };

	need_program("gdb");
	need_program(program);
	start(&tracee, until_test_ends(mem_printf("exec %s %s", program, arguments)));
	for (int stop = 0; stop < STOPS; stop++) {
		usleep(PAUSE_US);

		const char *own = own_backtrace(&tracee);

		assert_string_equal(own, gdb_backtrace(tracee.pid));
		kill(tracee.pid, SIGCONT);
	}
	tracee_kill(&tracee);
}

TEST(python_agrees_with_gdb)
{
	compare_with_gdb("/usr/bin/python3",
			 "-c 'import ast, json\n"
			 "source = open(json.decoder.__file__).read()\n"
			 "open(\"ready\", \"w\")\n"
			 "while True: compile(ast.parse(source), \"\", \"exec\")'");
}

TEST(sqlite_agrees_with_gdb)
{
	compare_with_gdb("sqlite3",
			 ":memory: '.output ready' "
			 "'with recursive n(i) as (select 1 union all select i + 1 from n) "
			 "select max(printf(\"%f\", i)) from n'");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(python_agrees_with_gdb),
		IN_SCRATCH(sqlite_agrees_with_gdb),
	};

	return RUN_TESTS(tests, argc, argv);
}
