// cli/stat.c: `hwprof stat`.
#include "stat/stat.h"

#include <string.h>

#include "base/atomic_file.h"
#include "base/clock.h"
#include "base/file.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/targets.h"
#include "stat/regions_run.h"
#include "stat/system/run.h"

struct request {
	struct stat_settings settings;
	bool aggregation_modes[AGGREGATE_BY_THREAD + 1];
	const char *output;
	bool appends, counts_regions;
};

static struct error *option_groups(void *target, const char *value)
{
	struct stat_settings *settings = target;
	AUTO(free) char *names = mem_strdup(value);

	for (char *rest = names, *name; (name = strsep(&rest, ","));) {
		struct chosen_group *chosen =
			vector_push(&settings->groups,
				    (struct chosen_group){ .name = mem_strdup(path_base(name)) });

		TRY(metric_group_load(name, &chosen->group));
	}
	return NULL;
}

static struct error *option_detail(void *target, const char *value)
{
	(void)value;
	++*(unsigned *)target;
	return NULL;
}

static struct error *option_interval(void *target, const char *value)
{
	TRY(option_milliseconds(target, value));
	return *(uint64_t *)target < NS_PER_MS ? error_usage("it must be at least 1 ms") : NULL;
}

static struct error *option_separator(void *target, const char *value)
{
	*(const char **)target = strcmp(value, "\\t") == 0 ? "\t" : value;
	return *value ? NULL : error_usage("it must not be empty");
}

static struct error *choose_aggregation_mode(struct request *request)
{
	enum aggregation_mode *chosen = &request->settings.layout.aggregation_mode;

	for (size_t i = 0; i < ARRAY_SIZE(request->aggregation_modes); i++) {
		if (request->aggregation_modes[i] && *chosen != AGGREGATE_ALL)
			return error_usage(
				"give only one of -A, --per-core, --per-socket and --per-thread");
		if (request->aggregation_modes[i])
			*chosen = i;
	}
	return NULL;
}

static struct error *check_settings(const struct stat_settings *settings, bool counts_regions)
{
	bool is_by_thread = settings->layout.aggregation_mode == AGGREGATE_BY_THREAD;

	if (settings->layout.separator && settings->layout.is_json)
		return error_usage("-x and -j both set the layout; give one of them");
	if (settings->save && strcmp(settings->save, "-") == 0)
		return error_usage("--save takes a file's name");
	if (is_by_thread && !counts_regions && !target_has_tasks(&settings->target))
		return error_usage("--per-thread needs running threads; name them with -p or -t");
	if (settings->repeat > 1 && (settings->interval || is_by_thread))
		return error_usage("-r averages whole runs, so leave out -I and --per-thread");
	if (settings->repeat > 1 && !settings->command[0] && !settings->duration)
		return error_usage("-r needs a command to repeat, or --duration");
	return NULL;
}

static struct error *open_output(const struct request *request, FILE **out)
{
	if (!request->output)
		*out = stderr;
	else if (strcmp(request->output, "-") == 0)
		*out = stdout;
	else
		TRY(output_file_open(request->output, request->appends, out));
	return NULL;
}

static struct error *close_output(const struct request *request, FILE *out)
{
	bool has_failed = ferror(out);

	if (out != stderr && out != stdout)
		has_failed |= fclose(out) != 0;
	return has_failed ? error_new("cannot write all the counts to %s",
				      request->output ?: "standard error")
			  : NULL;
}

static struct error *check_engine(const struct request *request)
{
	const struct stat_settings *settings = &request->settings;

	if (!system_is_asked_for(settings))
		return request->counts_regions ? regions_check(settings) : NULL;
	if (request->counts_regions)
		return error_usage(
			"a system-wide group cannot be limited to regions, so leave out -m");
	return system_check(settings);
}

static struct error *run_engine(const struct request *request,
				const struct diagnostics *diagnostics, int *status)
{
	const struct stat_settings *settings = &request->settings;

	if (request->counts_regions)
		return regions_run(settings, diagnostics, status);
	if (system_is_asked_for(settings))
		return system_run(settings, diagnostics, status);
	return stat_run(settings, diagnostics, status);
}

static struct error *count(struct request *request, int *status)
{
	struct stat_settings *settings = &request->settings;
	struct layout *layout = &settings->layout;

	if (!settings->command[0] && target_is_command(&settings->target))
		settings->target.all_cpus = true;
	TRY(choose_aggregation_mode(request));
	TRY(check_settings(settings, request->counts_regions));
	TRY(check_engine(request));
	TRY(target_check(&settings->target));
	TRY(open_output(request, &layout->out));

