// cli/diff.c: `hwprof diff`.
#include "cli/diffing.h"
#include "cli/messages.h"
#include "profile/quality.h"
#include "report/diagnostics/warnings.h"
#include "report/diff/differences.h"
#include "report/diff/print.h"

struct request {
	struct diffing diffing;
	bool has_separator, is_strict;
	struct wall_span span_before;
};

static struct error *option_file(void *target, const char *value)
{
	struct request *request = target;

	vector_push(&request->diffing.reading.paths, value);
	return NULL;
}

static struct error *option_separator(void *target, const char *value)
{
	struct request *request = target;

	(void)value;
	if (request->has_separator)
		return error_usage("a diff has only two sides");
	request->has_separator = true;
	request->span_before = request->diffing.reading.span;
	request->diffing.reading.span = (struct wall_span){ 0 };
	request->diffing.files_before = request->diffing.reading.paths.count;
	return NULL;
}

static void add_diff_options(struct request *request, struct options *options)
{
	const struct option_spec specs[] = {
		{ NULL, OPTION_OPERAND, NULL, NULL, option_file, request },
		{ "vs", 0, NULL,
		  "The files, --since and --until that follow are\nthose of the second side",
		  option_separator, request },
		{ "strict", 0, NULL, "Exit 4 if --fail-above can be neither passed nor failed",
		  option_set, &request->is_strict },
		PERF_ONLY("compute", 0, "changes are always in absolute cost"),
		PERF_ONLY("baseline-only", 'b', "use --symbols or --focus"),
		PERF_ONLY("field-separator", 't', "use --format csv"),
	};

	options_add(options, specs);
}

static struct error *settle_files(struct request *request)
{
	struct reading *reading = &request->diffing.reading;

	if (!request->has_separator && !reading->paths.count) {
		vector_push(&reading->paths, DEFAULT_TRACE ".old");
		vector_push(&reading->paths, DEFAULT_TRACE);
	}
	if (!request->has_separator)
		request->diffing.files_before = reading->paths.count == 2;

	const char *const *paths = reading->paths.items;
	size_t before = request->diffing.files_before, after = reading->paths.count - before;
	bool shares_files = !after && (reading->span.since || reading->span.until);

	if (!before || (!after && !shares_files))
		return error_usage("name both sides: `hwprof diff BEFORE AFTER`, or `hwprof diff "
				   "BEFORE... --vs AFTER...`");
	TRY(reading_add_files(reading, paths, before,
			      request->has_separator ? request->span_before : reading->span));
	request->diffing.files_before = reading->files.list.count;
	return reading_add_files(reading, shares_files ? paths : paths + before, after ?: before,
				 reading->span);
}

static struct error *diff_counts(struct diffing *diffing)
{
	struct reading *reading = &diffing->reading;
	SCOPED(count_diff_deinit) struct count_diff diff = { 0 };
	struct diff_layout layout = diffing_layout(diffing);
	struct error *err = NULL;

	if (diffing->page_path || diffing->by_children)
		return error_usage("counts have no stacks; drop -o and --children");
	warn_of_damage(&reading->profile, &all_diagnostics);
	TRY(run_sets_init(&diffing->run_sets, &reading->profile, diffing->files_before,
			  ELAPSED_EVENT, &all_diagnostics));
	TRY(count_diff_make(&diffing->run_sets, reading->filter.event, &diff));
	if (layout.gate && (err = gate_of_counts(&diff, diffing->fail_above, &diffing->gate)))
		layout.gate = NULL;
	count_diff_print(&diff, &layout);
	fflush(stdout);
	return err;
}

static struct error *diff_samples(struct diffing *diffing)
{
	struct diff_layout layout = diffing_layout(diffing);

	TRY(diffing_analyse(diffing));
	TRY(diffing_write_page(diffing));
	diff_print(&diffing->diff, &layout);
	reading_warn(&diffing->reading);
	return NULL;
}

static struct error *diff_files(struct request *request, int *status)
{
	struct diffing *diffing = &request->diffing;

	if (request->is_strict && !diffing_has_gate(diffing))
		return error_usage("--strict is for a gate; add --fail-above PERCENT");
	TRY(settle_files(request));
	TRY(diffing_check_options(diffing));
	TRY(diffing_load(diffing));
	TRY(profile_counted_input(&diffing->reading.profile) ? diff_counts(diffing)
							     : diff_samples(diffing));
	run_sets_warn_of_differences(&diffing->run_sets, true, &all_diagnostics);
	if (!diffing_has_gate(diffing) || request->is_strict)
		run_sets_note_if_unconfirmed(&diffing->run_sets, &all_diagnostics);
	else
		TRY(run_sets_check_for_gate(&diffing->run_sets));
	if (diffing_has_gate(diffing))
		*status = diffing_report_gate(diffing, request->is_strict);
	return NULL;
}

static int run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	struct request request = { 0 };
	int status = STATUS_DONE;

	add_diff_options(&request, &options);
	diffing_init(&request.diffing, &options);
	options_parse(&options, &diff_command, argc, argv);

	struct error *err = diff_files(&request, &status);

	diffing_deinit(&request.diffing);
	return err ? exit_status_of(err) : status;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Show what changed between two recordings, and whether it is real",
	.usage = "[OPTIONS] [BEFORE AFTER | BEFORE... --vs AFTER...]",
	.examples = "  hwprof diff                          hwprof.data.old against hwprof.data\n"
		    "  hwprof diff --children               Which callers the change came through\n"
		    "  hwprof diff -o diff.html             A differential flame graph\n"
		    "  hwprof diff a*.data --vs b*.data     Several files a side\n"
		    "  hwprof diff --fail-above 3 a b       A gate for CI, on CPU time\n"
		    "  hwprof diff --event elapsed a b      Wall time\n"
		    "  hwprof diff traces --since 1h --until 10m --vs --since 10m\n",
	.run_for_status = run,
};
