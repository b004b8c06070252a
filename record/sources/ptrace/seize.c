#include "record/sources/ptrace/seize.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "events/open.h"
#include "os/procfs.h"

enum {
	OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC,
	FOLLOW_CHILDREN = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK,
};

static int options_for(const struct target *target)
{
	if (!target_is_command(target) && !target->processes.count)
		return OPTIONS;
	return OPTIONS | PTRACE_O_TRACECLONE | (target->excludes_children ? 0 : FOLLOW_CHILDREN);
}

static struct error *explain(int code, pid_t tid, bool is_child)
{
	long yama = kernel_setting("yama/ptrace_scope", 0);
	struct process_status status = { 0 }, own = { 0 };

	procfs_read_status(tid, &status);
	procfs_read_status(getpid(), &own);
	if (status.tracer)
		return error_new(
			"a debugger or tracer, process %u, already has it; detach that first",
			status.tracer);
	if (status.owner != own.owner && geteuid())
		return error_new("it is another user's; run as that user, or with sudo");
	if (yama > (geteuid() ? is_child : 2))
		return error_new("Yama forbids it; %s",
				 yama > 2 ? "kernel.yama.ptrace_scope is 3 until the next boot"
				 : is_child
					 ? "allow it with `sudo sysctl kernel.yama.ptrace_scope=1`"
					 : "use sudo, or start the program under hwprof");
	if (own.seccomp_filters)
		return error_new(
			"a seccomp filter forbids ptrace; in Docker, add `--cap-add SYS_PTRACE`");
	return error_system(code, "ptrace");
}

struct error *seize_before_exec(const struct target *target, pid_t tid)
{
	if (ptrace(PTRACE_SEIZE, tid, 0, options_for(target)))
		return error_wrap(explain(errno, tid, true), "cannot trace the command");
	return NULL;
}

static struct error *seize_thread(pid_t tid, int options, struct tracees *tracees)
{
	struct process_status status;

	if (ptrace(PTRACE_SEIZE, tid, 0, options) == 0) {
		tracees_add(tracees, tid, ORIGIN_ATTACHED);
		return NULL;
	}
	int code = errno;

	// It has ended, or we trace it already because a traced thread started it.
	if (!procfs_read_status(tid, &status) || status.tracer == (uint32_t)gettid())
		return NULL;
	return error_wrap(explain(code, tid, false), "cannot trace thread %d", tid);
}

struct error *seize_target(const struct target *target, struct tracees *tracees)
{
	int options = options_for(target);

	for (size_t before = SIZE_MAX; tracees->live_count != before;) {
		SCOPED(vector_free) task_list threads = { 0 };

		before = tracees->live_count;
		target_list_threads(target, &threads);
		vector_each (tid, &threads) {
			if (!tracees_find(tracees, *tid))
				TRY(seize_thread(*tid, options, tracees));
		}
	}
	return tracees->live_count ? NULL
				   : error_new("the target has ended before it could be sampled");
}
