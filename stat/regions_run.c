#include "stat/regions_run.h"

#include "os/launch.h"
#include "stat/regions_print.h"

struct error *regions_check(const struct stat_settings *settings)
{
	enum aggregation_mode aggregation_mode = settings->layout.aggregation_mode;

	if (!settings->command[0] || !target_is_command(&settings->target))
		return error_usage("-m counts regions in a command that hwprof starts; give one, "
				   "and no other target");
	if (aggregation_mode != AGGREGATE_ALL && aggregation_mode != AGGREGATE_BY_THREAD)
		return error_usage("-m counts threads wherever they run; divide with --per-thread");
	if (settings->repeat > 1 || settings->interval || settings->delay || settings->duration ||
	    settings->save)
		return error_usage("-m prints the totals of one whole run; leave out -r, -I, -D, "
				   "--duration and --save");
	return NULL;
}

static struct error *run_command(char *const *command, const struct inherited_state *inherited,
				 int *status)
{
	struct launch launch = { 0 };

	TRY(launch_prepare(command, inherited, false, &launch));

	struct error *err = launch_release(&launch);

	launch_deinit(&launch);
	*status = launch_status(&launch.result);
	return err;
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
	TRY(run_command(settings->command, &inherited, status));
	regions_collect(&regions, settings->layout.aggregation_mode == AGGREGATE_BY_THREAD,
			diagnostics);
	regions_print(&regions, settings);
	regions_explain(&regions, diagnostics);
	return NULL;
}
