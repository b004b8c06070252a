#include "count/results.h"

void results_add(struct results *results, const struct tally *tally)
{
	results->place_count = tally->place_count;
	average_add(&results->elapsed, tally->elapsed);
	for (size_t i = 0; i < tally->place_count * tally->event_count; i++) {
		const struct event *event = &results->plan->events.items[i % tally->event_count];
		const struct count *count = &tally->counts[i];
		struct result *result = vector_slot(&results->counts, i);

		average_add(&result->value, count_value(count, event));
		result->enabled += count->enabled;
		result->running += count->running;
		result->counters = count->readings;
	}
}

void results_deinit(struct results *results)
{
	vector_free(&results->counts);
}
