// cli/diff.c: `hwprof diff`.
#include <string.h>

#include "base/atomic_file.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "profile/quality.h"
#include "report/diagnostics/warnings.h"
#include "report/diff/counts.h"
#include "report/diff/match.h"
#include "report/diff/print.h"
#include "report/html/diff_page.h"

struct request {
	struct reading reading;
	struct output output;
	const char *sort, *page_path;
	struct export_options page_options;
	bool by_children, has_separator;
	size_t files_before;
	double fail_above, percent_limit;
};

static struct error *option_file(void *target, const char *value)
{
	struct request *request = target;

	vector_push(&request->reading.paths, value);
	return NULL;
}

static struct error *option_separator(void *target, const char *value)
{
	struct request *request = target;

	(void)value;
	if (request->has_separator)
		return error_usage("a diff has only two sides");
	request->has_separator = true;
	request->files_before = request->reading.paths.count;
	return NULL;
}

static void add_diff_options(struct request *request, struct options *options)
{
	const struct option_spec specs[] = {
		{ NULL, OPTION_OPERAND, NULL, NULL, option_file, request },
		{ "vs", 0, NULL, "The files that follow are from after the change",
		  option_separator, request },
		{ "sort", 's', "KEYS", "What makes a row, as in `hwprof report` (dso,sym)",
		  option_text, &request->sort },
		{ "children", 0, NULL, "A row's cost includes all that it calls", option_set,
		  &request->by_children },
		{ "no-children", 0, NULL, NULL, option_clear, &request->by_children },
		{ "fail-above", 0, "PERCENT",
		  "Exit 3 if the total or a row is slower by more\n"
		  "than this share of the earlier total",
		  option_real, &request->fail_above },
		{ "percent-limit", 0, "P", "Hide changes below P percent of the earlier total",
		  option_real, &request->percent_limit },
		{ "output", 'o', "FILE.html", "Also write a page with a differential flame graph",
		  option_text, &request->page_path },
		{ "with-args", 0, NULL, "Keep the programs' arguments in that page", option_set,
		  &request->page_options.with_arguments },
		PERF_ONLY("compute", 0, "changes are always in absolute cost"),
		PERF_ONLY("baseline-only", 'b', "use --symbols or --focus"),
		PERF_ONLY("field-separator", 't', "use --format csv"),
	};

	options_add(options, specs);
}

static struct error *settle_files(struct request *request)
{
	struct reading *reading = &request->reading;

	if (!request->has_separator && !reading->paths.count) {
		vector_push(&reading->paths, DEFAULT_TRACE ".old");
		vector_push(&reading->paths, DEFAULT_TRACE);
	}
	if (!request->has_separator)
		request->files_before = reading->paths.count == 2;
	if (!request->files_before || request->files_before == reading->paths.count)
		return error_usage("name both sides: `hwprof diff BEFORE AFTER`, or `hwprof diff "
				   "BEFORE... --vs AFTER...`");
	return NULL;
}

static struct error *gate(const struct diff *diff, double percent, int *status)
{
	struct regression regression;

	TRY(diff_find_regression(diff, percent, &regression));
	if (!regression.name)
		return NULL;
	AUTO(free) char *change = diff_cost_text(diff, regression.change, false);

	note(&all_diagnostics, NOTE_INFO,
	     "regression: %s is slower by %s, more than %g%% of the earlier total", regression.name,
	     change, percent);
	*status = STATUS_REGRESSION;
	return NULL;
}

static struct error *check_page_request(const struct request *request)
{
	const char *path = request->page_path, *event = request->reading.filter.event;

	if (!path)
		return NULL;
	if (!text_ends_with(path, ".html") && !text_ends_with(path, ".htm"))
		return error_usage(
			"-o writes a page, so name it FILE.html; for a table, use `> FILE`");
	if (event && strcmp(event, ELAPSED_EVENT) == 0)
		return error_usage("elapsed time has no stacks to draw; drop -o or --event");
	return reading_refuse_to_replace_input(&request->reading, path);
}

static struct error *write_page(const struct request *request, const struct diff *diff,
				struct note_log *log)
{
	SCOPED(atomic_file_deinit) struct atomic_file atomic_file = { 0 };

