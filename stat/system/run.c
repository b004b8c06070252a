#include "stat/system/run.h"

#include "base/clock.h"
#include "stat/system/connect.h"
#include "stat/system/show.h"

struct system_run {
	const struct stat_settings *settings;
	const struct diagnostics *diagnostics;
	struct run_state run;
	struct resctrl resctrl;
	VECTOR(struct monitor) monitors; // One for each of the settings' groups.
	uint64_t began_at, read_at, polled_at;
};

static void system_run_deinit(struct system_run *self)
{
	vector_each (monitor, &self->monitors)
		monitor_deinit(monitor);
	vector_free(&self->monitors);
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

static struct error *add_monitor(struct system_run *self, const struct chosen_group *chosen)
{
	const struct stat_settings *settings = self->settings;
	struct monitor *monitor = vector_push(&self->monitors, (struct monitor){ 0 });

	TRY(monitor_init(chosen->name, &chosen->group.file, &settings->target.cpus, monitor));
	monitor->parts_are_cpus = settings->layout.aggregation_mode == AGGREGATE_BY_CPU;
	TRY(monitor_connect(monitor, &self->resctrl));
	vector_each (gap, &monitor->gaps)
		note(self->diagnostics, NOTE_INFO, "%s: %s", monitor->name, *gap);
	if (monitor->gaps.count && monitor->has_all_cpus)
		note(self->diagnostics, NOTE_INFO, "%s: it needs %s", monitor->name,
		     monitor->file->needs);
	if (!target_is_cpus(&settings->target) && !monitor->follows_target)
		note(self->diagnostics, NOTE_INFO, "%s counts all that runs, not only the target",
		     monitor->name);
	return NULL;
}

static struct error *open_monitors(void *context, struct run_state *run)
{
	struct system_run *self = context;
	const struct stat_settings *settings = self->settings;

	self->resctrl.target = &settings->target;
	self->resctrl.child = run->launch.pid;
	vector_each (chosen, &settings->groups)
		TRY(error_wrap(add_monitor(self, chosen), "cannot measure %s", chosen->name));
	return NULL;
}

static struct error *show_field_names(void *context)
{
	const struct system_run *self = context;

	monitor_show_field_names(&self->settings->layout);
	return NULL;
}

static void start_monitors(void *context)
{
	struct system_run *self = context;

	self->began_at = self->read_at = self->polled_at = clock_ns(CLOCK_MONOTONIC);
	vector_each (monitor, &self->monitors)
		monitor_start(monitor);
}

static void end_interval(struct system_run *self)
{
	const struct layout *layout = &self->settings->layout;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now == self->read_at)
		return;
	vector_each (monitor, &self->monitors)
		monitor_read(monitor, now - self->read_at);
	self->read_at = now;
	vector_each (monitor, &self->monitors) {
		resctrl_note_steps(&self->resctrl, monitor);
		monitor_show(monitor, now - self->began_at, layout);
	}
	fflush(layout->out);
	// A closed pipe ends a run that has no command to wait for.
	self->run.launch.was_interrupted |= ferror(layout->out);
}

// Reads counters that wrap around. Energy takes minutes to do so, so once a second is enough.
static void poll_monitors(struct system_run *self, uint64_t now)
{
	if (!self->began_at || now < self->polled_at + NS_PER_SECOND)
		return;
	vector_each (monitor, &self->monitors)
		monitor_poll(monitor);
	self->polled_at = now;
}

static uint64_t next_interval(const struct system_run *self)
{
	return run_timer_next_interval(&self->run.timer, self->settings->interval, self->read_at);
}

static struct error *read_what_is_due(void *context, uint64_t now, uint64_t *wake_at)
{
	struct system_run *self = context;

	if (now >= next_interval(self))
		end_interval(self);
	poll_monitors(self, now);
	*wake_at = next_interval(self);
	return NULL;
}

// Whether an input is vital, and none of its sensors has ever moved.
static bool is_dead(const struct monitor *monitor, size_t input)
{
	bool is_fed = false;

	vector_each (entry, &monitor->sensors) {
		if (entry->input == input && entry->has_moved)
			return false;
		is_fed |= entry->input == input;
	}
	return is_fed && monitor->traits[input].is_vital;
}

static void explain_monitor(const struct monitor *monitor, const struct diagnostics *diagnostics)
{
	bool was_multiplexed = false;

	vector_each (entry, &monitor->sensors)
		was_multiplexed |= entry->sensor.was_multiplexed;
	if (was_multiplexed)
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

static struct error *stop_monitors(void *context)
{
	struct system_run *self = context;
	const struct diagnostics *diagnostics = self->diagnostics;

	if (run_reached_end(&self->run)) {
		if (self->began_at)
			end_interval(self);
		else
			note(diagnostics, NOTE_WARNING, "the run ended within its delay; lower -D");
		resctrl_explain_steps(&self->resctrl, diagnostics);
		vector_each (monitor, &self->monitors)
			explain_monitor(monitor, diagnostics);
	}
	// Now, because the wait for the command may never end.
	resctrl_deinit(&self->resctrl);
	return NULL;
}

static const struct measurer_ops monitor_ops = {
	.open = open_monitors,
	.enable = start_monitors,
	.launched = show_field_names,
	.poll = read_what_is_due,
	.stop = stop_monitors,
};

struct error *system_run(const struct stat_settings *settings,
			 const struct diagnostics *diagnostics, int *status)
{
	SCOPED(system_run_deinit)
	struct system_run self = { .settings = settings, .diagnostics = diagnostics };
	struct inherited_state inherited;
	struct measurer measurer = { &monitor_ops, &self };

	launch_take_over_signals(&inherited);

	struct run_setup setup = stat_run_setup(settings, &inherited, &measurer);
	struct error *err = run_loop(&setup, &self.run);

	*status = self.run.status;
	return err;
}
