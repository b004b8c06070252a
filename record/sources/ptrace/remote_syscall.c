#include "record/sources/ptrace/remote_syscall.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "os/procfs.h"

enum {
	RED_ZONE = 128
};

static bool write_memory(const struct remote_syscall *remote_syscall, void *data, size_t size)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process.
	struct iovec local = { data, size }, remote = { (void *)remote_syscall->memory, size };

	return process_vm_writev(remote_syscall->tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool remote_syscall_begin(struct remote_syscall *remote_syscall, struct stops *stops, pid_t tid,
			  uint64_t instruction)
{
	uint64_t every_signal = UINT64_MAX;

	*remote_syscall =
		(struct remote_syscall){ .stops = stops, .tid = tid, .instruction = instruction };
	if (!instruction || !context_read(tid, &remote_syscall->saved))
		return false;
	remote_syscall->memory = (context_registers(&remote_syscall->saved).value[ARCH_NATIVE.sp] -
				  RED_ZONE - REMOTE_SYSCALL_MEMORY) &
				 ~UINT64_C(15);
	// With its signals blocked, none of the program's handlers runs in the middle.
	return procfs_read_memory(tid, remote_syscall->memory, remote_syscall->saved_memory,
				  REMOTE_SYSCALL_MEMORY) == REMOTE_SYSCALL_MEMORY &&
	       ptrace(PTRACE_GETSIGMASK, tid, sizeof(remote_syscall->saved_mask),
		      &remote_syscall->saved_mask) == 0 &&
	       ptrace(PTRACE_SETSIGMASK, tid, sizeof(every_signal), &every_signal) == 0;
}

static bool run_to_next_call_stop(struct remote_syscall *remote_syscall)
{
	// A thread that cannot be resumed has been killed, and will report that.
	remote_syscall->was_overtaken =
		ptrace(PTRACE_SYSCALL, remote_syscall->tid, 0, 0) ||
		!stops_await_call(remote_syscall->stops, remote_syscall->tid);
	return !remote_syscall->was_overtaken;
}

long remote_syscall_call(struct remote_syscall *remote_syscall, long number,
			 const uint64_t arguments[CALL_ARGUMENTS], void *data, size_t size)
{
	struct thread_context context = remote_syscall->saved;

	context_set_call(&context, remote_syscall->instruction, number, arguments);
	if (remote_syscall->was_overtaken || !write_memory(remote_syscall, data, size) ||
	    !context_write(remote_syscall->tid, &context))
		return -ESRCH;
	for (int stop = 0; stop < 2; stop++) { // At its entry, and at its exit.
		if (!run_to_next_call_stop(remote_syscall))
			return -ESRCH;
	}
	if (!context_read(remote_syscall->tid, &context) ||
	    procfs_read_memory(remote_syscall->tid, remote_syscall->memory, data, size) != size)
		return -ESRCH;
	return context_call_result(&context);
}

// Another thread's exec gives this tid to a new program.
static bool has_been_replaced(const struct remote_syscall *remote_syscall)
{
	const struct stop *last = remote_syscall->stops->backlog.count
					  ? vector_last(&remote_syscall->stops->backlog)
					  : NULL;

	return remote_syscall->was_overtaken && last && last->tid == remote_syscall->tid &&
	       last->status >> 16 == PTRACE_EVENT_EXEC;
}

void remote_syscall_end(struct remote_syscall *remote_syscall)
{
	if (has_been_replaced(remote_syscall))
		return;
	context_restart_call(&remote_syscall->saved);
	write_memory(remote_syscall, remote_syscall->saved_memory, REMOTE_SYSCALL_MEMORY);
	context_write(remote_syscall->tid, &remote_syscall->saved);
	ptrace(PTRACE_SETSIGMASK, remote_syscall->tid, sizeof(remote_syscall->saved_mask),
	       &remote_syscall->saved_mask);
}
