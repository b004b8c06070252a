// preload/thread.h: starts and ends the sampling of each thread.
#pragma once

#include "preload/library.h"

struct thread_memory *thread_memory_take(void); // NULL if there is none to be had.
void thread_memory_release(struct thread_memory *memory);

// Makes it the calling thread's, with its signal stack. The thread's stack ends at `stack_top`.
void thread_memory_adopt(struct thread_memory *memory, uintptr_t stack_top, size_t stack_size);

// Starts to sample the calling thread, whose stack is set already, and tells the recorder.
void thread_start(struct sampled_thread *thread, struct sampled_process *process, pid_t parent_pid,
		  pid_t parent_tid);
void thread_end(struct sampled_thread *thread);
void thread_on_exit(void *memory); // The destructor of library.thread_key.
