// record/sources/ptrace/context.h: a stopped thread's registers, and the system call convention.
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include "unwind/arch.h"

enum {
	RED_ZONE = 128, // Below sp, and still in use.
	CALL_ARGUMENTS = 6
};

struct thread_context {
	struct user_regs_struct raw;
};

struct system_call {
	long number;
	uint64_t arguments[CALL_ARGUMENTS];
};

// A call in which a thread sleeps, as /proc shows it.
struct blocked_call {
	struct system_call call;
	uint64_t sp, pc;
};

// False if the thread is gone, or is a 32-bit one.
bool context_read(pid_t tid, struct thread_context *out);
bool context_write(pid_t tid, const struct thread_context *context);
struct registers context_registers(const struct thread_context *context);
uint64_t context_sp(const struct thread_context *context);
uint64_t context_thread_pointer(pid_t tid, const struct thread_context *context); // Or 0.
// Where Go keeps its `g`, if this is a Go thread: in a register, or else at this address if not 0.
uint64_t context_go_register(const struct thread_context *context);
uint64_t context_go_slot(const struct thread_context *context);

// Points the thread at a system call instruction, with that call in its registers.
void context_set_call(struct thread_context *context, uint64_t pc, uint64_t sp,
		      const struct system_call *call);
long context_call_result(const struct thread_context *context);
void context_set_result(struct thread_context *context, long result);
// Whether a result means that a signal has interrupted the call. Only EINTR is seen by the program:
// with the others, the kernel restarts the call unless a handler runs.
bool result_is_interruption(long result);

enum returning_call {
	RETURNS_FROM_NO_CALL,
	RETURNS_FROM_KNOWN_CALL,
	RETURNS_FROM_UNKNOWN_CALL, // Its result has overwritten an argument.
};

// The call from which the thread was returning when it stopped. `seen` is the call in which it was
// blocked just before, or NULL.
enum returning_call context_returning_call(pid_t tid, const struct thread_context *context,
					   const struct blocked_call *seen,
					   struct system_call *out);

// Changes the registers as the kernel does to restart an interrupted call, if there is one.
void context_restart_call(struct thread_context *context, const struct blocked_call *seen);
// Whether the kernel can still choose, from these registers alone, between restarting a call and
// EINTR. It does so when the thread resumes from a stop for a signal or for PTRACE_INTERRUPT.
bool context_is_restart_undecided(const struct thread_context *context);