	if (diff->run_sets->event == NO_ID)
		return error_new("the recordings have no samples to draw; drop -o");
	log->forward = NULL; // The terminal gets its own wording of what the page adds.
	TRY(atomic_file_open(&atomic_file, request->page_path));
	diff_write_page(diff, request->percent_limit, &request->page_options, log,
			atomic_file.file);
	return atomic_file_commit(&atomic_file);
}

static struct error *compare_counts(struct request *request, int *status)
{
	struct reading *reading = &request->reading;
	SCOPED(run_sets_deinit) struct run_sets run_sets = { 0 };
	SCOPED(count_diff_deinit) struct count_diff diff = { 0 };
	const struct count_change *regression = NULL;

	if (request->page_path || request->by_children)
		return error_usage("counts have no stacks; drop -o and --children");
	warn_of_damage(&reading->profile, &all_diagnostics);
	TRY(run_sets_init(&run_sets, &reading->profile, request->files_before, ELAPSED_EVENT,
			  &all_diagnostics));
	TRY(count_diff_make(&run_sets, reading->filter.event, &diff));
	count_diff_print(&diff, request->percent_limit, &request->output);
	fflush(stdout);
	run_sets_warn_of_differences(&run_sets, true, &all_diagnostics);
	if (request->fail_above != NOT_GIVEN)
		TRY(count_diff_find_regression(&diff, request->fail_above, &regression));
	else
		run_sets_note_if_unconfirmed(&run_sets, &all_diagnostics);
	if (regression) {
		note(&all_diagnostics, NOTE_INFO, "regression: %s rose by more than %g%%",
		     regression->name, request->fail_above);
		*status = STATUS_REGRESSION;
	}
	return NULL;
}

static struct error *compare(struct request *request, const struct options *options, int *status)
{
	struct reading *reading = &request->reading;
	SCOPED(run_sets_deinit) struct run_sets run_sets = { 0 };
	SCOPED(diff_deinit) struct diff diff = { 0 };
	SCOPED(note_log_deinit) struct note_log log = { .forward = &all_diagnostics };
	struct diagnostics diagnostics = note_log_diagnostics(&log);
	struct sort_order order;

	TRY(check_page_request(request));
	TRY(sort_order_parse(request->sort, &order));
	filter_use_fields(&reading->filter, sort_order_fields(&order) | FIELD_RUN);
	TRY(reading_load(reading, options));
	if (profile_counted_input(&reading->profile))
		return compare_counts(request, status);
	TRY(run_sets_init(&run_sets, &reading->profile, request->files_before,
			  reading->filter.event, &diagnostics));
	if (request->by_children && !profile_has_stacks(&reading->profile))
		return error_new("--children needs call stacks; record both sides with -g");
	reading->filter.event = NULL;
	match_objects(&reading->profile, &run_sets, &diagnostics);
	reading->filter.line_detail = sort_order_line_detail(&order);
	// A function that is now inlined still costs what it did, with all that it calls.
	reading_choose_inlining(reading, request->by_children ? INLINING_CREDITED : INLINING_NONE);
	TRY(reading_build_view(reading));
	match_frames(&reading->view);
	diff_init(&diff, &reading->view, &run_sets, &order, request->by_children);

	if (request->page_path)
		TRY(write_page(request, &diff, &log));
	diff_print(&diff, request->percent_limit, &request->output);
	reading_warn(reading);
	run_sets_warn_of_differences(&run_sets, true, &all_diagnostics);
	if (request->fail_above != NOT_GIVEN)
		return gate(&diff, request->fail_above, status);
	run_sets_note_if_unconfirmed(&run_sets, &all_diagnostics);
	return NULL;
}

static int run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	struct request request = { .sort = "dso,sym",
				   .fail_above = NOT_GIVEN,
				   .output = standard_output() };
	int status = STATUS_DONE;

	add_diff_options(&request, &options);
	output_add_format_option(&request.output, &options);
	reading_add_filter_options(&request.reading, &options);
	options_parse(&options, &diff_command, argc, argv);

	struct error *err = settle_files(&request);

	if (!err)
		err = compare(&request, &options, &status);
	reading_deinit(&request.reading);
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
		    "  hwprof diff --event elapsed a b      Wall time\n",
	.run_for_status = run,
};
