#include "stat/results.h"

#include "base/clock.h"

static bool has_counted_sibling(const struct metric_group *group, const struct result *counts,
				size_t event)
{
	for (size_t i = 0; i < group->events.count; i++) {
		if (group->input_of.items[i] == group->input_of.items[event] && counts[i].running)
			return true;
	}
	return false;
}

static const char *evaluate(const struct results *results, size_t aggregate,
			    const struct planned_group *planned, double *values)
{
	const struct metric_group *group = &planned->chosen->group;
	const struct result *counts = results_at(results, aggregate, planned->first_event);
	AUTO(free) double *inputs = mem_array(group->events.count, sizeof(*inputs));

	for (size_t i = 0; i < group->events.count; i++) {
		// An input is a sum over PMUs, and one that serves other CPUs adds nothing here.
		bool is_elsewhere = !counts[i].enabled &&
				    !results->plan->refusals.items[planned->first_event + i] &&
				    has_counted_sibling(group, counts, i);

		inputs[i] = is_elsewhere ? 0 : counts[i].value.mean / group->events.items[i].scale;
	}
	return metric_group_evaluate(group, inputs, results->elapsed.mean / NS_PER_SECOND, values);
}

static void add_counts(struct results *results, const struct totals *totals)
{
	results->aggregate_count = totals->aggregate_count;
	average_add(&results->elapsed, totals->elapsed);
	for (size_t i = 0; i < totals->aggregate_count * totals->event_count; i++) {
		const struct event *event = &results->plan->events.items[i % totals->event_count];
		const struct count *count = &totals->counts[i];
		struct result *result = vector_slot(&results->counts, i);

		average_add(&result->value, count_value(count, event));
		result->enabled += count->enabled;
		result->running += count->running;
		result->counters = count->readings;
	}
}

// Each run has metrics of its own, so that they have a spread.
static void add_metrics(struct results *results, const struct totals *totals)
{
	const struct count_plan *plan = results->plan;
	SCOPED(results_deinit) struct results run = { .plan = plan };
	AUTO(free) double *values = mem_array(plan->metrics.count, sizeof(*values));

	add_counts(&run, totals);
	for (size_t aggregate = 0; aggregate < totals->aggregate_count; aggregate++) {
		vector_each (group, &plan->groups)
			evaluate(&run, aggregate, group, values + group->first_metric);
		for (size_t i = 0; i < plan->metrics.count; i++)
			average_add(
				vector_slot(&results->metrics, aggregate * plan->metrics.count + i),
				values[i]);
	}
}

void results_add(struct results *results, const struct totals *totals)
{
	add_counts(results, totals);
	add_metrics(results, totals);
}

void results_deinit(struct results *results)
{
	vector_free(&results->counts);
	vector_free(&results->metrics);
}

const char *results_verdict(const struct results *results, size_t aggregate,
			    const struct planned_group *group)
{
	AUTO(free) double *values = mem_array(results->plan->metrics.count, sizeof(*values));

	return evaluate(results, aggregate, group, values);
}
