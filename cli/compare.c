// cli/compare.c: `hwprof compare`.
#include <math.h>
#include <string.h>

#include "base/atomic_file.h"
#include "base/clock.h"
#include "base/units.h"
#include "cli/diffing.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/targets.h"
#include "compare/measures.h"
#include "record/plan.h"
#include "report/diff/callers.h"
#include "report/diff/differences.h"
#include "report/diff/print.h"
#include "report/diff/stopping.h"

#define DEFAULT_BUDGET (60 * NS_PER_SECOND)

enum {
	// Twice `record`'s, as a small change is only a few samples a run.
	COMPARE_FREQUENCY = 1999,
	RUNNING_PER_ANALYSIS = 12, // How much more time goes to running than to interim analyses.
};

struct request {
	struct diffing diffing;
	struct pairs_setup setup;
	struct stopping_rule rule;
	uint64_t budget, runs; // 0 if not given.
	bool with_noise;
};

struct comparison {
	struct request *request;
	struct pairs pairs;
	struct interim_result *interim; // Shared with the child that computes it.
	uint64_t start, next_analysis;
};

static void add_options(struct request *request, struct options *options)
{
	struct pairs_setup *setup = &request->setup;
	const struct option_spec specs[] = {
		{ "precision", 0, "PERCENT", "Stop when the total is known to within this (1)",
		  option_percent, &request->rule.precision },
		{ "max-time", 0, "TIME", "Stop after this long at the latest (60s)",
		  option_duration, &request->budget },
		{ "runs", 0, "N", "Run exactly N pairs instead", option_positive, &request->runs },
		{ "serial", 0, NULL, "Run one after the other, not side by side", option_set,
		  &setup->is_serial },
		{ "prepare", 0, "COMMAND",
		  "Run this shell command before each pair, or each\nrun of --serial", option_text,
		  &setup->prepare },
		{ "save", 0, "FOLDER", "Keep the traces there", option_text, &setup->save },
		{ "all", 0, NULL, "Also show the rows that are within the noise", option_set,
		  &request->with_noise },
		{ "freq", 'F', "HZ", "Samples a second for each thread (1999)", option_rate,
		  &setup->recording.frequency },
		{ "heap", 0, "[=BYTES]",
		  "Compare the bytes allocated, or with --event\npeak, live or allocations",
		  option_heap, &setup->recording },
		{ "sampler", 0, "NAME", "perf, ptrace, or auto: ptrace where perf is refused",
		  option_sampler, &setup->recording.sampler },
	};

	options_add(options, specs);
}

static bool is_of_wall_time(const struct request *request)
{
	const char *event = request->diffing.reading.filter.event;

	return event && strcmp(event, ELAPSED_EVENT) == 0;
}

static bool is_heap_event(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(heap_event_names); i++) {
		if (strcmp(name, heap_event_names[i]) == 0)
			return true;
	}
	return false;
}

// --event says what to record as well as what to compare.
static struct error *choose_recording(struct request *request)
{
	struct record_settings *recording = &request->setup.recording;
	const char *event = request->diffing.reading.filter.event;

	recording->repeat = 1;
	recording->call_graph = CALL_GRAPH_UNWIND;
	if (event && is_heap_event(event) && !recording->heap_interval)
		TRY(option_heap(recording, NULL));
	if (recording->heap_interval && event && !is_heap_event(event))
		return error_usage("with --heap, --event is allocated, peak, live or allocations");
	if (recording->heap_interval) {
		recording->frequency = 0;
		return NULL;
	}
	recording->off_cpu =
		event && (strcmp(event, OFF_CPU_EVENT) == 0 || strcmp(event, WALL_EVENT) == 0);
	// Side by side, each would spend half of its time waiting for the other.
	request->setup.is_serial |= recording->off_cpu || is_of_wall_time(request);
	if (!recording->frequency && recording->sampler != SAMPLER_PTRACE)
		recording->frequency = COMPARE_FREQUENCY;
	if (!event || recording->off_cpu || is_of_wall_time(request))
		event = "cpu-clock";
	return events_parse(event, &recording->events);
}

// Before the runs, which would otherwise be made in vain.
static struct error *check_page_path(const char *path)
{
	SCOPED(atomic_file_deinit) struct atomic_file unused = { 0 };

	return path ? atomic_file_open(&unused, path) : NULL;
}