	// A program that reads the counts from standard error expects nothing else there.
	bool is_parsed = !layout_is_for_people(layout) && layout->out == stderr;
	const struct diagnostics *diagnostics = is_parsed ? &warnings_only : &all_diagnostics;

	target_warn_of_refusals(&settings->target, diagnostics);

	struct error *err = run_engine(request, diagnostics, status);
	AUTO(error_free) struct error *write_error = close_output(request, layout->out);

	return err ?: TAKE(write_error);
}

static void settings_deinit(struct stat_settings *settings)
{
	events_free(&settings->events);
	vector_each (chosen, &settings->groups) {
		free(chosen->name);
		metric_group_deinit(&chosen->group);
	}
	vector_free(&settings->groups);
	target_deinit(&settings->target);
}

static int run(int argc, char **argv)
{
	struct request request = { .settings.repeat = 1 };
	struct stat_settings *settings = &request.settings;
	SCOPED(options_deinit) struct options options = { .stop_at_operand = true };
	const struct option_spec specs[] = {
		{ "event", 'e', "EVENTS", "What to count (perf's default set)", option_events,
		  &settings->events },
		{ "metrics", 'M', "GROUPS", "Count these groups and show their metrics; see `list`",
		  option_groups, settings },
		{ "detailed", 'd', NULL, "Add cache events; up to three times for more",
		  option_detail, &settings->detail },
		{ "markers", 'm', NULL, "Count the regions that the command marks with libhwprof",
		  option_set, &request.counts_regions },
		{ "repeat", 'r', "N", "Run the command N times, for a mean and its spread",
		  option_repeat, &settings->repeat },
		{ "interval-print", 'I', "TIME",
		  "Print the counts of each interval, in ms or as 2s", option_interval,
		  &settings->interval },
		{ "no-aggr", 'A', NULL, "Count each CPU apart", option_set,
		  &request.aggregation_modes[AGGREGATE_BY_CPU] },
		{ "per-core", 0, NULL, "Count each core apart", option_set,
		  &request.aggregation_modes[AGGREGATE_BY_CORE] },
		{ "per-socket", 0, NULL, "Count each socket apart", option_set,
		  &request.aggregation_modes[AGGREGATE_BY_SOCKET] },
		{ "per-thread", 0, NULL, "Count each thread of -p or -t apart", option_set,
		  &request.aggregation_modes[AGGREGATE_BY_THREAD] },
		{ "field-separator", 'x', "SEP", "Print perf's fields, with this between them",
		  option_separator, &settings->layout.separator },
		{ "json-output", 'j', NULL, "Print perf's JSON, an object on each line", option_set,
		  &settings->layout.is_json },
		{ "output", 'o', "FILE",
		  "Print here, or with - to standard output (standard error)", option_text,
		  &request.output },
		{ "append", 0, NULL, "Add to the end of that file", option_set, &request.appends },
		{ "save", 0, "FILE", "Also keep each run's counts, for `hwprof diff`", option_text,
		  &settings->save },
		{ "duration", 0, "TIME", "Stop and end the command after this, in s or as 2m",
		  option_duration, &settings->duration },
		{ "delay", 'D', "TIME", "Begin this late, in ms or as 2s", option_milliseconds,
		  &settings->delay },
		PERF_ONLY("timeout", 0, "use --duration, as in --duration 500ms"),
		PERF_ONLY("interval-count", 0, "use --duration, as in --duration 500ms"),
		PERF_ONLY("topdown", 0, "use -M topdown"),
		PERF_ONLY("log-fd", 0, "use -o /dev/fd/N"),
		PERF_ONLY("big-num", 'B', "digits are always grouped, except by -x and -j"),
	};
	int passed_on = 0;

	options_add(&options, specs);
	target_add_options(&settings->target, &options);
	options_parse(&options, &stat_command, argc, argv);
	settings->command = options.operands;

	int status = exit_status_of(count(&request, &passed_on));

	settings_deinit(settings);
	if (status == STATUS_FAILED)
		return passed_on ?: STATUS_OWN_FAILURE;
	return status ?: passed_on;
}

const struct command stat_command = {
	.name = "stat",
	.summary = "Count events in a command, running processes or the whole machine",
	.usage = "[OPTIONS] [--] [COMMAND [ARGUMENTS]]",
	.examples = "  hwprof stat ./app input.txt\n"
		    "  hwprof stat -r 5 -e cycles,instructions ./app\n"
		    "  hwprof stat -M topdown ./app\n"
		    "  hwprof stat -r 5 --save before.data ./app\n"
		    "  hwprof stat -a -I 1s --per-socket\n"
		    "  hwprof stat -a -I 1s -M mem,energy\n"
		    "  hwprof stat -x, --per-thread -p 4711 --duration 10\n",
	.run_for_status = run,
};
