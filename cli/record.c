// cli/record.c: `hwprof record`.
#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/targets.h"
#include "events/open.h"
#include "metrics/support.h"
#include "record/rank.h"
#include "record/record.h"
#include "record/sources/perf/hardware.h"
#include "report/diagnostics/warnings.h"

#define SHORTEST_PERIOD (100 * NS_PER_MS)

enum {
	MAX_RING_SIZE = 1 << 30
};

static struct error *add_metric_group(const char *name, event_list *events, char **formulas)
{
	SCOPED(metric_group_deinit) struct metric_group group = { 0 };

	if (events->count)
		return error_usage("-M and -e both choose the events; give one of them");
	TRY(metric_group_load(name, &group));
	*formulas = metric_group_formulas(&group);
	return metric_group_sample(&group, &all_diagnostics, events);
}

static struct error *option_group_name(void *target, const char *value)
{
	if (*(const char **)target || strchr(value, ','))
		return error_usage("a recording has one metric group; record each on its own");
	return option_text(target, value);
}

static struct error *option_frequency(void *target, const char *value)
{
	if (strcmp(value, "max") != 0)
		return option_rate(target, value);
	*(uint64_t *)target = kernel_setting("perf_event_max_sample_rate", DEFAULT_FREQUENCY);
	return NULL;
}

static struct error *option_call_graph(void *target, const char *value)
{
	struct record_settings *settings = target;

	settings->call_graph = CALL_GRAPH_UNWIND;
	if (!value || strcmp(value, "dwarf") == 0)
		return NULL;
	if (strcmp(value, "fp") == 0) {
		settings->call_graph = CALL_GRAPH_FRAME_POINTERS;
		return NULL;
	}
	if (!text_starts_with(value, "dwarf,"))
		return error_usage(
			"'%s' is not dwarf, dwarf,BYTES or fp; plain -g needs no rebuild", value);
	TRY(option_size(&settings->stack_copy, value + strlen("dwarf,")));
	if (settings->stack_copy > 64 << 10)
		return error_usage(
			"the kernel copies at most 64K of a stack, which is the default");
	settings->stack_copy = settings->stack_copy >= MAX_STACK_COPY
				       ? MAX_STACK_COPY
				       : (settings->stack_copy + 7) / 8 * 8;
	return NULL;
}

static struct error *option_branches(void *target, const char *value)
{
	return branch_filter_parse(value ?: "any", target);
}

// As in perf, a bare number counts pages.
static struct error *option_ring_size(void *target, const char *value)
{
	uint64_t *size = target;

	TRY(option_size(size, value));
	if (!strpbrk(value, "BKMGbkmg") && *size <= MAX_RING_SIZE)
		*size *= getpagesize();
	return *size > MAX_RING_SIZE ? error_usage("a ring holds at most 1G") : NULL;
}

static struct error *option_rotate(void *target, const char *value)
{
	TRY(option_duration(target, value));
	return *(uint64_t *)target < SHORTEST_PERIOD ? error_usage("a period is at least 100ms")
						     : NULL;
}

// It needs a unit, which tells the two apart. Given twice, it sets both.
static struct error *option_keep(void *target, const char *value)
{
	struct retention *keep = target;
	uint64_t amount;

	if (!*value || !isalpha((unsigned char)value[strlen(value) - 1]))
		return error_usage("'%s' needs a unit: a size such as 2G, or a time such as 7d",
				   value);
	if (parse_time(value, 1, &amount) && amount)
		keep->time = amount;
	else if (parse_size(value, &amount) && amount)
		keep->size = amount;
	else
		return error_usage("'%s' is not a size such as 2G, or a time such as 7d", value);
	return NULL;
}

static struct error *check_rotation(const struct record_settings *settings)
{
	if (!settings->rotate && (settings->keep.size || settings->keep.time))
		return error_usage("--keep limits the files of --rotate; give that too");
	if (!settings->rotate)
		return NULL;
	if (settings->repeat > 1)
		return error_usage("--rotate records one long run; leave out --repeat");
	if (strcmp(settings->output, DEFAULT_TRACE) == 0 || strcmp(settings->output, "-") == 0)
		return error_usage("--rotate writes many files; name a folder for them with -o");
	return NULL;
}

