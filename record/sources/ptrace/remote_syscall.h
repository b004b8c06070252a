// record/sources/ptrace/remote_syscall.h: makes a stopped thread execute system calls for us.
//
// The thread makes them in the stub (stub.h), with a frame from which it can restore itself. So the
// tracer may be killed at any moment.
#pragma once

#include "record/sources/ptrace/stops.h"
#include "record/sources/ptrace/stub.h"
#include "record/sources/ptrace/tracees.h"

struct remote_syscall {
	struct tracee *tracee;
	uint64_t memory; // The address of the bytes that were asked for, below the thread's stack.
	uint64_t frame;

	struct thread_context saved;
	struct vector_state saved_vectors;
	uint64_t saved_mask;
	bool has_blocked_signals;
};

enum remote_refusal {
	REMOTE_READY,
	REMOTE_NOT_NOW, // It is gone, or its stack has no room at the moment.
	REMOTE_NO_ACCESS,
	REMOTE_NO_STUB,
};

// Writes the frame, and changes nothing else. If the thread is left to itself, it resumes with the
// registers in `saved`, and with the result of its latest call added as `limits` say.
enum remote_refusal remote_syscall_prepare(struct remote_syscall *call, struct tracee *tracee,
					   const struct thread_context *saved, size_t memory_size,
					   struct result_limits limits);
// Sets the thread to make that call when it is next resumed, with `data` at `memory`.
bool remote_syscall_load(const struct remote_syscall *call, const struct system_call *request,
			 struct bytes data);

// The next three are for calls that do not block. `end` is needed if `begin` gives REMOTE_READY.
enum remote_refusal remote_syscall_begin(struct remote_syscall *call, struct tracee *tracee,
					 size_t memory_size);
// Copies `size` bytes of `data` to `memory` before the call, and back after it. Returns the
// kernel's result, which is a negative errno on failure. If another stop comes first, that goes to
// the backlog, the tracee is marked as overtaken, and this and later calls give -ESRCH.
long remote_syscall_call(struct remote_syscall *call, struct stops *stops,
			 struct system_call request, void *data, size_t size);
// This too may find the tracee overtaken.
void remote_syscall_end(struct remote_syscall *call, struct stops *stops);
