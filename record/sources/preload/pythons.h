// record/sources/preload/pythons.h: tells the library in a process that it runs Python, and what
// the layout is (preload/python.c).
#pragma once

#include "record/python/finder.h"
#include "record/sources/preload/inbox.h"
#include "record/sources/preload/tasks.h"

// For mappings that the library has sent. Other messages are passed over.
void pythons_answer_message(struct python_finder *finder, struct region *region,
			    const struct received_message *received);
// For the pending snapshots, which show a Python that has been loaded with dlopen.
void pythons_answer_snapshots(struct python_finder *finder, struct region *region,
			      const struct preloaded_tasks *tasks);
