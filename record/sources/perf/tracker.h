// record/sources/perf/tracker.h: handles the records that describe processes. It runs on a thread
// of its own, so that it can open a short-lived process's files while they are still there.
#pragma once

#include "record/bpf/pythons.h"
#include "record/mapped_file.h"
#include "record/sources/perf/channel.h"

struct awaited_arguments {
	uint32_t pid;
	uint64_t give_up_at;
};

struct tracker {
	struct channel *channel;
	struct perf_event_attr attr;
	bool keeps_arguments;
	uint64_t last_time; // Of the record that was read last.
	VECTOR(struct awaited_arguments) awaited;
	struct recent_files files;
	struct bpf_pythons pythons;
};

// Fills in `attr`, the event that yields those records, and returns their handler.
struct drain_handler tracker_init(struct tracker *tracker, struct channel *channel,
				  const struct capture_program *program, bool keeps_arguments);
void tracker_deinit(struct tracker *tracker);

// An event that counts nothing, and writes only the records that are then asked of it.
struct perf_event_attr tracker_dummy_attr(void);
