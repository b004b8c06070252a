// record/sources/ptrace/thread_files.h: reads what /proc says of a thread at each sample. Opening a
// file there costs more than reading it, so those of the latest threads stay open.
#pragma once

#include <sys/types.h>

#include "base/bytes.h"

enum thread_file {
	THREAD_NAME,
	THREAD_MAPS,
	THREAD_SCHEDULE,
	THREAD_CALL,
	THREAD_FILE_KINDS
};

enum {
	THREADS_WITH_OPEN_FILES = 64
};

// All zeros is empty.
struct thread_files {
	struct open_thread {
		pid_t tid;
		int fds[THREAD_FILE_KINDS];
	} threads[THREADS_WITH_OPEN_FILES];
	byte_buffer text;
};

// Lends the text until the next call. It is empty if the thread is gone.
char *thread_files_read(struct thread_files *files, pid_t pid, pid_t tid, enum thread_file kind);
// Call it when a thread ends or calls exec, which makes its open files stale.
void thread_files_close(struct thread_files *files, pid_t tid);

// Exact while the thread is stopped. 0 if it is gone.
uint64_t thread_cpu_time(pid_t tid);