static struct error *settle_request(struct request *request, const struct options *options)
{
	struct pairs_setup *setup = &request->setup;

	if (options->operand_count != PAIR_SIDES)
		return error_usage("name two commands, each in quotes: hwprof compare 'old/app in' "
				   "'new/app in'");
	if (request->runs && request->rule.precision != NOT_GIVEN)
		return error_usage(
			"--runs and --precision both say when to stop; give one of them");
	if (!request->runs && !request->budget)
		request->budget = DEFAULT_BUDGET;
	setup->commands[BEFORE] = options->operands[BEFORE];
	setup->commands[AFTER] = options->operands[AFTER];
	setup->diagnostics = &all_diagnostics;
	setup->deadline =
		request->budget ? clock_ns(CLOCK_MONOTONIC) + request->budget : NO_DEADLINE;
	request->rule.has_gate = diffing_has_gate(&request->diffing);
	request->diffing.commands_may_differ = true;
	TRY(diffing_check_options(&request->diffing));
	TRY(check_page_path(request->diffing.page_path));
	return choose_recording(request);
}

static struct error *analyse(struct comparison *comparison)
{
	struct diffing *diffing = &comparison->request->diffing;

	for (enum side side = BEFORE; side < SIDES; side++) {
		vector_each (path, &comparison->pairs.traces[side])
			vector_push(&diffing->reading.paths, *path);
	}
	diffing->files_before = comparison->pairs.count;
	TRY(diffing_load(diffing));
	return diffing_analyse(diffing);
}

// In a child, because the memory that it takes would count towards each later command's peak.
static int compute_interim_result(void *context)
{
	struct comparison *comparison = context;
	const struct diffing *diffing = &comparison->request->diffing;
	struct interim_result *result = comparison->interim;
	int status = exit_status_of(analyse(comparison));

	*result = (struct interim_result){ .pairs = diffing->run_sets.run_count[BEFORE],
					   .total = diffing->diff.total,
					   .has_changed_row = !diffing->diff.rows.count,
					   .gate = diffing->gate.result };
	vector_each (row, &diffing->diff.rows)
		result->has_changed_row |= change_is_confirmed(&row->change);
	return status;
}

// If the analysis fails, the comparison stops, and the final one says why.
static struct error *update_interim_result(struct comparison *comparison)
{
	struct pairs *pairs = &comparison->pairs;
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	const struct child *failed;

	if (start < comparison->next_analysis)
		return NULL;
	TRY(children_start(&pairs->children, compute_interim_result, comparison));
	pairs->last_end = children_wait(&pairs->children, NO_DEADLINE, &failed);
	comparison->next_analysis =
		start + (clock_ns(CLOCK_MONOTONIC) - start) * (RUNNING_PER_ANALYSIS + 1);
	return NULL;
}

static void show_progress(const struct comparison *comparison)
{
	const struct change *total = &comparison->interim->total;
	size_t pairs = comparison->pairs.count;
	bool is_known = comparison->interim->pairs >= RUNS_FOR_A_VERDICT && total->before > 0;
	AUTO(free) char *interval = is_known ? change_percent_text(total, true) : NULL;

	note(&all_diagnostics, NOTE_PROGRESS, "%zu pair%s in %s%s%s", pairs, units_plural(pairs),
	     units_duration(clock_ns(CLOCK_MONOTONIC) - comparison->start).text,
	     interval ? ": " : "", interval ?: "");
}

static bool has_enough(const struct comparison *comparison)
{
	const struct request *request = comparison->request;

	return request->runs ? comparison->pairs.count == request->runs
			     : stopping_rule_is_met(&request->rule, comparison->interim);
}

static struct error *run_pairs(struct comparison *comparison)
{
	struct pairs *pairs = &comparison->pairs;

	note(&all_diagnostics, NOTE_PROGRESS, "warming up");
	TRY(pairs_warm_up(pairs));
	while (pairs->last_end == CHILDREN_SUCCEEDED && !has_enough(comparison)) {
		uint64_t start = clock_ns(CLOCK_MONOTONIC);

		show_progress(comparison);
		TRY(pairs_run_next(pairs));

		uint64_t took = clock_ns(CLOCK_MONOTONIC) - start;

		if (pairs->last_end == CHILDREN_SUCCEEDED)
			TRY(update_interim_result(comparison));
		// A pair that would not end in time is not begun.
		if (pairs->last_end == CHILDREN_SUCCEEDED && !has_enough(comparison) &&
		    clock_ns(CLOCK_MONOTONIC) + took > pairs->setup->deadline)
			pairs->last_end = CHILDREN_TIMED_OUT;
	}
	return NULL;
}

