// preload/sample.h: each thread's timer, and the handler that takes a sample when it fires.
#pragma once

#include "preload/message.h"

// Installs the handler. glibc installs its own when it first creates a thread; calling this again
// puts ours in front of that one.
void sample_claim_signal(void);

// For the calling thread. If it cannot have a timer, the recorder is told why.
void sample_start_timer(struct sampled_thread *thread);
void sample_stop_timer(struct sampled_thread *thread); // For any thread of the calling process.

// Begins a message with all the CPU time that the calling thread has not yet reported.
struct message_writer sample_begin_last_message(enum message_kind kind,
						struct sampled_thread *thread);

// Reports the CPU time that it took to load the program, as a sample at the first instruction.
void sample_loading(struct sampled_thread *thread, uint64_t cpu_time);
