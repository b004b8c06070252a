#include "record/sources/perf/counters.h"

#include "base/cursor.h"

static void skip_times(struct cursor *values, uint64_t format)
{
	uint64_t times = format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);

	cursor_array(values, __builtin_popcountll(times), sizeof(uint64_t));
}

void counters_apply(struct counters *counters, const event_id_table *ids,
		    const struct perf_event_attr *attr, struct observation *observed)
{
	struct observed_sample *sample = &observed->sample;
	struct cursor values = cursor_over(sample->counter_values);
	uint64_t format = attr->read_format;
	bool is_group = format & PERF_FORMAT_GROUP;

	if (!values.size || !(format & PERF_FORMAT_ID))
		return;
	counters->members.count = 0;
	if (is_group) {
		cursor_le64(&values); // Their number.
		skip_times(&values, format);
	}
	while (cursor_left(&values)) {
		uint64_t value = cursor_le64(&values);

		skip_times(&values, is_group ? 0 : format);
		uint64_t id = cursor_le64(&values);
		uint32_t known = intern_find(ids, id);

		cursor_bytes(&values, format & PERF_FORMAT_LOST ? sizeof(uint64_t) : 0);
		if (known == INTERN_NONE)
			continue;
		// An inherited counter counts for each thread apart, and from 0 for a reused tid.
		uint64_t *last = &intern_item(&counters->last_values,
					      { id, attr->inherit ? observed->tid : 0 })
					  ->value;
		struct observed_member member = { value >= *last ? value - *last : value,
						  ids->items[known].index };

		*last = value;
		if (member.period)
			vector_push(&counters->members, member);
	}
	sample->has_members = true;
	sample->members =
		(struct bytes){ (const uint8_t *)counters->members.items,
				counters->members.count * sizeof(struct observed_member) };
	sample->counter_values = (struct bytes){ 0 };
}

void counters_deinit(struct counters *counters)
{
	intern_free(&counters->last_values);
	vector_free(&counters->members);
}