static void say_why_it_stopped(const struct comparison *comparison)
{
	const struct pairs *pairs = &comparison->pairs;

	if (pairs->last_end == CHILDREN_INTERRUPTED)
		note(&all_diagnostics, NOTE_INFO, "interrupted after %zu pair%s", pairs->count,
		     units_plural(pairs->count));
	else if (pairs->last_end == CHILDREN_FAILED)
		note(&all_diagnostics, NOTE_WARNING,
		     "stopped early, because the process that analyses the pairs so far failed");
	else if (pairs->last_end == CHILDREN_TIMED_OUT)
		note(&all_diagnostics, NOTE_INFO,
		     "stopped at the time limit of %s; a longer --max-time narrows the interval",
		     units_duration(comparison->request->budget).text);
}

static struct error *report(struct comparison *comparison, int *status)
{
	struct request *request = comparison->request;
	struct diffing *diffing = &request->diffing;
	const struct pairs *pairs = &comparison->pairs;
	struct diff_layout layout = diffing_layout(diffing);
	bool is_wall_time = is_of_wall_time(request) || request->setup.recording.off_cpu;
	SCOPED(vector_free) count_change_list measures = { 0 };

	if (!pairs->count && pairs->last_end == CHILDREN_INTERRUPTED)
		return error_new("interrupted before one pair of runs had ended");
	if (!pairs->count)
		return error_new(
			"no pair of runs ended within %s; give a longer --max-time, or --runs",
			units_duration(request->budget).text);
	measures_compare(pairs, request->setup.is_serial && !is_of_wall_time(request), &measures);
	TRY(analyse(comparison));
	TRY(diffing_write_page(diffing));
	diff_find_callers(&diffing->diff);
	diff_print_comparison(&diffing->diff, &layout, &measures, request->with_noise);
	reading_warn(&diffing->reading);
	run_sets_warn_of_differences(&diffing->run_sets, true, &all_diagnostics);
	if (!request->setup.recording.heap_interval) // The warnings are about time.
		pairs_warn(pairs, is_wall_time);
	say_why_it_stopped(comparison);
	if (diffing_has_gate(diffing))
		*status = diffing_report_gate(diffing, true);
	return NULL;
}

static struct error *compare(struct request *request, int *status)
{
	struct comparison comparison = { request,
					 .interim =
						 shared_memory_create(sizeof(*comparison.interim)),
					 .start = clock_ns(CLOCK_MONOTONIC) };
	struct error *err =
		pairs_open(&comparison.pairs, &request->setup) ?: run_pairs(&comparison);

	pairs_end(&comparison.pairs);
	note(&all_diagnostics, NOTE_PROGRESS, "%s", "");
	if (err && comparison.pairs.failed_output)
		show_output_tail(comparison.pairs.failed_output);
	if (!err)
		err = report(&comparison, status);
	pairs_close(&comparison.pairs);
	shared_memory_destroy(comparison.interim, sizeof(*comparison.interim));
	return err;
}

static int run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	struct request request = { .rule.precision = NOT_GIVEN };
	int status = STATUS_DONE;

	add_options(&request, &options);
	diffing_init(&request.diffing, &options);
	options_parse(&options, &compare_command, argc, argv);

	struct error *err = settle_request(&request, &options) ?: compare(&request, &status);

	diffing_deinit(&request.diffing);
	events_free(&request.setup.recording.events);
	return err ? exit_status_of(err) : status;
}

const struct command compare_command = {
	.name = "compare",
	.summary = "Run two commands side by side, and say whether and where one is slower",
	.usage = "[OPTIONS] 'BEFORE COMMAND' 'AFTER COMMAND'",
	.examples = "  hwprof compare 'old/app in' 'new/app in'\n"
		    "  hwprof compare --fail-above 2 --format markdown old/app new/app\n"
		    "  hwprof compare --precision 0.3 --max-time 10m old/app new/app\n"
		    "  hwprof compare --event peak --fail-above 5 old/app new/app\n"
		    "  hwprof compare --serial --event elapsed './build -j1' './build -j4'\n",
	.run_for_status = run,
};
