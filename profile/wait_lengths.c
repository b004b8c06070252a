#include "profile/wait_lengths.h"

void waits_of_event(const struct view *view, uint32_t event, single_wait_list *out)
{
	const struct profile *profile = view->profile;
	bool are_all_waits = profile->events.items[event].flags & EVENT_OFF_CPU;
	AUTO(free)
	const struct view_bucket **shown = mem_array(profile->buckets.count, sizeof(void *));

	vector_each (bucket, &view->events[event].buckets) {
		if (are_all_waits || view_bucket_of(view, bucket)->key.wait)
			shown[bucket->bucket] = bucket;
	}
	vector_each (sample, &profile->samples) {
		if (shown[sample->bucket])
			vector_push(out, (struct single_wait){ shown[sample->bucket], sample->time,
							       sample->period / sample->stands_for,
							       sample->stands_for });
	}
}

static int compare_lengths(const void *left, const void *right)
{
	const struct single_wait *a = left, *b = right;

	return COMPARE(a->length, b->length);
}

// A percentile is the shortest wait that at least that share of the waits does not exceed.
struct wait_lengths *wait_lengths_by_row(const struct histogram *histogram)
{
	const struct view_bucket *buckets = histogram->event->buckets.items;
	struct wait_lengths *lengths = mem_array(histogram->rows.count + 1, sizeof(*lengths));
	AUTO(free) uint64_t *shorter = mem_array(histogram->rows.count + 1, sizeof(*shorter));
	AUTO(free) uint32_t *rows = mem_array(histogram->event->buckets.count, sizeof(*rows));
	SCOPED(vector_free) single_wait_list waits = { 0 };

	// Buckets that are in no row go to the extra item.
	for (size_t i = 0; i < histogram->event->buckets.count; i++)
		rows[i] = histogram->rows.count;
	vector_each (row, &histogram->rows) {
		vector_each (index, &row->buckets)
			rows[*index] = row - histogram->rows.items;
	}
	waits_of_event(histogram->view, histogram->event - histogram->view->events, &waits);
	vector_sort(&waits, compare_lengths);
	vector_each (wait, &waits)
		lengths[rows[wait->bucket - buckets]].count += wait->stands_for;
	vector_each (wait, &waits) {
		uint32_t id = rows[wait->bucket - buckets];
		struct wait_lengths *row = &lengths[id];

		if (shorter[id] < row->count - row->count / 2)
			row->median = wait->length;
		if (shorter[id] < row->count - row->count / 100)
			row->p99 = wait->length;
		row->longest = wait->length;
		row->is_estimate |= wait->stands_for > 1;
		shorter[id] += wait->stands_for;
	}
	return lengths;
}
