#include "stat/regions_print.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "stat/line.h"
#include "stat/print.h"

// One region in the shape of an ordinary count, which print.c knows how to show.
struct region_results {
	struct aggregation aggregation;
	struct results results;
};

static void region_results_deinit(struct region_results *region)
{
	results_deinit(&region->results);
	aggregation_deinit(&region->aggregation);
}

static void gather(const struct regions *regions, const struct region_total *total,
		   struct region_results *out)
{
	SCOPED(totals_deinit)
	struct totals totals =
		totals_create(1, regions->plan->events.count, regions_counted_time(regions, total));
	const char *name = strings_text(&regions->names, total->key.name);

	intern_item(&out->aggregation.all, { 0 })->label =
		total->thread_label ? mem_printf("%s:%s", name, total->thread_label)
				    : mem_strdup(name);
	out->results = (struct results){ .plan = regions->plan,
					 .aggregation = &out->aggregation,
					 .aggregate_count = 1 };
	for (size_t i = 0; i < totals.event_count; i++)
		*totals_at(&totals, 0, i) = regions_count(regions, total, i);
	results_add(&out->results, &totals);
}

static void print_region_heading(const struct region_total *total, const char *label, FILE *out)
{
	AUTO(free) char *printable = text_printable(label);

	fprintf(out, "\n Region '%s': %s call%s in %s thread%s, %s\n\n", printable,
		units_count(total->calls).text, units_plural(total->calls),
		units_count(total->threads).text, units_plural(total->threads),
		units_duration(total->time).text);
}

static void print_total(const char *aggregate, const char *name, const char *unit, uint64_t value,
			const struct layout *layout)
{
	struct stat_line line = {
		.aggregate = aggregate,
		.event = name,
		.unit = unit,
		.value = value,
		.running_share = 100,
	};

	line_print(&line, layout);
}

static void print_region(const struct regions *regions, const struct region_total *total,
			 const struct layout *layout)
{
	SCOPED(region_results_deinit) struct region_results region = { 0 };

	gather(regions, total, &region);

	const char *label = region.aggregation.all.items[0].label;

	if (layout_is_for_people(layout)) {
		print_region_heading(total, label, layout->out);
	} else {
		print_total(label, "calls", NULL, total->calls, layout);
		print_total(label, "duration_time", "ns", total->time, layout);
	}
	stat_print_counts(&region.results, 0, layout);
}

static void print_cost(const struct regions *regions, const struct layout *layout)
{
	if (!layout_is_for_people(layout)) {
		print_total("", "markers", NULL, regions->markers, layout);
		print_total("", "marker_time", "ns", regions->marker_time, layout);
		print_total("", "setup_time", "ns", regions->setup_time, layout);
		return;
	}
	fprintf(layout->out,
		"\n %s marker%s took %s on average, and setting up %s thread%s took %s.\n\n",
		units_count(regions->markers).text, units_plural(regions->markers),
		units_duration((double)regions->marker_time / regions->markers).text,
		units_count(regions->threads).text, units_plural(regions->threads),
		units_duration(regions->setup_time).text);
}

void regions_print(const struct regions *regions, const struct stat_settings *settings)
{
	struct layout layout = settings->layout;

	layout.aggregation_mode =
		layout_is_for_people(&layout) ? AGGREGATE_ALL : AGGREGATE_BY_REGION;
	vector_each (total, &regions->totals)
		print_region(regions, total, &layout);
	if (regions->markers)
		print_cost(regions, &layout);
	fflush(layout.out);
}

static const char *failure_cause(uint64_t code)
{
	if (code == EBADF)
		return "the program closed its descriptor";
	if (code == EMFILE)
		return "the program ran out of descriptors; "
		       "raise `ulimit -n`, or count fewer events";
	return strerror(code);
}

// NULL if the count needs no comment.
static const char *missing_cause(const struct shared_region_event *event,
				 const struct region_count *count)
{
	if (count->error)
		return failure_cause(count->error);
	if (count->sum.running == count->sum.enabled)
		return NULL;
	if (event->is_unscalable)
		return "it serves one kind of core; keep the program there with taskset, and count "
		       "few events";
	return count->sum.running ? NULL
				  : "it never got a counter; count fewer events, or for longer";
}

void regions_explain(const struct regions *regions, const struct diagnostics *diagnostics)
{
	const struct count_plan *plan = regions->plan;
	bool is_scaled = false;

	stat_explain_refusals(plan, diagnostics);
	for (size_t i = 0; i < plan->events.count; i++) {
		const char *cause = NULL;

		if (plan->refusals.items[i])
			continue;
		vector_each (total, &regions->totals) {
			const struct region_count *count = &total->counts[i];
			const char *missing =
				missing_cause(&regions->shared_region->events[i], count);

			cause = cause ?: missing;
			is_scaled |= !missing && count->sum.running < count->sum.enabled;
		}
		if (cause)
			note(diagnostics, NOTE_WARNING, "%s was not counted in some regions: %s",
			     plan->events.items[i].name, cause);
	}
	if (is_scaled)
		note(diagnostics, NOTE_INFO,
		     "a count with (N%%) is scaled up from that share of the region's time");
}
