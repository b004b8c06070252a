// os/output_tail.h: hides what a child process prints, and keeps the end of it.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

enum {
	OUTPUT_TAIL_SIZE = 16 << 10
};

struct output_tail {
	int fd; // To poll; -1 before it is opened, and once all writers have closed the pipe.
	byte_buffer kept;
};

#define OUTPUT_TAIL_CLOSED ((struct output_tail){ .fd = -1 })

// *writing is for the child. The caller closes it after the fork.
MUST_USE struct error *output_tail_open(struct output_tail *tail, int *writing);
// In the child: it gets no input, and its errors go to the pipe.
void output_tail_enter(const struct output_tail *tail, int writing);
void output_tail_read(struct output_tail *tail); // Does not block.
void output_tail_deinit(struct output_tail *tail);
