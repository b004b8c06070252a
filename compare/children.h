// compare/children.h: runs functions in child processes, with their output hidden, and waits for
// them, for Ctrl-C or for a deadline.
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "os/output_tail.h"

enum {
	MAX_CHILDREN = 2
};

struct child {
	pid_t pid; // 0 once it has ended.
	int status; // As a shell gives it.
	struct output_tail output;
};

struct children {
	int signals;
	sigset_t inherited_mask;
	struct child all[MAX_CHILDREN];
	size_t count; // Started since the last wait.
};

// Takes over the signals that would end hwprof.
MUST_USE struct error *children_init(struct children *children);
void children_release_signals(struct children *children); // No child may be started afterwards.
void children_deinit(struct children *children);

// The child is in a session of its own, and exits with the function's result.
MUST_USE struct error *children_start(struct children *children, int (*run)(void *context),
				      void *context);

enum children_end {
	CHILDREN_SUCCEEDED,
	CHILDREN_FAILED,
	CHILDREN_INTERRUPTED,
	CHILDREN_TIMED_OUT,
};

// Waits for all that were started. If one fails, *failed is that one, and the rest are ended.
enum children_end children_wait(struct children *children, uint64_t deadline,
				const struct child **failed);

// Zeroed memory that children share with their parent.
void *shared_memory_create(size_t size);
void shared_memory_destroy(void *memory, size_t size); // Accepts NULL.