static void warn_of_losses(const struct record_settings *settings, const struct run_totals *totals)
{
	struct recording_setup setup = {
		.used_timers = totals->used_timers,
		.has_waits = settings->off_cpu,
		.heap_interval = settings->heap_interval,
		.has_frequency = totals->has_frequency,
		.rights = totals->rights,
	};

	warn_of_overload(&setup, totals->losses, totals->shortened_stacks, totals->samples,
			 &all_diagnostics);
}

static void print_summary(const struct record_settings *settings, const char *all_ranks,
			  const struct record_result *result)
{
	const struct run_totals *totals = &result->totals;
	const char *output = settings->output;
	bool is_piped = strcmp(output, "-") == 0, is_default = strcmp(output, DEFAULT_TRACE) == 0;
	AUTO(free)
	char *quoted = text_command_line((struct bytes){ (const uint8_t *)output, strlen(output) });
	AUTO(free)
	char *stacks = mem_printf(", %s of stacks complete",
				  units_share(totals->complete_stacks, totals->samples).text);
	AUTO(free)
	char *next = all_ranks ? mem_printf("; next: hwprof report %s", all_ranks)
			       : mem_printf("; next: hwprof report%s%s", is_default ? "" : " -i ",
					    is_default ? "" : quoted);

	note(&all_diagnostics, NOTE_INFO, "%s sample%s in %s (%s)%s%s",
	     units_count(totals->samples).text, units_plural(totals->samples),
	     is_piped ? "the pipe" : output, units_size(result->size).text,
	     settings->call_graph != CALL_GRAPH_NONE && totals->samples ? stacks : "",
	     is_piped ? "" : next);
}

static int record_and_summarise(struct record_settings *settings, const char *all_ranks,
				bool is_quiet)
{
	struct record_result result;

	if (!settings->command[0] && target_is_command(&settings->target))
		return exit_status_of(error_usage("name a command to record, as in `hwprof record "
						  "-g ./app`, or a target with -p or -a"));
	settings->off_cpu |= settings->every_wait;
	if (settings->frequency && settings->period)
		return exit_status_of(error_usage("-F and -c both set the rate; give one of them"));
	if ((settings->off_cpu || settings->heap_interval) &&
	    settings->call_graph == CALL_GRAPH_NONE)
		settings->call_graph = CALL_GRAPH_UNWIND;
	if (!settings->command[0] && !settings->duration && !is_quiet)
		note(&all_diagnostics, NOTE_INFO, "recording until Ctrl-C");

	int status = exit_status_of(
		record(settings, is_quiet ? &warnings_only : &all_diagnostics, &result));

	if (status == STATUS_FAILED)
		return result.status ? result.status : STATUS_OWN_FAILURE;
	if (status != STATUS_DONE)
		return status;
	warn_of_losses(settings, &result.totals);
	if (!is_quiet)
		print_summary(settings, all_ranks, &result);
	return result.status;
}

