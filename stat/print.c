#include "stat/print.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "stat/line.h"

static struct stat_line line_of(const struct results *results, size_t aggregate, size_t index)
{
	const struct event *event = &results->plan->events.items[index];
	const struct result *result = results_at(results, aggregate, index);
	struct stat_line line = {
		.aggregate = results->aggregation->all.items[aggregate].label,
		.cpu_count = result->counters,
		.event = event->name,
		.unit = event->unit,
		.value = result->value.mean,
		.decimals = event->scale == floor(event->scale) ? 0 : 2,
		.has_spread = result->value.runs > 1,
		.spread = average_spread(&result->value),
		.running = result->running / result->value.runs,
		.running_share = result->enabled ? 100.0 * result->running / result->enabled : 100,
	};

	if (event_counts_nanoseconds(&event->attr)) {
		line.value /= NS_PER_MS;
		line.unit = "msec";
		line.decimals = 2;
	}
	if (isnan(line.value))
		line.absence =
			results->plan->refusals.items[index] ? "<not supported>" : "<not counted>";
	return line;
}

static void print_count(const struct results *results, size_t aggregate, size_t index,
			const double *values, uint64_t time, const struct layout *layout)
{
	struct stat_line line = line_of(results, aggregate, index);

	// As when the event belongs to another CPU of the socket.
	if (!line.cpu_count && results->aggregate_count > 1 &&
	    !results->plan->refusals.items[index])
		return;
	line.time = time;
	line.figure = derive(&results->plan->events, values, index, results->elapsed.mean);
	line_print(&line, layout);
}

// Enough for three significant digits, and at least two.
static int decimals_for(double value)
{
	return isnormal(value) ? fmin(fmax(2 - floor(log10(fabs(value))), 2), 12) : 2;
}

// Programs get a metric as perf gives its extra ones: a line with only the last two fields.
static void print_metric(const struct planned_metric *metric, const struct average *average,
			 struct stat_line line, const struct layout *layout)
{
	const char *unit = metric->definition->unit;
	AUTO(free) char *field = mem_printf("%s%s%s", unit, *unit ? "  " : "", metric->name);

	line.has_spread = average->runs > 1;
	line.spread = average_spread(average);
	if (layout_is_for_people(layout)) {
		line.event = metric->definition->label;
		line.unit = unit;
		line.value = average->mean;
		line.decimals = decimals_for(average->mean);
		line.absence = isnan(average->mean) ? "<unknown>" : NULL;
	} else {
		line.figure = (struct derived){ average->mean, field, decimals_for(average->mean),
						false };
	}
	line_print(&line, layout);
}

static void print_group(const struct results *results, size_t aggregate,
			const struct planned_group *group, uint64_t time,
			const struct layout *layout)
{
	const struct metric_group *definition = &group->chosen->group;
	const char *verdict = results_verdict(results, aggregate, group);
	bool has_prose = layout_is_for_people(layout) && !time;
	struct stat_line line = { .time = time,
				  .aggregate = results->aggregation->all.items[aggregate].label,
				  .running_share = 100 };

	for (size_t i = 0; i < definition->events.count; i++)
		line.cpu_count =
			MAX(line.cpu_count,
			    results_at(results, aggregate, group->first_event + i)->counters);
	if (has_prose)
		fputc('\n', layout->out);
	for (size_t i = 0; i < metric_group_size(definition); i++) {
		size_t metric = group->first_metric + i;

		print_metric(&results->plan->metrics.items[metric],
			     results_metric(results, aggregate, metric), line, layout);
	}
	if (has_prose && verdict) {
		AUTO(free) char *printable = text_printable(verdict);

		fprintf(layout->out, "\n %s\n", printable);
	}
}

void stat_print_counts(const struct results *results, uint64_t time, const struct layout *layout)
{
	size_t events = results->plan->events.count, aggregates = results->aggregate_count;
	AUTO(free) double *values = mem_array(aggregates * events, sizeof(*values));
	// perf keeps the lines of a core or a socket together, and otherwise those of an event.
	bool is_by_aggregate = layout->aggregation_mode == AGGREGATE_BY_CORE ||
			       layout->aggregation_mode == AGGREGATE_BY_SOCKET;

	for (size_t i = 0; i < aggregates * events; i++)
		values[i] = results->counts.items[i].value.mean;
	for (size_t i = 0; i < aggregates * events; i++) {
		size_t aggregate = is_by_aggregate ? i / events : i % aggregates;
		size_t event = is_by_aggregate ? i % events : i / aggregates;

		print_count(results, aggregate, event, values + aggregate * events, time, layout);
	}
	for (size_t aggregate = 0; aggregate < aggregates; aggregate++) {
		vector_each (group, &results->plan->groups)
			print_group(results, aggregate, group, time, layout);
	}
}

