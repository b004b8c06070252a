// record/perf/decode.h: turns the kernel's records into observations, trusting none of their bytes.
#pragma once

#include <linux/perf_event.h>

#include "record/observation.h"

// Decodes a record that an event with these attributes wrote; the result points into it. False if
// it is malformed, or of no use to a profile. A sample's `event` is left for the caller to set.
bool perf_record_decode(struct bytes record, const struct perf_event_attr *attr,
			struct observation *out);

// The id of the event that wrote a record, or 0 if such records do not say.
uint64_t perf_record_id(struct bytes record, const struct perf_event_attr *attr);
