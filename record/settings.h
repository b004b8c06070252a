// record/settings.h: what the user asks of a recording.
#pragma once

#include "events/event.h"
#include "format/rows.h"

enum {
	DEFAULT_FREQUENCY = 999,
	MAX_STACK_COPY = 65528, // The kernel cuts it further, to fit a record's 16-bit size.
};

struct record_settings {
	char *const *command;
	const char *output; // "-" for standard output.

	uint64_t repeat; // Runs of the command.

	event_list events; // Empty for the default.
	uint64_t frequency, period; // One of them is 0.
	enum trace_call_graph call_graph;
	uint64_t stack_copy, ring_size; // 0 leaves the choice to hwprof.
	bool omit_arguments;
};