static int run(int argc, char **argv)
{
	struct record_settings settings = { .output = DEFAULT_TRACE, .repeat = 1 };
	SCOPED(options_deinit) struct options options = { .stop_at_operand = true };
	const char *group = NULL;
	bool is_quiet = false;
	const struct option_spec specs[] = {
		{ NULL, 'g', NULL, "Record call stacks; the program needs no rebuild",
		  option_call_graph, &settings },
		{ "call-graph", 0, "MODE", "dwarf[,BYTES] (as -g) or fp (frame pointers)",
		  option_call_graph, &settings },
		{ "event", 'e', "EVENTS", "What to sample (cycles, or else cpu-clock)",
		  option_events, &settings.events },
		{ "metrics", 'M', "GROUP", "Sample a metric group, for its metrics per function",
		  option_group_name, &group },
		{ "freq", 'F', "HZ", "Samples a second for each thread, as 4k or max (999)",
		  option_frequency, &settings.frequency },
		{ "count", 'c', "PERIOD", "Sample once in this many events instead",
		  option_positive, &settings.period },
		{ "output", 'o', "FILE",
		  "The trace, or - for a pipe (" DEFAULT_TRACE
		  ");\n%r, %h and %p are the rank, the host and the pid",
		  option_text, &settings.output },
		{ "off-cpu", 0, NULL, "Also record where and for how long threads wait", option_set,
		  &settings.off_cpu },
		{ "branch-any", 'b', NULL, "Also record the last branches before each sample",
		  option_branches, &settings.branch_filter },
		{ "branch-filter", 'j', "KINDS", "Only these branches, such as any_call,u or cond",
		  option_branches, &settings.branch_filter },
		{ "data", 'd', NULL, "Record data addresses; without -e, of loads and stores",
		  option_set, &settings.data_addresses },
		{ "weight", 'W', NULL, "Record the latency of each sampled load", option_set,
		  &settings.latencies },
		{ "heap", 0, "[=BYTES]",
		  "Sample allocations, once in so many bytes (512K);\nwith -e or -F, the CPU too",
		  option_heap, &settings },
		{ "every-wait", 0, NULL, "The same, without sampling frequent short waits",
		  option_set, &settings.every_wait },
		{ "duration", 0, "TIME", "Stop and end the command after this, in s or as 2m",
		  option_duration, &settings.duration },
		{ "delay", 'D', "TIME", "Begin this late, in ms or as 2s", option_milliseconds,
		  &settings.delay },
		{ "repeat", 0, "N", "Run the command N times, for `hwprof diff`", option_repeat,
		  &settings.repeat },
		{ "rotate", 0, "TIME", "Begin a new file this often, in the folder of -o",
		  option_rotate, &settings.rotate },
		{ "keep", 0, "LIMIT", "Remove the oldest of those beyond a size or time: 2G, 7d",
		  option_keep, &settings.keep },
		{ "sampler", 0, "NAME",
		  "perf, ptrace, or auto: perf where it is allowed and can see the frames",
		  option_sampler, &settings.sampler },
		{ "mmap-pages", 'm', "SIZE", "Each CPU's ring, in pages or with K or M",
		  option_ring_size, &settings.ring_size },
		{ "no-args", 0, NULL, "Store no arguments, which may hold secrets", option_set,
		  &settings.omit_arguments },
		{ "quiet", 'q', NULL, "Print only warnings and errors", option_set, &is_quiet },
		PERF_ONLY("compression-level", 'z',
			  "traces are always compressed, so leave it out"),
		PERF_ONLY("no-buildid-cache", 'N', "leave it out"),
		PERF_ONLY("timestamp", 'T', "every sample has its time, so leave it out"),
		PERF_ONLY("sample-cpu", 0, "every sample has its CPU, so leave it out"),
		PERF_ONLY("period", 'P', "every sample has its period, so leave it out"),
		PERF_ONLY("clockid", 'k', "the clock is always CLOCK_MONOTONIC, so leave it out"),
	};

	options_add(&options, specs);
	target_add_options(&settings.target, &options);
	options_parse(&options, &record_command, argc, argv);
	settings.command = options.operands;

	AUTO(free) char *all_ranks = rank_match_outputs(settings.output);
	AUTO(free) char *output = NULL;
	AUTO(free) char *formulas = NULL;
	int status = exit_status_of(check_heap_target(&settings) ?: check_rotation(&settings)
					    ?: rank_name_output(settings.output, &output));

	if (status == STATUS_DONE && group)
		status = exit_status_of(add_metric_group(group, &settings.events, &formulas));
	if (status == STATUS_FAILED)
		status = STATUS_OWN_FAILURE;
	settings.output = output;
	settings.metrics = formulas;
	if (status == STATUS_DONE)
		status = record_and_summarise(&settings, all_ranks, is_quiet);

	events_free(&settings.events);
	target_deinit(&settings.target);
	return status;
}

const struct command record_command = {
	.name = "record",
	.summary = "Sample a command, running processes or the whole machine into a trace",
	.usage = "[OPTIONS] [--] [COMMAND [ARGUMENTS]]",
	.examples = "  hwprof record -g ./app input.txt\n"
		    "  hwprof record -g -F 3999 -o build.data make -j8\n"
		    "  hwprof record -g -p 4711 --duration 10\n"
		    "  hwprof record --off-cpu ./app\n"
		    "  hwprof record --heap ./app\n"
		    "  hwprof record -M ipc ./app\n"
		    "  hwprof record -g --repeat 5 ./app\n"
		    "  hwprof record -a -g -F 49 --rotate 1m --keep 2G -o /var/lib/hwprof\n"
		    "  hwprof record -g -e page-faults -c 1 ./app\n",
	.run_for_status = run,
};
