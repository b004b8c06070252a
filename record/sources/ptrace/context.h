// record/sources/ptrace/context.h: a stopped thread's registers, and the system call convention.
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include "unwind/arch.h"

struct thread_context {
	struct user_regs_struct raw;
};

enum {
	CALL_ARGUMENTS = 4
};

// False if the thread is gone, or is a 32-bit one.
bool context_read(pid_t tid, struct thread_context *out);
bool context_write(pid_t tid, const struct thread_context *context);
struct registers context_registers(const struct thread_context *context);

struct bytes context_call_instruction(void);
// `instruction` is the address of a system call instruction.
void context_set_call(struct thread_context *context, uint64_t instruction, long number,
		      const uint64_t *arguments);
long context_call_result(const struct thread_context *context);

// Makes a call that failed with EINTR start again when the thread resumes. False if there is none.
bool context_hide_interruption(struct thread_context *context);
// The kernel restarts an interrupted call only when the thread resumes from that same stop. After a
// remote call it no longer does, so this rewinds the registers as the kernel would have.
void context_restart_call(struct thread_context *context);
