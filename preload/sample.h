// preload/sample.h: each thread's timer, and the handler that takes a sample when it fires.
#pragma once

#include "preload/message.h"

// Installs the handler. glibc installs its own when it first creates a thread; calling this again
// puts ours in front of that one.
void sample_claim_signal(void);

// For the calling thread. If it cannot have a timer, the recorder is told why.
void sample_start_timer(struct sampled_thread *thread);
void sample_stop_timer(struct sampled_thread *thread); // For any thread of the calling process.

// Begins a message that has the calling thread's CPU time.
struct message_writer sample_begin_message(enum message_kind kind, struct sampled_thread *thread);

// Reports the CPU time that it took to load the program, as a sample at the first instruction.
void sample_loading(struct sampled_thread *thread, uint64_t cpu_time);
