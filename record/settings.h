// record/settings.h: what the user asks of a recording.
#pragma once

#include "events/event.h"
#include "format/rows.h"
#include "os/run_loop.h"
#include "record/period_folder.h"

#define OFF_CPU_EVENT "off-cpu"

enum {
	DEFAULT_FREQUENCY = 999,
	DEFAULT_HEAP_INTERVAL = 512 << 10,
	MAX_STACK_COPY = 65528, // The kernel cuts it further, to fit a record's 16-bit size.
};

enum sampler_choice {
	SAMPLER_AUTO,
	SAMPLER_PERF,
	SAMPLER_PTRACE
};

struct record_settings {
	char *const *command; // It may be empty, if there is a target.
	struct target target;
	uint64_t delay, duration; // In nanoseconds, or 0.
	const char *output; // "-" for standard output.
	uint64_t rotate; // Unless it is 0, `output` is a folder with a file for each such time.
	struct retention keep;

	uint64_t repeat; // Runs of the command.

	event_list events; // Empty for the default.
	const char *metrics; // Formulas over those events, or NULL.
	uint64_t frequency, period; // At most one of them is set.
	bool off_cpu;
	bool every_wait; // Frequent short ones are not sampled.
	uint64_t heap_interval; // Mean bytes between two samples of the heap, or 0 for none.
	bool thins_heap_samples; // Where they would come too fast.
	enum trace_call_graph call_graph;
	uint64_t branch_filter; // As branch_sample_type; 0 for no branches.
	bool data_addresses, latencies;
	uint64_t stack_copy, ring_size; // 0 leaves the choice to hwprof.
	bool omit_arguments;
	enum sampler_choice sampler;
	struct measurer extra; // Takes part in each run, after the sampler. Its ops may be NULL.
};

// With the heap, other events are sampled only if an option speaks of them.
static inline bool settings_ask_only_for_heap(const struct record_settings *settings)
{
	return settings->heap_interval && !settings->events.count && !settings->frequency &&
	       !settings->period && !settings->off_cpu && !settings->branch_filter &&
	       !settings->data_addresses && !settings->latencies;
}
