#include "os/launch.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum {
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127
};

void signals_add_hangup(sigset_t *set)
{
	struct sigaction action;

	if (sigaction(SIGHUP, NULL, &action) || action.sa_handler != SIG_IGN)
		sigaddset(set, SIGHUP);
}

static sigset_t awaited_signals(void)
{
	static const int numbers[] = { SIGCHLD, SIGIO, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&set, numbers[i]);
	signals_add_hangup(&set);
	return set;
}

void launch_take_over_signals(struct inherited_state *out)
{
	sigset_t blocked = awaited_signals();

	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	*out = (struct inherited_state){ 0 };
	sigprocmask(SIG_BLOCK, &blocked, &out->mask);
	// An ignored SIGCHLD would discard the exit status.
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &out->on_child);
	getrlimit(RLIMIT_NOFILE, &out->descriptors);
	raise_descriptor_limit();
}

static _Noreturn void run_child(char *const *argv, const struct inherited_state *inherited,
				bool output_to_stderr, int socket)
{
	char go;

	if (inherited->allows_tracing)
		prctl(PR_SET_PTRACER, getppid());
	send(socket, "", 1, MSG_NOSIGNAL);
	if (read(socket, &go, 1) == 1) {
		if (output_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		setrlimit(RLIMIT_NOFILE, &inherited->descriptors);
		sigaction(SIGCHLD, &inherited->on_child, NULL);
		sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
		execvpe(argv[0], argv, inherited->environment ?: environ);
		send(socket, &(int){ errno }, sizeof(int), MSG_NOSIGNAL);
	}
	_exit(STATUS_NOT_FOUND);
}

struct error *launch_prepare(char *const *argv, const struct inherited_state *inherited,
			     bool output_to_stderr, struct launch *out)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_system(errno, "cannot start %s", argv[0]);
	SCOPED(fd_close) int ours = ends[0];
	SCOPED(fd_close) int theirs = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return error_system(errno, "cannot start %s", argv[0]);
	if (!pid) {
		close(ours);
		run_child(argv, inherited, output_to_stderr, theirs);
	}
	fd_close(&theirs);
	TEMP_FAILURE_RETRY(recv(ours, &(char){ 0 }, 1, 0)); // Until the child may be traced.
	*out = (struct launch){ .name = argv[0], .pid = pid, .socket = fd_take(&ours) };
	return NULL;
}

struct error *launch_release(struct launch *launch)
{
	int code;

	launch->start = clock_ns(CLOCK_MONOTONIC);
	send(launch->socket, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(launch->socket, &code, sizeof(code))) != sizeof(code))
		return NULL;
	launch->result.exit_code = code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;

	struct error *err = error_system(code, "cannot run %s", launch->name);

	if (code == ENOENT && path_base(launch->name) == launch->name &&
	    !access(launch->name, X_OK))
		return error_advise(err, "for the one in this folder, write ./%s", launch->name);
	return error_advise(err, code == ENOENT ? "check its name and PATH"
						: "check that it is an executable file");
}

static void note_end(struct launch *launch, int status, const struct rusage *usage)
{
	launch->pid = 0;
	launch->result = (struct launch_result){
		.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
		.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
		.user_time = timeval_ns(usage->ru_utime),
		.system_time = timeval_ns(usage->ru_stime),
		.peak_memory = usage->ru_maxrss * UINT64_C(1024),
		.page_faults = usage->ru_minflt + usage->ru_majflt,
		.preemptions = usage->ru_nivcsw,
	};
}

static void reap(struct launch *launch)
{
	struct rusage usage = { 0 };
	int status = 0;

	if (launch->pid && wait4(launch->pid, &status, WNOHANG, &usage))
		note_end(launch, status, &usage);
}

void launch_wait(struct launch *launch, uint64_t deadline)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), left = deadline > now ? deadline - now : 0;
	struct timespec timeout = timespec_of(left);
	sigset_t awaited = awaited_signals();
	siginfo_t info;
	int number = sigtimedwait(&awaited, &info, deadline == NO_DEADLINE ? NULL : &timeout);

	if (number == SIGCHLD) {
		reap(launch);
	} else if (number > 0 && number != SIGIO) {
		// What is typed at a terminal has reached the command already.
		if (launch->pid && (info.si_code != SI_KERNEL || number == SIGHUP))
			kill(launch->pid, number);
		launch->was_interrupted |= number != SIGUSR1 && number != SIGUSR2;
	}
}

void launch_deinit(struct launch *launch)
{
	if (launch->name)
		fd_close(&launch->socket);
	for (reap(launch); launch->pid;)
		launch_wait(launch, NO_DEADLINE);
}
