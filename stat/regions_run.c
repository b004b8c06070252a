#include "stat/regions_run.h"

#include "stat/regions_print.h"

struct error *regions_check(const struct stat_settings *settings)
{
	enum aggregation_mode mode = settings->layout.aggregation_mode;

	if (!settings->command[0] || !target_is_command(&settings->target))
		return error_usage("-m counts regions in a command that hwprof starts; give one, "
				   "and no other target");
	if (mode != AGGREGATE_ALL && mode != AGGREGATE_BY_THREAD)
		return error_usage("-m counts threads wherever they run; divide with --per-thread");
	if (settings->repeat > 1 || settings->interval || settings->delay || settings->duration ||
	    settings->save)
		return error_usage("-m prints the totals of one whole run; leave out -r, -I, -D, "
				   "--duration and --save");
	return NULL;
}

struct error *regions_run(const struct stat_settings *settings,
			  const struct diagnostics *diagnostics, int *status)
{
	SCOPED(count_plan_deinit) struct count_plan plan = { 0 };
	SCOPED(regions_deinit) struct regions regions = { 0 };
	struct inherited_state inherited;

	*status = 0;
	launch_take_over_signals(&inherited);
	TRY(count_plan_make(settings, diagnostics, &plan));
	TRY(regions_offer(&plan, &regions));

	struct run_setup setup = stat_run_setup(settings, &inherited, NULL);
	struct run_state run;
	struct error *err = run_loop(&setup, &run);

	*status = run.status;
	TRY(err);
	regions_collect(&regions, settings->layout.aggregation_mode == AGGREGATE_BY_THREAD,
			diagnostics);
	regions_print(&regions, settings);
	regions_explain(&regions, diagnostics);
	return NULL;
}
