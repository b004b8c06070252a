#include "report/table/summary.h"

#include <string.h>
#include <sys/param.h>

#include "base/elide.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/jobs.h"
#include "profile/quality.h"
#include "report/table/heap_columns.h"

enum {
	LABEL_WIDTH = 9
};

PRINTF_LIKE(3)
static void print_fact(const struct output *output, const char *label, const char *format, ...)
{
	AUTO(free) char *text = FORMATTED(format);
	AUTO(free) char *printable = text_printable(text);

	fprintf(output->file, "%s%-*s%s", output->faint, LABEL_WIDTH, label, output->plain);
	print_elided(printable, output->width - LABEL_WIDTH, output->file);
	putc('\n', output->file);
}

// Such as " (4 ranks, summed)", or nothing for a single run.
static char *describe_merging(const struct profile *profile)
{
	SCOPED(jobs_free) job_list jobs = jobs_of(profile, 0, profile->inputs.count);
	size_t ranks = 0;

	vector_each (job, &jobs)
		ranks = MAX(ranks, job->runs.count);
	if (profile_is_rotated(profile) && ranks == 1)
		return mem_printf(" (%zu period%s)", jobs.count, units_plural(jobs.count));
	if (ranks > 1 && jobs.count > 1)
		return mem_printf(" (%zu runs of %s%zu ranks, summed)", jobs.count,
				  jobs.count * ranks == profile->runs.count ? "" : "up to ", ranks);
	if (profile->runs.count > 1)
		return mem_printf(" (%zu %s, summed)", profile->runs.count,
				  ranks > 1 ? "ranks" : "runs");
	if (profile->runs.items[0].row.flags & RUN_HAS_RANK)
		return mem_printf(" (rank %u)", profile->runs.items[0].row.rank);
	return mem_strdup("");
}

static void print_command(const struct profile *profile, const struct output *output)
{
	const struct run *first = profile->runs.items;
	bool all_alike = true;

	if (!profile->runs.count || (!first->row.command.size && run_was_launched(first)))
		return;
	vector_each (run, &profile->runs)
		all_alike &= bytes_equal(run->row.command, first->row.command);

	AUTO(free) char *command = text_command_line(first->row.command);
	AUTO(free) char *merging = describe_merging(profile);
	const char *others = all_alike ? "" : " and others";

	if (run_was_launched(first))
		print_fact(output, "Command", "%s%s%s", command, others, merging);
	else
		print_fact(output, "Target", "%s%s%s%s%s", run_scope_name(first),
			   *command ? ": " : "", command, others, merging);
}

static void print_timing(const struct profile *profile, const struct output *output)
{
	struct timing timing = timing_of(profile);
	struct quantity elapsed = units_duration(timing.elapsed);

	if (timing.has_elapsed && timing.has_cpu_time && timing.elapsed)
		print_fact(output, "Time", "%s elapsed, %s of CPU time, %.2f CPUs used",
			   elapsed.text, units_duration(timing.cpu_time).text,
			   (double)timing.cpu_time / timing.elapsed);
	else if (timing.has_elapsed)
		print_fact(output, "Time", "%s elapsed", elapsed.text);
}

static void print_span(const struct profile *profile, const struct output *output)
{
	uint64_t since = UINT64_MAX, until = 0;

	vector_each (run, &profile->runs) {
		uint64_t start = add_saturating(run->row.wall_start, run->span_from);

		since = MIN(since, start);
		until = MAX(until, add_saturating(start, run_selected_time(run)));
	}
	print_fact(output, "Span", "%s to %s", wall_clock_text(since).text,
		   wall_clock_text(until).text);
}

void summary_print_runs(const struct profile *profile, const struct output *output)
{
	print_command(profile, output);
	if (profile_is_rotated(profile))
		print_span(profile, output);
	print_timing(profile, output);
	if (profile_has_sampler(profile, PTRACE_SAMPLER)) // The usual one goes without saying.
		print_fact(output, "Sampler",
			   "ptrace: time in the kernel counts for the code that entered it");
}

static void print_idle_share(const struct view *view, uint32_t event, const struct output *output)
{
	const struct view_event *shown = &view->events[event];
	struct weight idle = { 0 };

	vector_each (at, &shown->buckets) {
		const struct profile_bucket *bucket = view_bucket_of(view, at);

		if (!view->profile->threads.items[bucket->key.thread].key.tid)
			weight_add(&idle, bucket->weight);
	}
	if (idle.period)
		print_fact(output, "Idle", "%s of that, under the command swapper",
			   units_share(idle.period, shown->total.period).text);
}

// Such as ", 1.20 s into the run", if there is one run to tell it of.
static char *describe_peak_time(const struct profile *profile, const struct profile_event *event)
{
	if (!(event->flags & EVENT_PEAK) || profile->heaps.count != 1 || !event->total.samples)
		return mem_strdup("");
	return mem_printf(", %s after the start",
			  units_duration(profile->heaps.items[0].peak_time).text);
}

static void print_heap_event(const struct view *view, uint32_t event, const struct output *output)
{
	const struct profile_event *row = &view->profile->events.items[event];
	struct weight kept = view->events[event].total;
	AUTO(free) char *total = heap_describe_total(row, kept);
	AUTO(free) char *time = describe_peak_time(view->profile, row);

	print_fact(output, "Heap", "%s%s; %s sample%s%s", total, time,
		   units_count(kept.samples).text, units_plural(kept.samples),
		   kept.samples == row->total.samples ? "" : " within the filters");
}

void summary_print_event(const struct view *view, uint32_t event, const struct output *output)
{
	if (view->profile->events.items[event].flags & EVENTS_OF_HEAP) {
		print_heap_event(view, event, output);
		return;
	}
	const struct profile_event *row = &view->profile->events.items[event];
	const char *name = profile_event_name(view->profile, event);
	struct weight kept = view->events[event].total;
	AUTO(free)
	char *waiting = event_has_waits(row)
				? mem_printf(", %s of %swaiting", units_duration(kept.period).text,
					     row->flags & EVENT_WALL ? "running and " : "")
				: mem_strdup("");

	const char *label = view->details & FIELD_BRANCH ? "Branches" : "Samples";

	if (kept.samples == row->total.samples)
		print_fact(output, label, "%s of %s%s", units_count(kept.samples).text, name,
			   waiting);
	else
		print_fact(output, label, "%s of %s pass the filters (%s of %s)%s",
			   units_count(kept.samples).text, name,
			   units_share(kept.samples, row->total.samples).text,
			   units_count(row->total.samples).text, waiting);
	print_idle_share(view, event, output);
}
