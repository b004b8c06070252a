// cli/report.c: `hwprof report`.
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "cli/report_options.h"
#include "profile/jobs.h"
#include "profile/syscalls.h"
#include "report/diagnostics/wakers.h"
#include "report/table/imbalance.h"
#include "report/table/longest_waits.h"
#include "report/table/sharing.h"
#include "report/tui/terminal.h"

#define DEFAULT_BRANCH_PERCENT 0.5

// --callers and --callees are a report by children, with trees, of one function's rows.
static struct error *choose_single_function(struct report_request *request, struct filter *filter)
{
	const char *symbol = request->callers_of ? request->callers_of : request->callees_of;

	if (!symbol)
		return NULL;
	if ((request->callers_of && request->callees_of) || filter->patterns[FILTER_SYMBOLS].count)
		return error_usage("give only one of --callers, --callees and --symbols");
	patterns_add_names(&filter->patterns[FILTER_SYMBOLS], symbol);
	request->wants_trees = true;
	request->report.children = CHILDREN_FIRST;
	request->report.tree.direction = request->callers_of ? TREE_UP : TREE_DOWN;
	request->report.tree.limit_is_of_row = true;
	if (!request->sort)
		request->sort = "dso,sym";
	return NULL;
}

static struct error *fill_in_defaults(struct report_request *request)
{
	struct report_options *report = &request->report;
	struct tree_options *tree = &report->tree;
	bool has_limit = request->percent_limit >= 0;

	if (!request->wants_trees)
		tree->direction = TREE_NONE;
	else if (tree->direction == TREE_NONE)
		tree->direction = report->children == CHILDREN_FIRST ? TREE_DOWN : TREE_UP;
	tree->by_children = report->children == CHILDREN_FIRST;
	if (tree->percent_limit < 0)
		tree->percent_limit = has_limit ? request->percent_limit : DEFAULT_BRANCH_PERCENT;
	if (has_limit && !tree->limit_is_of_row)
		report->percent_limit = request->percent_limit;
	if (!request->sort)
		request->sort = request->wants_imbalance ? "dso,sym" : "comm,dso,sym";
	return sort_order_parse(request->sort, &report->order);
}

static struct error *choose_hardware_view(struct report_request *request, struct query *query)
{
	if (request->wants_branches + request->wants_latencies + request->wants_sharing > 1)
		return error_usage("give only one of -b, --mem-mode and --sharing");
	if (request->wants_sharing && (request->sort || request->wants_trees || request->longest ||
				       request->wants_imbalance || request->wants_browser))
		return error_usage("--sharing has a table of its own; drop --sort, -g, --longest, "
				   "--imbalance and --tui");
	if (request->wants_branches) {
		query->details = FIELD_BRANCH;
		request->sort = request->sort ?: "dso_from,symbol_from,symbol_to";
	} else if (request->wants_latencies) {
		query->details = FIELD_DATA_SOURCE;
		query->weighs_by_latency = true;
		request->sort = request->sort ?: "mem,sym,symbol_daddr,dso_daddr";
	} else if (request->wants_sharing) {
		query->details = SHARING_DETAILS;
		request->sort = "pid,tid,sym,srcline";
	}
	return NULL;
}

// Options that go by the innermost function keep the rows that have one.
static struct error *choose_wait_order(struct report_request *request, const struct filter *filter)
{
	struct report_options *report = &request->report;

	if (request->longest && (request->sort || request->wants_trees ||
				 request->wants_imbalance || request->wants_browser))
		return error_usage(
			"--longest lists single waits, with their stacks; drop --sort, -g, "
			"--imbalance and --tui");
	if (request->sort || report->children == CHILDREN_FIRST ||
	    filter->patterns[FILTER_DSOS].count || filter->patterns[FILTER_SYMBOLS].count)
		return NULL;
	report->wait_order.gathers_idle = true;
	return sort_order_parse(WAIT_ORDER, &report->wait_order);
}

static struct error *check_imbalance(const struct report_request *request)
{
	if (request->wants_imbalance && request->wants_trees)
		return error_usage("--imbalance draws no trees; with --children, a row's cost "
				   "includes all that it calls");
	if (request->wants_imbalance && sort_order_has(&request->report.order, "rank"))
		return error_usage("--imbalance compares the ranks, so leave rank out of --sort");
	return NULL;
}

// The least that the report can be made from.
static enum view_detail view_detail_for(const struct report_request *request,
					const struct filter *filter)
{
	if (request->wants_browser || sort_order_fields(&request->report.order) & FIELD_SYSCALL)
		return VIEW_STACKS;
	if (request->wants_trees || filter_looks_at_paths(filter))
		return VIEW_CALL_PATHS;
	// A name that only callers have is still a name that was sampled, and gets no warning.
	if (request->report.children != CHILDREN_OFF || filter->patterns[FILTER_DSOS].count ||
	    filter->patterns[FILTER_SYMBOLS].count)
		return VIEW_FLAT_INCLUSIVE;
	return VIEW_FLAT;
}

static void choose_detail(const struct report_request *request, struct reading *reading)
{
	struct filter *filter = &reading->filter;

	filter->line_detail = sort_order_line_detail(&request->report.order);
	filter->detail = view_detail_for(request, filter);
	filter->query.keep_waits = !request->wants_imbalance;
	filter->query.counts_branches = request->wants_browser;
	filter_use_details(filter, sort_order_fields(&request->report.order));
	if (!request->wants_browser)
		filter_use_fields(filter,
				  sort_order_fields(&request->report.order) | FIELD_WAIT |
					  (request->wants_imbalance || request->wants_sharing
						   ? FIELD_RUN
						   : 0));
	if (!request->wants_trees && !request->wants_browser)
		reading_choose_inlining(reading, INLINING_NONE);
	else if (request->callers_of || request->callees_of || filter->line_detail != DETAIL_NONE)
		reading_choose_inlining(reading, INLINING_CREDITED);
	else
		reading_choose_inlining(reading, INLINING_SHOWN);
}

