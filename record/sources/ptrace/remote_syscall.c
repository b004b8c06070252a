#include "record/sources/ptrace/remote_syscall.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "os/procfs.h"
#include "record/sources/ptrace/stack_reader.h"

static uint64_t align_down(uint64_t address)
{
	return address & ~UINT64_C(15);
}

static bool write_memory(pid_t tid, uint64_t address, struct bytes data)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process.
	struct iovec remote = { (void *)address, data.size };

	return !data.size || process_vm_writev(tid, &(struct iovec){ (void *)data.data, data.size },
					       1, &remote, 1, 0) == (ssize_t)data.size;
}

// Below a goroutine's stack may lie another, which is in use.
static bool has_room(pid_t tid, const struct thread_context *context, uint64_t lowest)
{
	struct go_thread thread;

	return !stack_find_go_thread(tid, context, &thread) ||
	       !go_stack_holds(&thread, context_sp(context)) || lowest >= thread.stack_low;
}

enum remote_refusal remote_syscall_prepare(struct remote_syscall *call, struct tracee *tracee,
					   const struct thread_context *saved, size_t memory_size,
					   struct result_limits limits)
{
	struct traced_process *process = tracee->process;
	struct thread_context resumed = *saved;
	SCOPED(vector_free) byte_buffer frame = { 0 };
	pid_t tid = tracee->key;

	*call = (struct remote_syscall){ .tracee = tracee, .saved = *saved };
	if (!process->stub && process->vdso_end)
		process->stub = stub_install(tid, process->vdso_end);
	if (ptrace(PTRACE_GETSIGMASK, tid, sizeof(call->saved_mask), &call->saved_mask))
		return REMOTE_NOT_NOW;
	if (!process->stub)
		return REMOTE_NO_ACCESS;
	if (!stub_save_vectors(tid, &call->saved_vectors))
		return REMOTE_NO_STUB;

	context_restart_call(&resumed, tracee_blocked_call(tracee));
	stub_build_frame(tid, &resumed, &call->saved_vectors, call->saved_mask, limits, &frame);
	call->memory = align_down(context_sp(saved) - RED_ZONE - memory_size);
	call->frame = align_down(call->memory - frame.count);
	if (!has_room(tid, saved, call->frame))
		return REMOTE_NOT_NOW;
	if (!write_memory(tid, call->frame, buffer_bytes(&frame)))
		return errno == EPERM ? REMOTE_NO_ACCESS : REMOTE_NOT_NOW;
	return REMOTE_READY;
}

bool remote_syscall_load(const struct remote_syscall *call, const struct system_call *request,
			 struct bytes data)
{
	const struct tracee *tracee = call->tracee;
	struct thread_context context = call->saved;

	context_set_call(&context, tracee->process->stub, call->frame, request);
	return write_memory(tracee->key, call->memory, data) &&
	       context_write(tracee->key, &context);
}

enum remote_refusal remote_syscall_begin(struct remote_syscall *call, struct tracee *tracee,
					 size_t memory_size)
{
	struct thread_context context;

	errno = 0;
	if (!context_read(tracee->key, &context))
		return errno ? REMOTE_NOT_NOW : REMOTE_NO_ACCESS;
	return remote_syscall_prepare(call, tracee, &context, memory_size,
				      (struct result_limits){ 0 });
}

static bool run_to_next_call_stop(struct tracee *tracee, struct stops *stops)
{
	// A thread that cannot be resumed has been killed, and will report that.
	tracee->was_overtaken =
		ptrace(PTRACE_SYSCALL, tracee->key, 0, 0) || !stops_await_call(stops, tracee->key);
	return !tracee->was_overtaken;
}

long remote_syscall_call(struct remote_syscall *call, struct stops *stops,
			 struct system_call request, void *data, size_t size)
{
	struct tracee *tracee = call->tracee;
	struct thread_context context;
	uint64_t every_signal = UINT64_MAX;

	if (tracee->was_overtaken ||
	    !remote_syscall_load(call, &request, (struct bytes){ data, size }))
		return -ESRCH;
	// Only now, when the stub would undo it. It keeps the program's handlers out of the middle.
	if (!call->has_blocked_signals)
		ptrace(PTRACE_SETSIGMASK, tracee->key, sizeof(every_signal), &every_signal);
	call->has_blocked_signals = true;
	for (int stop = 0; stop < 2; stop++) { // At its entry, and at its exit.
		if (!run_to_next_call_stop(tracee, stops))
			return -ESRCH;
	}
	if (!context_read(tracee->key, &context) ||
	    (size && procfs_read_memory(tracee->key, call->memory, data, size) != size))
		return -ESRCH;
	return context_call_result(&context);
}

// Another thread's exec gives this tid to a new program.
static bool has_been_replaced(const struct tracee *tracee, const struct stops *stops)
{
	const struct tracee_stop *last = stops->backlog.count ? vector_last(&stops->backlog) : NULL;

	return tracee->was_overtaken && last && last->tid == tracee->key &&
	       last->event == PTRACE_EVENT_EXEC;
}

// From a call's exit to where the kernel delivers signals. A stop that overtakes is there as well.
static void run_to_signal_delivery(struct tracee *tracee, struct stops *stops)
{
	tracee->was_overtaken = tracee->was_overtaken ||
				ptrace(PTRACE_INTERRUPT, tracee->key, 0, 0) ||
				ptrace(PTRACE_CONT, tracee->key, 0, 0) ||
				!stops_await_interrupt(stops, tracee->key);
}

void remote_syscall_end(struct remote_syscall *call, struct stops *stops)
{
	struct tracee *tracee = call->tracee;

	if (!call->has_blocked_signals)
		return;
	// If a handled signal has come meanwhile, the program's call may have to fail with EINTR.
	if (context_is_restart_undecided(&call->saved))
		run_to_signal_delivery(tracee, stops);
	else
		context_restart_call(&call->saved, tracee_blocked_call(tracee));
	if (has_been_replaced(tracee, stops))
		return;
	stub_restore_vectors(tracee->key, &call->saved_vectors);
	ptrace(PTRACE_SETSIGMASK, tracee->key, sizeof(call->saved_mask), &call->saved_mask);
	context_write(tracee->key, &call->saved);
}
