#include "stat/system/run.h"

#include <sys/param.h>

#include "base/clock.h"
#include "os/run_timer.h"
#include "stat/system/connect.h"
#include "stat/system/show.h"

struct system_run {
	const struct stat_settings *settings;
	const struct diagnostics *diagnostics;
	struct launch launch;
	struct run_timer run_timer;
	struct resctrl resctrl;
	VECTOR(struct monitor) monitors; // One for each of the settings' groups.
	uint64_t began_at, read_at, polled_at;
};

static void system_run_deinit(struct system_run *system_run)
{
	resctrl_deinit(&system_run->resctrl);
	vector_each (monitor, &system_run->monitors)
		monitor_deinit(monitor);
	vector_free(&system_run->monitors);
	launch_deinit(&system_run->launch);
}

bool system_is_asked_for(const struct stat_settings *settings)
{
	vector_each (chosen, &settings->groups) {
		if (metric_group_is_system_wide(&chosen->group))
			return true;
	}
	return false;
}

struct error *system_check(const struct stat_settings *settings)
{
	vector_each (chosen, &settings->groups) {
		if (!metric_group_is_system_wide(&chosen->group))
			return error_usage("%s cannot be counted with a system-wide group; give it "
					   "a run of its own",
					   chosen->name);
	}
	if (settings->events.count || settings->detail || settings->repeat > 1 || settings->save ||
	    settings->target.cgroup || settings->layout.aggregation_mode == AGGREGATE_BY_THREAD)
		return error_usage("with a system-wide group, leave out -e, -d, -r, -G, --save and "
				   "--per-thread");
	return NULL;
}

static struct error *add_monitor(struct system_run *system_run, const struct chosen_group *chosen)
{
	const struct stat_settings *settings = system_run->settings;
	struct monitor *monitor = vector_push(&system_run->monitors, (struct monitor){ 0 });

	TRY(monitor_init(chosen->name, &chosen->group.file, &settings->target.cpus, monitor));
	monitor->parts_are_cpus = settings->layout.aggregation_mode == AGGREGATE_BY_CPU;
	TRY(monitor_connect(monitor, &system_run->resctrl));
	vector_each (gap, &monitor->gaps)
		note(system_run->diagnostics, NOTE_INFO, "%s: %s", monitor->name, *gap);
	if (monitor->gaps.count && monitor->has_all_cpus)
		note(system_run->diagnostics, NOTE_INFO, "%s: it needs %s", monitor->name,
		     monitor->file->needs);
	if (!target_is_cpus(&settings->target) && !monitor->follows_target)
		note(system_run->diagnostics, NOTE_INFO,
		     "%s counts all that runs, not only the target", monitor->name);
	return NULL;
}

static void start_monitors(struct system_run *system_run)
{
	system_run->began_at = system_run->read_at = system_run->polled_at =
		clock_ns(CLOCK_MONOTONIC);
	vector_each (monitor, &system_run->monitors)
		monitor_start(monitor);
}

static void end_interval(struct system_run *system_run)
{
	const struct layout *layout = &system_run->settings->layout;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now == system_run->read_at)
		return;
	vector_each (monitor, &system_run->monitors)
		monitor_read(monitor, now - system_run->read_at);
	system_run->read_at = now;
	vector_each (monitor, &system_run->monitors) {
		resctrl_note_steps(&system_run->resctrl, monitor);
		monitor_show(monitor, now - system_run->began_at, layout);
	}
	fflush(layout->out);
	// Nobody is reading any more.
	system_run->launch.was_interrupted |= ferror(layout->out);
}

// Energy takes minutes to wrap, at the least.
static void poll_monitors(struct system_run *system_run, uint64_t now)
{
	if (!system_run->began_at || now < system_run->polled_at + NS_PER_SECOND)
		return;
	vector_each (monitor, &system_run->monitors)
		monitor_poll(monitor);
	system_run->polled_at = now;
}

