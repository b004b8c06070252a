// record/sources/perf/decode.h: turns the kernel's records into observations, trusting none of
// their bytes.
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "record/observation.h"

struct perf_event_header perf_record_header(struct cursor *cursor);

enum trace_call_graph perf_call_graph(const struct perf_event_attr *attr);
bool perf_has_branches(const struct perf_event_attr *attr); // Not the calls of `--call-graph lbr`.
struct trace_event perf_event_row(const struct perf_event_attr *attr); // Without its texts.

// Decodes a record that an event with these attributes wrote; the result points into it. False if
// it is malformed, or of no use to a profile. A sample's `event` is left for the caller to set.
bool perf_record_decode(struct bytes record, const struct perf_event_attr *attr,
			struct observation *out);

// The id of the event that wrote a record, or 0 if such records do not say.
uint64_t perf_record_id(struct bytes record, const struct perf_event_attr *attr);
