#include "stat/stat.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "stat/counters.h"
#include "stat/line.h"
#include "stat/print.h"
#include "stat/save.h"

struct counting {
	const struct stat_settings *settings;
	const struct diagnostics *diagnostics;
	struct inherited_state inherited;
	byte_buffer command; // With the target's options.
	struct count_plan plan;
	struct aggregation aggregation;
	struct stat_saver saver;

	struct results results;
	struct trace_end end; // Of the last run.
	int status;
	bool was_interrupted;
};

struct counted_run {
	struct counting *counting;
	struct run_state run;
	struct counters *counters;
	uint64_t printed_until; // Since counting began.
};

static void counting_deinit(struct counting *counting)
{
	results_deinit(&counting->results);
	saver_deinit(&counting->saver);
	aggregation_deinit(&counting->aggregation);
	count_plan_deinit(&counting->plan);
	vector_free(&counting->command);
}

static void counted_run_deinit(struct counted_run *counted)
{
	counters_close(counted->counters);
}

static struct totals empty_totals(const struct counting *counting, uint64_t elapsed)
{
	return totals_create(counting->aggregation.all.count, counting->plan.events.count, elapsed);
}

// Up to the last read, which was at `now`.
static void print_interval(struct counted_run *counted, uint64_t now)
{
	const struct counting *counting = counted->counting;
	const struct layout *layout = &counting->settings->layout;
	uint64_t time = now - counted->run.timer.began_at;
	SCOPED(totals_deinit)
	struct totals totals = empty_totals(counting, time - counted->printed_until);
	SCOPED(results_deinit)
	struct results results = { .plan = &counting->plan, .aggregation = &counting->aggregation };

	counters_add_interval(counted->counters, &totals);
	results_add(&results, &totals);
	if (!counted->printed_until && layout_is_for_people(layout))
		line_print_interval_titles(layout);
	stat_print_counts(&results, time, layout);
	fflush(layout->out);
	counted->printed_until = time;
}

static struct error *open_counters(void *context, struct run_state *run)
{
	struct counted_run *counted = context;
	struct counting *counting = counted->counting;

	return counters_open(counting->settings, &counting->plan, run->launch.pid,
			     &counting->aggregation, &counted->counters);
}

static void enable_counters(void *context)
{
	struct counted_run *counted = context;

	counters_start(counted->counters);
}

static uint64_t next_interval(const struct counted_run *counted)
{
	const struct run_timer *timer = &counted->run.timer;

	return run_timer_next_interval(timer, counted->counting->settings->interval,
				       timer->began_at + counted->printed_until);
}

static struct error *print_interval_if_due(void *context, uint64_t now, uint64_t *wake_at)
{
	struct counted_run *counted = context;

	if (now >= next_interval(counted)) {
		uint64_t read_at = clock_ns(CLOCK_MONOTONIC);

		TRY(counters_read(counted->counters));
		print_interval(counted, read_at);
		// A closed pipe ends a run that has no command to wait for.
		counted->run.launch.was_interrupted |=
			ferror(counted->counting->settings->layout.out);
	}
	*wake_at = next_interval(counted);
	return NULL;
}

static struct error *read_final_counts(void *context)
{
	struct counted_run *counted = context;
	const struct run_timer *timer = &counted->run.timer;

	if (!run_reached_end(&counted->run))
		return NULL;
	TRY(counters_read(counted->counters));
	if (counted->counting->settings->interval && timer->began_at)
		print_interval(counted, timer->ended_at);
	return NULL;
}

static const struct measurer_ops counter_ops = {
	.open = open_counters,
	.enable = enable_counters,
	.poll = print_interval_if_due,
	.stop = read_final_counts,
};

static void save_run(struct counting *counting, const struct counted_run *counted)
{
	SCOPED(totals_deinit)
	struct totals whole = totals_create(1, counting->plan.events.count, counting->end.elapsed);
	SCOPED(results_deinit) struct results results = { .plan = &counting->plan };

	counters_add_run(counted->counters, &whole);
	results_add(&results, &whole);
	saver_add_run(&counting->saver, counting->settings, buffer_bytes(&counting->command),
		      &results, &counting->end);
}

static struct error *count_once(struct counting *counting)
{
	SCOPED(counted_run_deinit) struct counted_run counted = { .counting = counting };
	struct measurer measurer = { &counter_ops, &counted };
	struct run_setup setup =
		stat_run_setup(counting->settings, &counting->inherited, &measurer);
	struct error *err = run_loop(&setup, &counted.run);

	counting->status = counted.run.status;
	TRY(err);
	counting->end = counted.run.end;
	counting->was_interrupted = counted.run.launch.was_interrupted;

	SCOPED(totals_deinit) struct totals totals = empty_totals(counting, counting->end.elapsed);

	counters_add_run(counted.counters, &totals);
	// A run that was broken off would spoil the mean of those before it.
	if (!counting->results.elapsed.runs || (!counting->status && !counting->was_interrupted))
		results_add(&counting->results, &totals);
	// A failed run is kept, as its status tells a reader so.
	if (counting->settings->save &&
	    (!counting->saver.runs || counting->status || !counting->was_interrupted))
		save_run(counting, &counted);
	return NULL;
}

static struct error *count_runs(struct counting *counting)
{
	uint64_t planned = counting->settings->repeat, done = 0;

	for (; done < planned && !counting->status && !counting->was_interrupted; done++)
		TRY(count_once(counting));
	if (counting->results.elapsed.runs < planned)
		note(counting->diagnostics, NOTE_WARNING,
		     "run %" PRIu64 " of %" PRIu64
		     " failed or was interrupted, so the repeats stopped",
		     done, planned);
	return NULL;
}

static char *subject_of(const struct counting *counting)
{
	const struct target *target = &counting->settings->target;

	if (target_is_cpus(target) && !target->cpus.count && !target->cgroup)
		return mem_strdup("'system wide'");

	AUTO(free) char *line = text_command_line(buffer_bytes(&counting->command));
	AUTO(free) char *printable = text_printable(line);

	return mem_printf("'%s'", printable);
}

static void print_totals(const struct counting *counting)
{
	const struct layout *layout = &counting->settings->layout;
	AUTO(free) char *subject = subject_of(counting);

	if (layout_is_for_people(layout))
		stat_print_heading(subject, counting->results.elapsed.runs, layout->out);
	stat_print_counts(&counting->results, 0, layout);
	if (layout_is_for_people(layout))
		stat_print_times(&counting->results, &counting->end,
				 target_is_attached(&counting->settings->target), layout->out);
	fflush(layout->out);
}

struct error *stat_run(const struct stat_settings *settings, const struct diagnostics *diagnostics,
		       int *status)
{
	SCOPED(counting_deinit)
	struct counting counting = {
		.settings = settings,
		.diagnostics = diagnostics,
		.aggregation.aggregation_mode = settings->layout.aggregation_mode,
		.results = { .plan = &counting.plan, .aggregation = &counting.aggregation },
	};

	*status = 0;
	launch_take_over_signals(&counting.inherited);
	TRY(count_plan_make(settings, diagnostics, &counting.plan));
	if (settings->save)
		TRY(saver_open(&counting.saver, settings->save));
	target_describe(&settings->target, settings->command, false, &counting.command);

	struct error *err = count_runs(&counting);

	*status = counting.status;
	TRY(err);
	if (!settings->interval)
		print_totals(&counting);
	stat_explain_counts(&counting.results, diagnostics);
	return saver_commit(&counting.saver);
}