// On the vigil's grid, so that a --duration of whole intervals leaves no sliver after them.
static uint64_t next_interval(const struct system_run *system_run)
{
	uint64_t interval = system_run->settings->interval, origin = system_run->run_timer.began_at;

	if (!interval || !origin)
		return NO_DEADLINE;
	return origin + ((MAX(system_run->read_at, origin) - origin) / interval + 1) * interval;
}

static void run_loop(struct system_run *system_run)
{
	for (;;) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC), next_check;
		enum run_timer_change change = run_timer_check(&system_run->run_timer, &next_check);

		if (change == RUN_TIMER_ENDS)
			break;
		if (change == RUN_TIMER_BEGINS && !system_run->began_at)
			start_monitors(system_run);
		else if (now >= next_interval(system_run))
			end_interval(system_run);
		poll_monitors(system_run, now);
		launch_wait(&system_run->launch, MIN(next_check, next_interval(system_run)));
	}
	if (system_run->began_at)
		end_interval(system_run);
	else
		note(system_run->diagnostics, NOTE_WARNING,
		     "the run ended within its delay; lower -D");
}

static struct error *begin(struct system_run *system_run, int *status)
{
	const struct stat_settings *settings = system_run->settings;
	struct schedule schedule = { &settings->target, settings->command[0] != NULL,
				     settings->delay, settings->duration };
	struct inherited_state inherited;

	launch_take_over_signals(&inherited);
	if (schedule.has_command)
		TRY(launch_prepare(settings->command, &inherited, false, &system_run->launch));
	system_run->resctrl.target = &settings->target;
	system_run->resctrl.child = system_run->launch.pid;
	vector_each (chosen, &settings->groups)
		TRY(error_wrap(add_monitor(system_run, chosen), "cannot measure %s", chosen->name));
	if (!settings->delay)
		start_monitors(system_run);
	return run_timer_launch(&system_run->run_timer, schedule, &system_run->launch, status);
}

// Whether an input is vital, and has moved nowhere.
static bool is_dead(const struct monitor *monitor, size_t input)
{
	bool is_fed = false;

	vector_each (input_gauge, &monitor->input_gauges) {
		if (input_gauge->input == input && input_gauge->has_moved)
			return false;
		is_fed |= input_gauge->input == input;
	}
	return is_fed && monitor->traits[input].is_vital;
}

static void explain_monitor(const struct monitor *monitor, const struct diagnostics *diagnostics)
{
	bool has_taken_turns = false;

	vector_each (input_gauge, &monitor->input_gauges)
		has_taken_turns |= input_gauge->gauge.has_taken_turns;
	if (has_taken_turns)
		note(diagnostics, NOTE_INFO,
		     "%s: events took turns on the counters, so its figures are estimates",
		     monitor->name);
	for (size_t i = 0; monitor->elapsed && i < monitor->file->gauges.count; i++) {
		if (is_dead(monitor, i))
			note(diagnostics, NOTE_WARNING,
			     "%s: the counter of %s never moved; it needs %s", monitor->name,
			     monitor->file->gauges.items[i].name, monitor->file->needs);
	}
}

struct error *system_run(const struct stat_settings *settings,
			 const struct diagnostics *diagnostics, int *status)
{
	SCOPED(system_run_deinit)
	struct system_run system_run = { .settings = settings, .diagnostics = diagnostics };

	*status = 0;
	TRY(begin(&system_run, status));
	monitor_show_field_names(&settings->layout);
	run_loop(&system_run);
	resctrl_explain_steps(&system_run.resctrl, diagnostics);
	// Before the wait for a command, which may never end.
	resctrl_deinit(&system_run.resctrl);
	vector_each (monitor, &system_run.monitors)
		explain_monitor(monitor, diagnostics);
	run_timer_dismiss_command(&system_run.run_timer);
	launch_deinit(&system_run.launch);
	run_timer_outcome(&system_run.run_timer, status);
	return NULL;
}
