#include "record/sources/ptrace/errand.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "os/procfs.h"

enum {
	RED_ZONE = 128
};

static bool write_memory(const struct errand *errand, void *data, size_t size)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process.
	struct iovec local = { data, size }, remote = { (void *)errand->memory, size };

	return process_vm_writev(errand->tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool errand_begin(struct errand *errand, struct stops *stops, pid_t tid, uint64_t instruction)
{
	uint64_t every_signal = UINT64_MAX;

	*errand = (struct errand){ .stops = stops, .tid = tid, .instruction = instruction };
	if (!instruction || !context_read(tid, &errand->saved))
		return false;
	errand->memory = (context_registers(&errand->saved).value[ARCH_NATIVE.sp] - RED_ZONE -
			  ERRAND_MEMORY) &
			 ~UINT64_C(15);
	// With its signals blocked, none of the program's handlers runs in the middle.
	return procfs_read_memory(tid, errand->memory, errand->saved_memory, ERRAND_MEMORY) ==
		       ERRAND_MEMORY &&
	       ptrace(PTRACE_GETSIGMASK, tid, sizeof(errand->saved_mask), &errand->saved_mask) ==
		       0 &&
	       ptrace(PTRACE_SETSIGMASK, tid, sizeof(every_signal), &every_signal) == 0;
}

static bool run_to_next_call_stop(struct errand *errand)
{
	// A thread that cannot be resumed has been killed, and will report that.
	errand->was_overtaken = ptrace(PTRACE_SYSCALL, errand->tid, 0, 0) ||
				!stops_await_call(errand->stops, errand->tid);
	return !errand->was_overtaken;
}

long errand_call(struct errand *errand, long number, const uint64_t arguments[CALL_ARGUMENTS],
		 void *data, size_t size)
{
	struct thread_context context = errand->saved;

	context_set_call(&context, errand->instruction, number, arguments);
	if (errand->was_overtaken || !write_memory(errand, data, size) ||
	    !context_write(errand->tid, &context))
		return -ESRCH;
	for (int stop = 0; stop < 2; stop++) { // At its entry, and at its exit.
		if (!run_to_next_call_stop(errand))
			return -ESRCH;
	}
	if (!context_read(errand->tid, &context) ||
	    procfs_read_memory(errand->tid, errand->memory, data, size) != size)
		return -ESRCH;
	return context_call_result(&context);
}

// Another thread's exec gives this tid to a new program.
static bool has_been_replaced(const struct errand *errand)
{
	const struct stop *last =
		errand->stops->backlog.count ? vector_last(&errand->stops->backlog) : NULL;

	return errand->was_overtaken && last && last->tid == errand->tid &&
	       last->status >> 16 == PTRACE_EVENT_EXEC;
}

void errand_end(struct errand *errand)
{
	if (has_been_replaced(errand))
		return;
	context_restart_call(&errand->saved);
	write_memory(errand, errand->saved_memory, ERRAND_MEMORY);
	context_write(errand->tid, &errand->saved);
	ptrace(PTRACE_SETSIGMASK, errand->tid, sizeof(errand->saved_mask), &errand->saved_mask);
}
