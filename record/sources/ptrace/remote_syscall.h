// record/sources/ptrace/remote_syscall.h: makes a stopped thread execute system calls for us.
//
// It saves the thread's registers, its signal mask and a few bytes below its stack, points it at a
// system call instruction in the vDSO, lets it run to the call's exit, and restores all that.
//
// The program crashes if hwprof dies between `begin` and `end`. So nothing may allocate memory in
// between, as running out of it ends hwprof: reserve what is needed first.
#pragma once

#include "record/sources/ptrace/context.h"
#include "record/sources/ptrace/stops.h"

enum {
	REMOTE_SYSCALL_MEMORY = 96
};

struct remote_syscall {
	struct stops *stops;
	pid_t tid;
	uint64_t instruction;
	uint64_t memory; // The address of REMOTE_SYSCALL_MEMORY borrowed bytes of its stack.
	// Another stop came first, and is now in the backlog. No more calls are made.
	bool was_overtaken;

	struct thread_context saved;
	uint64_t saved_mask;
	uint8_t saved_memory[REMOTE_SYSCALL_MEMORY];
};

// `instruction` is the address of a system call instruction. Needs remote_syscall_end only if it
// succeeds.
bool remote_syscall_begin(struct remote_syscall *call, struct stops *stops, pid_t tid,
			  uint64_t instruction);
void remote_syscall_end(struct remote_syscall *call);

// Copies `size` bytes of `data` to `memory` before the call, and back after it. Returns the
// kernel's result, which is a negative errno on failure.
long remote_syscall_call(struct remote_syscall *call, long number,
			 const uint64_t arguments[CALL_ARGUMENTS], void *data, size_t size);
