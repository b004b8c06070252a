// Starts a program in one of the ways that the C library has. Usage: host_starts WAY
// The program is ./child, with the argument "it's".
#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

#define CHILD "./child"
#define COMMAND CHILD " \"it's\""

static char *const arguments[] = { CHILD, "it's", NULL };

static void await_child(void)
{
	int status;

	CHECK(wait(&status) > 0 && status == 0);
}

static void by_system(void)
{
	CHECK(system(NULL) && system("test $0 = sh && exit 3") == 3 << 8);
	CHECK(system(COMMAND) == 0);
}

static void by_popen(void)
{
	FILE *pipe = popen(COMMAND, "w");

	CHECK(pipe && pclose(pipe) == 0);
}

static void by_spawn(void)
{
	posix_spawn_file_actions_t actions;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addclosefrom_np(&actions, 3);
	CHECK(posix_spawnp(&pid, "./missing", NULL, NULL, arguments, environ) != 0);
	CHECK(posix_spawnp(&pid, CHILD, &actions, NULL, arguments, environ) == 0);
	await_child();
}

static void by_vfork(void)
{
	if (!vfork()) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
		execl(CHILD, CHILD, "it's", NULL);
		_exit(1);
	}
	await_child();
}

static void by_raw_calls(void)
{
	if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))
		_exit((int)syscall(SYS_execve, CHILD, arguments, environ));
	await_child();
}

static void by_descriptor(void)
{
	CHECK(fexecve(open(CHILD, O_RDONLY | O_CLOEXEC), arguments, environ) == 0);
}

static void by_execle(void)
{
	CHECK(execle(CHILD, CHILD, "it's", NULL, environ) == 0);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "system", by_system }, { "popen", by_popen },
		{ "spawn", by_spawn },	 { "vfork", by_vfork },
		{ "raw", by_raw_calls }, { "descriptor", by_descriptor },
		{ "execle", by_execle }, { 0 },
	};

	return play_scenario(scenarios, argv[argc > 1]);
}
