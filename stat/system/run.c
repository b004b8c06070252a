#include "stat/system/run.h"

#include <sys/param.h>

#include "base/clock.h"
#include "os/vigil.h"
#include "stat/system/connect.h"
#include "stat/system/show.h"

struct survey {
	const struct stat_settings *settings;
	const struct notes *notes;
	struct launch launch;
	struct vigil vigil;
	struct resctrl resctrl;
	VECTOR(struct panel) panels; // One for each of the settings' groups.
	uint64_t began_at, read_at, polled_at;
};

static void survey_deinit(struct survey *survey)
{
	resctrl_deinit(&survey->resctrl);
	vector_each (panel, &survey->panels)
		panel_deinit(panel);
	vector_free(&survey->panels);
	launch_deinit(&survey->launch);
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
	    settings->target.cgroup || settings->layout.division == DIVIDE_BY_THREAD)
		return error_usage("with a system-wide group, leave out -e, -d, -r, -G, --save and "
				   "--per-thread");
	return NULL;
}

static struct error *add_panel(struct survey *survey, const struct chosen_group *chosen)
{
	const struct stat_settings *settings = survey->settings;
	struct panel *panel = vector_push(&survey->panels, (struct panel){ 0 });

	TRY(panel_init(chosen->name, &chosen->group.file, &settings->target.cpus, panel));
	panel->parts_are_cpus = settings->layout.division == DIVIDE_BY_CPU;
	TRY(panel_connect(panel, &survey->resctrl));
	vector_each (gap, &panel->gaps)
		note(survey->notes, NOTE_INFO, "%s: %s", panel->name, *gap);
	if (panel->gaps.count && panel->has_all_cpus)
		note(survey->notes, NOTE_INFO, "%s: it needs %s", panel->name, panel->file->needs);
	if (!target_is_cpus(&settings->target) && !panel->follows_target)
		note(survey->notes, NOTE_INFO, "%s counts all that runs, not only the target",
		     panel->name);
	return NULL;
}

static void start_panels(struct survey *survey)
{
	survey->began_at = survey->read_at = survey->polled_at = clock_ns(CLOCK_MONOTONIC);
	vector_each (panel, &survey->panels)
		panel_start(panel);
}

static void end_interval(struct survey *survey)
{
	const struct layout *layout = &survey->settings->layout;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now == survey->read_at)
		return;
	vector_each (panel, &survey->panels)
		panel_read(panel, now - survey->read_at);
	survey->read_at = now;
	vector_each (panel, &survey->panels) {
		resctrl_note_steps(&survey->resctrl, panel);
		panel_show(panel, now - survey->began_at, layout);
	}
	fflush(layout->out);
	// Nobody is reading any more.
	survey->launch.was_interrupted |= ferror(layout->out);
}

// Energy takes minutes to wrap, at the least.
static void poll_panels(struct survey *survey, uint64_t now)
{
	if (!survey->began_at || now < survey->polled_at + NS_PER_SECOND)
		return;
	vector_each (panel, &survey->panels)
		panel_poll(panel);
	survey->polled_at = now;
}

// On the vigil's grid, so that a --duration of whole intervals leaves no sliver after them.
static uint64_t next_interval(const struct survey *survey)
{
	uint64_t interval = survey->settings->interval, origin = survey->vigil.began_at;

	if (!interval || !origin)
		return NO_DEADLINE;
	return origin + ((MAX(survey->read_at, origin) - origin) / interval + 1) * interval;
}

static void keep_watch(struct survey *survey)
{
	for (;;) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC), next_check;
		enum vigil_change change = vigil_check(&survey->vigil, &next_check);

		if (change == VIGIL_ENDS)
			break;
		if (change == VIGIL_BEGINS && !survey->began_at)
			start_panels(survey);
		else if (now >= next_interval(survey))
			end_interval(survey);
		poll_panels(survey, now);
		launch_wait(&survey->launch, MIN(next_check, next_interval(survey)));
	}
	if (survey->began_at)
		end_interval(survey);
	else
		note(survey->notes, NOTE_WARNING, "the run ended within its delay; lower -D");
}

static struct error *begin(struct survey *survey, int *status)
{
	const struct stat_settings *settings = survey->settings;
	struct schedule schedule = { &settings->target, settings->command[0] != NULL,
				     settings->delay, settings->duration };
	struct inherited_state inherited;

	launch_take_over_signals(&inherited);
	if (schedule.has_command)
		TRY(launch_prepare(settings->command, &inherited, false, &survey->launch));
	survey->resctrl.target = &settings->target;
	survey->resctrl.child = survey->launch.pid;
	vector_each (chosen, &settings->groups)
		TRY(error_wrap(add_panel(survey, chosen), "cannot measure %s", chosen->name));
	if (!settings->delay)
		start_panels(survey);
	return vigil_launch(&survey->vigil, schedule, &survey->launch, status);
}

// Whether an input is vital, and has moved nowhere.
static bool is_dead(const struct panel *panel, size_t input)
{
	bool is_fed = false;

	vector_each (feed, &panel->feeds) {
		if (feed->input == input && feed->has_moved)
			return false;
		is_fed |= feed->input == input;
	}
	return is_fed && panel->traits[input].is_vital;
}

static void explain_panel(const struct panel *panel, const struct notes *notes)
{
	bool has_taken_turns = false;

	vector_each (feed, &panel->feeds)
		has_taken_turns |= feed->gauge.has_taken_turns;
	if (has_taken_turns)
		note(notes, NOTE_INFO,
		     "%s: events took turns on the counters, so its figures are estimates",
		     panel->name);
	for (size_t i = 0; panel->elapsed && i < panel->file->gauges.count; i++) {
		if (is_dead(panel, i))
			note(notes, NOTE_WARNING, "%s: the counter of %s never moved; it needs %s",
			     panel->name, panel->file->gauges.items[i].name, panel->file->needs);
	}
}

struct error *system_run(const struct stat_settings *settings, const struct notes *notes,
			 int *status)
{
	SCOPED(survey_deinit) struct survey survey = { .settings = settings, .notes = notes };

	*status = 0;
	TRY(begin(&survey, status));
	panel_show_field_names(&settings->layout);
	keep_watch(&survey);
	resctrl_explain_steps(&survey.resctrl, notes);
	// Before the wait for a command, which may never end.
	resctrl_deinit(&survey.resctrl);
	vector_each (panel, &survey.panels)
		explain_panel(panel, notes);
	vigil_dismiss_command(&survey.vigil);
	launch_deinit(&survey.launch);
	vigil_outcome(&survey.vigil, status);
	return NULL;
}
