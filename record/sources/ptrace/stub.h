// record/sources/ptrace/stub.h: the code in which a thread makes a system call for the tracer.
//
// Normally the tracer takes the thread back as soon as the call returns. If the tracer is gone by
// then, the thread runs on through the stub, which restores its registers and signal mask from a
// frame below its stack, as the return from a signal handler does.
//
// The stub is written over the last bytes of the process's vDSO, which are padding or section
// headers. That needs no system call of the process, and changes none of its mappings.
#pragma once

#include "record/sources/ptrace/context.h"

// What the stub adds to the result register that it restores: the call's result, within limits.
struct result_limits {
	int64_t lowest, highest;
};

// Vector registers that a system call clobbers: those of SVE.
struct vector_state {
	size_t size; // 0 if none are live.
	_Alignas(16) uint8_t bytes[2304];
};

// Returns the stub's address, or 0 if it could not be written. The thread must be stopped.
uint64_t stub_install(pid_t tid, uint64_t vdso_end);

// False if the thread has state that the stub could not restore.
bool stub_save_vectors(pid_t tid, struct vector_state *out);
void stub_restore_vectors(pid_t tid, struct vector_state *vectors);

// Appends the frame, at which sp must point when the stub is entered. It must be aligned to 16.
void stub_build_frame(pid_t tid, const struct thread_context *context,
		      const struct vector_state *vectors, uint64_t signal_mask,
		      struct result_limits limits, byte_buffer *out);
