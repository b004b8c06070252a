#include "record/sources/ptrace/remote_syscall.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "os/procfs.h"

enum {
	RED_ZONE = 128
};

static bool write_memory(const struct remote_syscall *call, void *data, size_t size)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process.
	struct iovec local = { data, size }, remote = { (void *)call->memory, size };

	return process_vm_writev(call->tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool remote_syscall_begin(struct remote_syscall *call, struct stops *stops, pid_t tid,
			  uint64_t instruction)
{
	uint64_t every_signal = UINT64_MAX;

	*call = (struct remote_syscall){ .stops = stops, .tid = tid, .instruction = instruction };
	if (!instruction || !context_read(tid, &call->saved))
		return false;
	call->memory = (context_registers(&call->saved).value[ARCH_NATIVE.sp] - RED_ZONE -
			REMOTE_SYSCALL_MEMORY) &
		       ~UINT64_C(15);
	// With its signals blocked, none of the program's handlers runs in the middle.
	return procfs_read_memory(tid, call->memory, call->saved_memory, REMOTE_SYSCALL_MEMORY) ==
		       REMOTE_SYSCALL_MEMORY &&
	       ptrace(PTRACE_GETSIGMASK, tid, sizeof(call->saved_mask), &call->saved_mask) == 0 &&
	       ptrace(PTRACE_SETSIGMASK, tid, sizeof(every_signal), &every_signal) == 0;
}

static bool run_to_next_call_stop(struct remote_syscall *call)
{
	// A thread that cannot be resumed has been killed, and will report that.
	call->was_overtaken = ptrace(PTRACE_SYSCALL, call->tid, 0, 0) ||
			      !stops_await_call(call->stops, call->tid);
	return !call->was_overtaken;
}

long remote_syscall_call(struct remote_syscall *call, long number,
			 const uint64_t arguments[CALL_ARGUMENTS], void *data, size_t size)
{
	struct thread_context context = call->saved;

	context_set_call(&context, call->instruction, number, arguments);
	if (call->was_overtaken || !write_memory(call, data, size) ||
	    !context_write(call->tid, &context))
		return -ESRCH;
	for (int stop = 0; stop < 2; stop++) { // At its entry, and at its exit.
		if (!run_to_next_call_stop(call))
			return -ESRCH;
	}
	if (!context_read(call->tid, &context) ||
	    procfs_read_memory(call->tid, call->memory, data, size) != size)
		return -ESRCH;
	return context_call_result(&context);
}

// Another thread's exec gives this tid to a new program.
static bool has_been_replaced(const struct remote_syscall *call)
{
	const struct tracee_stop *last =
		call->stops->backlog.count ? vector_last(&call->stops->backlog) : NULL;

	return call->was_overtaken && last && last->tid == call->tid &&
	       last->status >> 16 == PTRACE_EVENT_EXEC;
}

void remote_syscall_end(struct remote_syscall *call)
{
	if (has_been_replaced(call))
		return;
	context_restart_call(&call->saved);
	write_memory(call, call->saved_memory, REMOTE_SYSCALL_MEMORY);
	context_write(call->tid, &call->saved);
	ptrace(PTRACE_SETSIGMASK, call->tid, sizeof(call->saved_mask), &call->saved_mask);
}
