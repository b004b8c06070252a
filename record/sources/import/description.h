// record/sources/import/description.h: what a perf.data file says about its recording: the events,
// the host, build ids and tracepoint formats. A file has these in its header and feature sections,
// and a pipe has them in records of perf's own types.
#pragma once

#include "base/error.h"
#include "base/strings.h"
#include "record/sources/perf/counters.h"

enum {
	MAX_IMPORTED_EVENTS = 1 << 14
};

enum perf_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_KERNEL = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_CPU_MODEL = 8,
	FEATURE_COMMAND = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_DIRECTORY = 24,
	FEATURE_CLOCK = 29,
	FEATURE_LIMIT,
};

// Text is an id in `strings`.
struct description_event {
	struct perf_event_attr attr;
	uint32_t name;
};

struct description_entry {
	uint64_t key;
	uint32_t text;
};

// All zeros to begin with.
struct perf_description {
	struct strings strings;
	VECTOR(struct description_event) events;
	event_id_table ids;
	INTERN(struct description_entry) build_ids; // By path.
	INTERN(struct description_entry) tracepoint_names, tracepoint_formats,
		legacy_names; // By config.

	uint32_t texts[FEATURE_LIMIT]; // By feature, for those that are plain text.
	uint32_t cpu_count;
	uint64_t clock_time, wall_time; // One instant on both clocks, if the file gives it.
	bool is_part_of_directory;
};

void description_deinit(struct perf_description *description);

MUST_USE struct error *description_add_event(struct perf_description *description,
					     struct bytes attr, struct bytes ids);
// What is unknown or malformed is skipped.
void description_add_feature(struct perf_description *description, uint64_t feature,
			     struct bytes content);
MUST_USE struct error *description_add_record(struct perf_description *description,
					      struct bytes record);

// The index of the event that wrote one of the kernel's records, or INTERN_NONE.
uint32_t description_event_of(const struct perf_description *description, struct bytes record);
const char *description_text(const struct perf_description *description, enum perf_feature feature);
struct bytes description_build_id(struct perf_description *description, const char *path);
// Lends a name that no earlier event has. Call it once for each, in order.
const char *description_name_event(struct perf_description *description, size_t index);
const char *description_field_format(const struct perf_description *description, size_t index);
