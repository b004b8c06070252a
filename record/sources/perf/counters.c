#include "record/sources/perf/counters.h"

#include "base/cursor.h"
#include "record/task_probe.h"

enum {
	PRUNING_STEP = 1024
};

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
		struct last_value *last = intern_item(&counters->last_values,
						      { id, attr->inherit ? observed->tid : 0 });
		struct observed_member member = { value >= last->value ? value - last->value
								       : value,
						  ids->items[known].index };

		last->value = value;
		last->thread_is_gone = false;
		if (member.period)
			vector_push(&counters->members, member);
	}
	sample->has_members = true;
	sample->members =
		(struct bytes){ (const uint8_t *)counters->members.items,
				counters->members.count * sizeof(struct observed_member) };
	sample->counter_values = (struct bytes){ 0 };
}

// A thread that has just ended may still have samples in a ring, so its values go only next time.
void counters_prune(struct counters *counters)
{
	last_value_table kept = { 0 };

	if (counters->last_values.count < counters->count_after_pruning * 5 / 4 + PRUNING_STEP)
		return;
	vector_each (last, &counters->last_values) {
		if (last->thread_is_gone)
			continue;
		last->thread_is_gone = task_is_gone(last->key.tid);
		*intern_item(&kept, last->key) = *last;
	}
	intern_free(&counters->last_values);
	counters->last_values = kept;
	counters->count_after_pruning = kept.count;
}

void counters_deinit(struct counters *counters)
{
	intern_free(&counters->last_values);
	vector_free(&counters->members);
}
