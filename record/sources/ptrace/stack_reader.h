// record/sources/ptrace/stack_reader.h: copies the stack of a thread in another process.
//
// It copies from sp to the end of the mapping. If the thread has left one stack for another, to
// handle a signal or to run a fiber or Go's runtime, it copies the one that was left too.
#pragma once

#include "record/python/reader.h"
#include "record/sources/ptrace/context.h"
#include "unwind/go_thread.h"

enum {
	MAX_STACK_READ = 12 << 20, // For one sample, over all its ranges.
	MAX_STACK_RANGES = 2 + GO_SPAN_COUNT // With the red zone and Python's frames.
};

// All zeros to begin with.
struct stack_reader {
	byte_buffer memory;
	struct memory_range ranges[MAX_STACK_RANGES];
	uint64_t register_words[MAX_REGISTERS];
	struct python_reader python;
};

void stack_reader_deinit(struct stack_reader *reader);

struct stack_source {
	pid_t tid;
	const char *maps; // The text of its /proc/PID/maps.
	const struct registers *registers;
	const struct thread_context *context; // NULL if the thread is blocked, and not stopped.
	uint64_t first_sp; // Where its stack was when it was first seen, or 0.
};

// Each fills in its part of the sample, and lends the memory until the next call.
void stack_reader_registers(struct stack_reader *reader, const struct registers *registers,
			    struct observed_sample *out);
void stack_reader_copy(struct stack_reader *reader, const struct stack_source *source,
		       struct observed_sample *out);

// False unless it is a thread of a Go program.
bool stack_find_go_thread(pid_t tid, const struct thread_context *context, struct go_thread *out);
