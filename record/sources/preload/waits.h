// record/sources/preload/waits.h: for --off-cpu, polls the threads that have the library.
#pragma once

#include "record/sources/preload/tasks.h"

// All zeros to begin with.
struct wait_poller {
	struct thread_files files;
	struct stack_reader stacks;
};

void wait_poller_deinit(struct wait_poller *poller);
void wait_poller_poll(struct wait_poller *poller, struct preloaded_tasks *tasks);
