// record/sources/ptrace/call_rest.h: what is left to do of a system call that was interrupted. It
// knows which calls have a timeout, which move data until all is moved, and how each says so.
#pragma once

#include "record/sources/ptrace/context.h"

struct call_plan {
	uint64_t total; // The bytes that it would move unless interrupted; 0 if any number will do.
	uint64_t timeout; // As its arguments give it, or 0.
	long timeout_result; // If the rest cannot be given a shorter timeout; otherwise 0.
	// If it waits on a socket: the descriptor, and SO_RCVTIMEO or SO_SNDTIMEO. Otherwise 0.
	int socket, timeout_option;
	bool is_cut_for_good; // It has returned early, and no further call can make up for that.
};

// `result` is what the call has returned.
struct call_plan call_plan_rest(pid_t tid, const struct system_call *call, long result);

// The call that does the rest. It needs `data`, which this fills, at the address `memory`.
// `time_left` is UINT64_MAX if there is no timeout.
struct system_call call_build_rest(pid_t tid, const struct system_call *call, uint64_t done,
				   uint64_t time_left, uint64_t memory, byte_buffer *data);

// Whether the kernel itself resumes the call exactly.
bool call_is_safe_to_interrupt(long number);