void stat_print_heading(const char *subject, unsigned runs, FILE *out)
{
	fprintf(out, "\n Performance counter stats for %s", subject);
	if (runs > 1)
		fprintf(out, " (%u runs)", runs);
	fputs(":\n\n", out);
}

void stat_print_times(const struct results *results, const struct trace_end *last_end,
		      bool is_attached, FILE *out)
{
	const struct average *elapsed = &results->elapsed;

	if (elapsed->runs > 1) {
		fprintf(out, "\n%18.6f +- %.6f seconds time elapsed  ( +-%6.2f%% )\n\n",
			elapsed->mean / NS_PER_SECOND, average_error(elapsed) / NS_PER_SECOND,
			average_spread(elapsed));
		return;
	}
	fprintf(out, "\n%18.9f seconds time elapsed\n\n", elapsed->mean / NS_PER_SECOND);
	if (last_end->flags & END_HAS_CPU_TIME)
		fprintf(out, "%18.9f seconds user\n%18.9f seconds sys%s\n\n",
			(double)last_end->user_time / NS_PER_SECOND,
			(double)last_end->system_time / NS_PER_SECOND,
			is_attached ? " (both without child processes)" : "");
	else if (last_end->flags & END_HAS_TOTAL_TIME)
		fprintf(out,
			"%18.9f seconds user and sys, with processes that nobody waited for\n\n",
			(double)last_end->total_time / NS_PER_SECOND);
}

static bool is_same_cause(const struct error *a, const struct error *b)
{
	return a && b && strcmp(a->message, b->message) == 0;
}

// Consecutive events that were refused for the same reason share one note.
void stat_explain_refusals(const struct count_plan *plan, const struct diagnostics *diagnostics)
{
	struct error *const *refusals = plan->refusals.items;

	for (size_t first = 0, end; first < plan->events.count; first = end) {
		const char *name = plan->events.items[first].name;

		for (end = first + 1; end < plan->events.count; end++) {
			if (!is_same_cause(refusals[first], refusals[end]))
				break;
		}
		if (!refusals[first])
			continue;
		if (refusals[first]->code)
			note(diagnostics, NOTE_INFO, "%s", refusals[first]->message);
		else if (end - first > 1)
			note(diagnostics, NOTE_INFO, "%s and the next %zu are not supported: %s",
			     name, end - first - 1, refusals[first]->message);
		else
			note(diagnostics, NOTE_INFO, "%s is not supported: %s", name,
			     refusals[first]->message);
	}
}

void stat_explain_counts(const struct results *results, const struct diagnostics *diagnostics)
{
	bool is_scaled = false, was_starved = false, was_idle = false, lacks_metric = false;

	stat_explain_refusals(results->plan, diagnostics);
	vector_each (result, &results->counts) {
		bool is_missing = result->counters && isnan(result->value.mean);

		is_scaled |= !is_missing && result->running < result->enabled * 0.99995;
		was_starved |= is_missing && result->running < result->enabled;
		was_idle |= is_missing && result->running == result->enabled;
	}
	vector_each (metric, &results->metrics)
		lacks_metric |= isnan(metric->mean);
	if (lacks_metric)
		note(diagnostics, NOTE_INFO,
		     "a metric is unknown when one of its counts is missing, "
		     "or it would divide by 0");
	if (is_scaled)
		note(diagnostics, NOTE_INFO,
		     "events took turns on the counters: a count with (N%%) is scaled up from that "
		     "share of the time");
	if (was_starved)
		note(diagnostics, NOTE_INFO,
		     "<not counted>: an event never got a counter; count fewer, or for longer");
	if (was_idle)
		note(diagnostics, NOTE_INFO,
		     "<not counted>: the target did not run there in that time");
}
