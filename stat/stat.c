#include "stat/stat.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "os/run_timer.h"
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
	struct saver saver;

	struct results results;
	struct trace_end end; // Of the last run.
	int status;
	bool was_interrupted;
};

struct run {
	struct launch launch;
	struct run_timer run_timer;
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

static void run_deinit(struct run *run)
{
	counters_close(run->counters);
	launch_deinit(&run->launch);
}

static struct totals empty_totals(const struct counting *counting, uint64_t elapsed)
{
	return totals_create(counting->aggregation.all.count, counting->plan.events.count, elapsed);
}

// Up to the last read, which was at `now`.
static void print_interval(const struct counting *counting, struct run *run, uint64_t now)
{
	const struct layout *layout = &counting->settings->layout;
	uint64_t time = now - run->run_timer.began_at;
	SCOPED(totals_deinit)
	struct totals totals = empty_totals(counting, time - run->printed_until);
	SCOPED(results_deinit)
	struct results results = { .plan = &counting->plan, .aggregation = &counting->aggregation };

	counters_tally_interval(run->counters, &totals);
	results_add(&results, &totals);
	if (!run->printed_until && layout_is_for_people(layout))
		line_print_interval_titles(layout);
	stat_print_counts(&results, time, layout);
	fflush(layout->out);
	run->printed_until = time;
}

// Intervals keep to their grid, however late one of them is.
static uint64_t next_interval(const struct run *run, uint64_t interval)
{
	if (!interval || !run->run_timer.began_at)
		return NO_DEADLINE;
	return run->run_timer.began_at + (run->printed_until / interval + 1) * interval;
}

static struct error *run_loop(const struct counting *counting, struct run *run)
{
	const struct stat_settings *settings = counting->settings;
	enum run_timer_change change;
	uint64_t next_check;

	while ((change = run_timer_check(&run->run_timer, &next_check)) != RUN_TIMER_ENDS) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		uint64_t due = next_interval(run, settings->interval);

		if (change == RUN_TIMER_BEGINS && settings->delay) {
			counters_start(run->counters);
		} else if (now < due) {
			launch_wait(&run->launch, MIN(next_check, due));
		} else {
			TRY(counters_read(run->counters));
			print_interval(counting, run, now);
			launch_wait(&run->launch, now);
			// Nobody is reading any more, and there is no command to wait for.
			run->launch.was_interrupted |= ferror(settings->layout.out);
		}
	}
	return counters_read(run->counters);
}

static struct error *begin(struct counting *counting, struct run *run)
{
	const struct stat_settings *settings = counting->settings;
	struct schedule schedule = { &settings->target, settings->command[0] != NULL,
				     settings->delay, settings->duration };

	if (schedule.has_command)
		TRY(launch_prepare(settings->command, &counting->inherited, false, &run->launch));
	TRY(counters_open(settings, &counting->plan, run->launch.pid, &counting->aggregation,
			  &run->counters));
	if (!settings->delay)
		counters_start(run->counters);
	return run_timer_launch(&run->run_timer, schedule, &run->launch, &counting->status);
}

static void save_run(struct counting *counting, const struct run *run)
{
	SCOPED(totals_deinit)
	struct totals whole = totals_create(1, counting->plan.events.count, counting->end.elapsed);
	SCOPED(results_deinit) struct results results = { .plan = &counting->plan };

	counters_tally_run(run->counters, &whole);
	results_add(&results, &whole);
	saver_add_run(&counting->saver, counting->settings, buffer_bytes(&counting->command),
		      &results, &counting->end);
}

static struct error *count_once(struct counting *counting)
{
	SCOPED(run_deinit) struct run run = { 0 };

	TRY(begin(counting, &run));
	TRY(run_loop(counting, &run));
	if (counting->settings->interval && run.run_timer.began_at)
		print_interval(counting, &run, run.run_timer.ended_at);
	run_timer_dismiss_command(&run.run_timer);
	launch_deinit(&run.launch);
	counting->end = run_timer_outcome(&run.run_timer, &counting->status);
	counting->was_interrupted = run.launch.was_interrupted;

	SCOPED(totals_deinit) struct totals totals = empty_totals(counting, counting->end.elapsed);

	counters_tally_run(run.counters, &totals);
	// A run that was broken off would spoil the mean of those before it.
	if (!counting->results.elapsed.runs || (!counting->status && !counting->was_interrupted))
		results_add(&counting->results, &totals);
	// A failed run is kept, as its status tells a reader so.
	if (counting->settings->save &&
	    (!counting->saver.runs || counting->status || !counting->was_interrupted))
		save_run(counting, &run);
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

static void describe_command(struct counting *counting)
{
	const struct stat_settings *settings = counting->settings;

	target_describe(&settings->target, &counting->command);
	if (target_is_attached(&settings->target))
		return;
	for (char *const *word = settings->command; *word; word++)
		buffer_append(&counting->command, *word, strlen(*word) + 1);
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
		stat_print_times(&counting->results, &counting->end, layout->out);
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
	describe_command(&counting);

	struct error *err = count_runs(&counting);

	*status = counting.status;
	TRY(err);
	if (!settings->interval)
		print_totals(&counting);
	stat_explain_counts(&counting.results, diagnostics);
	return saver_commit(&counting.saver);
}
