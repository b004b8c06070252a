#include "stat/stat.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "os/vigil.h"
#include "stat/line.h"
#include "stat/meters.h"
#include "stat/print.h"
#include "stat/save.h"

struct counting {
	const struct stat_settings *settings;
	const struct notes *notes;
	struct inherited_state inherited;
	byte_buffer command; // With the target's options.
	struct count_plan plan;
	struct places places;
	struct saver saver;

	struct results results;
	struct trace_end end; // Of the last run.
	int status;
	bool was_interrupted;
};

struct run {
	struct launch launch;
	struct vigil vigil;
	struct meters *meters;
	uint64_t printed_until; // Since counting began.
};

static void counting_deinit(struct counting *counting)
{
	results_deinit(&counting->results);
	saver_deinit(&counting->saver);
	places_deinit(&counting->places);
	count_plan_deinit(&counting->plan);
	vector_free(&counting->command);
}

static void run_deinit(struct run *run)
{
	meters_close(run->meters);
	launch_deinit(&run->launch);
}

static struct tally empty_tally(const struct counting *counting, uint64_t elapsed)
{
	return tally_create(counting->places.all.count, counting->plan.events.count, elapsed);
}

// Up to the last read, which was at `now`.
static void print_interval(const struct counting *counting, struct run *run, uint64_t now)
{
	const struct layout *layout = &counting->settings->layout;
	uint64_t time = now - run->vigil.began_at;
	SCOPED(tally_deinit) struct tally tally = empty_tally(counting, time - run->printed_until);
	SCOPED(results_deinit)
	struct results results = { .plan = &counting->plan, .places = &counting->places };

	meters_tally_interval(run->meters, &tally);
	results_add(&results, &tally);
	if (!run->printed_until && layout_is_for_people(layout))
		line_print_interval_titles(layout);
	stat_print_counts(&results, time, layout);
	fflush(layout->out);
	run->printed_until = time;
}

// Intervals keep to their grid, however late one of them is.
static uint64_t next_interval(const struct run *run, uint64_t interval)
{
	if (!interval || !run->vigil.began_at)
		return NO_DEADLINE;
	return run->vigil.began_at + (run->printed_until / interval + 1) * interval;
}

static struct error *keep_watch(const struct counting *counting, struct run *run)
{
	const struct stat_settings *settings = counting->settings;
	enum vigil_change change;
	uint64_t next_check;

	while ((change = vigil_check(&run->vigil, &next_check)) != VIGIL_ENDS) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		uint64_t due = next_interval(run, settings->interval);

		if (change == VIGIL_BEGINS && settings->delay) {
			meters_start(run->meters);
		} else if (now < due) {
			launch_wait(&run->launch, MIN(next_check, due));
		} else {
			TRY(meters_read(run->meters));
			print_interval(counting, run, now);
			launch_wait(&run->launch, now);
			// Nobody is reading any more, and there is no command to wait for.
			run->launch.was_interrupted |= ferror(settings->layout.out);
		}
	}
	return meters_read(run->meters);
}

static struct error *begin(struct counting *counting, struct run *run)
{
	const struct stat_settings *settings = counting->settings;
	struct schedule schedule = { &settings->target, settings->command[0] != NULL,
				     settings->delay, settings->duration };

	if (schedule.has_command)
		TRY(launch_prepare(settings->command, &counting->inherited, false, &run->launch));
	TRY(meters_open(settings, &counting->plan, run->launch.pid, &counting->places,
			&run->meters));
	if (!settings->delay)
		meters_start(run->meters);
	return vigil_launch(&run->vigil, schedule, &run->launch, &counting->status);
}

static void save_run(struct counting *counting, const struct run *run)
{
	SCOPED(tally_deinit)
	struct tally whole = tally_create(1, counting->plan.events.count, counting->end.elapsed);
	SCOPED(results_deinit) struct results results = { .plan = &counting->plan };

	meters_tally_run(run->meters, &whole);
	results_add(&results, &whole);
	saver_add_run(&counting->saver, counting->settings, buffer_bytes(&counting->command),
		      &results, &counting->end);
}

static struct error *count_once(struct counting *counting)
{
	SCOPED(run_deinit) struct run run = { 0 };

	TRY(begin(counting, &run));
	TRY(keep_watch(counting, &run));
	if (counting->settings->interval && run.vigil.began_at)
		print_interval(counting, &run, run.vigil.ended_at);
	vigil_dismiss_command(&run.vigil);
	launch_deinit(&run.launch);
	counting->end = vigil_outcome(&run.vigil, &counting->status);
	counting->was_interrupted = run.launch.was_interrupted;

	SCOPED(tally_deinit) struct tally tally = empty_tally(counting, counting->end.elapsed);

	meters_tally_run(run.meters, &tally);
	// A run that was broken off would spoil the mean of those before it.
	if (!counting->results.elapsed.runs || (!counting->status && !counting->was_interrupted))
		results_add(&counting->results, &tally);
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
		note(counting->notes, NOTE_WARNING,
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

struct error *stat_run(const struct stat_settings *settings, const struct notes *notes, int *status)
{
	SCOPED(counting_deinit)
	struct counting counting = {
		.settings = settings,
		.notes = notes,
		.places.division = settings->layout.division,
		.results = { .plan = &counting.plan, .places = &counting.places },
	};

	*status = 0;
	launch_take_over_signals(&counting.inherited);
	TRY(count_plan_make(settings, notes, &counting.plan));
	if (settings->save)
		TRY(saver_open(&counting.saver, settings->save));
	describe_command(&counting);

	struct error *err = count_runs(&counting);

	*status = counting.status;
	TRY(err);
	if (!settings->interval)
		print_totals(&counting);
	stat_explain_counts(&counting.results, notes);
	return saver_commit(&counting.saver);
}
