// record/python/reader.h: captures the Python frames of a thread that is stopped or blocked.
#pragma once

#include "record/python/finder.h"

// All zeros to begin with.
struct python_reader {
	struct python_finder finder;
	struct python_memo *memo;
	byte_buffer capture;
};

void python_reader_deinit(struct python_reader *reader);

// Lends the capture until the next call. It is empty unless the process runs Python. `maps` is the
// text of the thread's file in /proc, and `thread_pointer` is 0 if it is not known.
struct memory_range python_reader_capture(struct python_reader *reader, pid_t tid, const char *maps,
					  uint64_t thread_pointer);