static void do_without_stacks(struct report_options *report)
{
	if (report->children == CHILDREN_FIRST || report->tree.direction != TREE_NONE ||
	    sort_order_has(&report->order, "syscall"))
		note(&all_diagnostics, NOTE_WARNING,
		     "the trace has no call stacks; record with -g");
	if (report->children == CHILDREN_SHOWN)
		report->children = CHILDREN_OFF;
}

static struct error *do_without_callers(struct report_options *report)
{
	if (report->children == CHILDREN_FIRST || report->tree.direction != TREE_NONE)
		return error_usage("a branch has no callers; drop -g and --children");
	report->children = CHILDREN_OFF;
	return NULL;
}

static void warn_of_hidden_syscalls(const struct view *view)
{
	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		if (!syscalls_can_show(view->profile, event))
			note(&all_diagnostics, NOTE_WARNING,
			     "%s has no kernel frames to tell system calls by; record as root, "
			     "with -g and neither :u nor `--sampler ptrace`",
			     profile_event_name(view->profile, event));
	}
}

static void warn_of_ranks(const struct profile *profile)
{
	SCOPED(jobs_free) job_list jobs = jobs_of(profile, 0, profile->inputs.count);

	warn_of_odd_ranks(&jobs, &all_diagnostics);
}

static struct error *check_browser(const struct report_request *request,
				   const struct output *output)
{
	if (request->wants_browser && (request->wants_imbalance || output->format != FORMAT_TABLE))
		return error_usage("--tui goes with neither --imbalance nor --format");
	return NULL;
}

static struct error *browse(const struct reading *reading, const struct report_options *options)
{
	SCOPED(browser_deinit)
	struct browser browser = { .options = options,
				   .filter = &reading->filter,
				   .symfs = reading->symfs };

	browser_show(&browser, &reading->view);
	return terminal_browse(&browser);
}

static struct error *run(int argc, char **argv)
{
	SCOPED(options_deinit)
	struct options options = { .is_optional_value = report_is_graph_mode };
	SCOPED(reading_deinit) struct reading reading = { 0 };
	struct output output = standard_output();
	struct report_request request = {
		.report.children = CHILDREN_SHOWN,
		.report.tree = { .percent_limit = NOT_GIVEN, .max_depth = UINT64_MAX },
		.percent_limit = NOT_GIVEN,
	};

	reading_add_input_option(&reading, &options);
	report_add_options(&request, &options);
	output_add_format_option(&output, &options);
	reading_add_filter_options(&reading, &options);
	options_parse(&options, &report_command, argc, argv);
	TRY(choose_single_function(&request, &reading.filter));
	TRY(choose_hardware_view(&request, &reading.filter.query));
	TRY(choose_wait_order(&request, &reading.filter));
	TRY(fill_in_defaults(&request));
	TRY(check_imbalance(&request));
	TRY(check_browser(&request, &output));
	choose_detail(&request, &reading);

	TRY(reading_load_view(&reading, &options));
	if (reading.view.details & FIELD_BRANCH)
		TRY(do_without_callers(&request.report));
	if (request.wants_latencies && !profile_has_latencies(&reading.profile))
		return error_new("the samples have no latencies; record with -d and no -e, or use "
				 "--sort symbol_daddr,dso_daddr in place of --mem-mode");
	if (profile_has_samples(&reading.profile) && !profile_has_stacks(&reading.profile))
		do_without_stacks(&request.report);
	if (request.wants_imbalance)
		TRY(imbalance_print(&reading.view, &request.report, &output));
	else if (request.wants_sharing)
		sharing_print(&reading.view, &output);
	else if (request.longest)
		TRY(longest_waits_print(&reading.view, request.longest, &output));
	else if (request.wants_browser && profile_has_samples(&reading.profile))
		TRY(browse(&reading, &request.report));
	else
		report_print(&reading.view, &request.report, &output);
	if (sort_order_has(&request.report.order, "syscall"))
		warn_of_hidden_syscalls(&reading.view);
	if (request.longest || sort_order_fields(&request.report.order) & FIELD_WAKER)
		warn_of_unknown_wakers(&reading.profile, &all_diagnostics);
	reading_warn(&reading);
	warn_of_ranks(&reading.profile);
	return NULL;
}

const struct command report_command = {
	.name = "report",
	.summary = "Show where a recorded program spent its time",
	.usage = "[OPTIONS] [FILE...]",
	.examples =
		"  hwprof report --sort dso,sym       The hottest functions\n"
		"  hwprof report -g --depth 4         The same, with their callers\n"
		"  hwprof report --tui                Browse them, and their code\n"
		"  hwprof report --callees main       The program from the top down\n"
		"  hwprof report --sort sym,srcline   The hottest lines\n"
		"  hwprof report --charge-to '^app$'  Library time, charged to app's functions\n"
		"  hwprof report --wait lock -s waker Who held the locks, after --off-cpu\n"
		"  hwprof report a.data b.data        Two recordings, merged\n"
		"  hwprof report --imbalance *.data   Where the ranks of a job differ\n",
	.run = run,
};
