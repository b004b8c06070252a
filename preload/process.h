// preload/process.h: starts and ends the sampling of a process.
#pragma once

#include "preload/library.h"

// Sets the ids of the calling process, which is new.
void process_init(struct sampled_process *process, const struct sampled_process *parent);
void process_after_fork(void); // In a child that has a copy of the memory.

// Sends the last message of the calling thread's program, which is about to exit or to exec.
void process_report_end(struct sampled_thread *thread, enum message_kind kind);
void process_before_exit(void);

// For good, in this process and all that it starts. The library then makes no system call.
void process_stop_sampling(enum omission reason);
