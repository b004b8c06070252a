#include "cli/diffing.h"

#include <string.h>

#include "base/atomic_file.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "report/diff/match.h"
#include "report/diff/periods.h"
#include "report/html/diff_page.h"

void diffing_init(struct diffing *diffing, struct options *options)
{
	const struct option_spec specs[] = {
		{ "sort", 's', "KEYS", "What makes a row, as in `hwprof report` (dso,sym)",
		  option_text, &diffing->sort },
		{ "children", 0, NULL, "A row's cost includes all that it calls", option_set,
		  &diffing->by_children },
		{ "no-children", 0, NULL, NULL, option_clear, &diffing->by_children },
		{ "fail-above", 0, "PERCENT",
		  "Exit 3 if the total or a row is slower by more\n"
		  "than this share of the earlier total",
		  option_percent, &diffing->fail_above },
		{ "percent-limit", 0, "P", "Hide changes below P percent of the earlier total",
		  option_percent, &diffing->percent_limit },
		{ "output", 'o', "FILE.html", "Also write a page with a differential flame graph",
		  option_text, &diffing->page_path },
		{ "with-args", 0, NULL, "Keep the programs' arguments in that page", option_set,
		  &diffing->page_options.with_arguments },
	};

	*diffing = (struct diffing){ .sort = "dso,sym",
				     .fail_above = NOT_GIVEN,
				     .output = standard_output(),
				     .log.forward = &all_diagnostics };
	options_add(options, specs);
	output_add_format_option_with_markdown(&diffing->output, options);
	reading_add_filter_options(&diffing->reading, options);
}

void diffing_deinit(struct diffing *diffing)
{
	diff_deinit(&diffing->diff);
	run_sets_deinit(&diffing->run_sets);
	note_log_deinit(&diffing->log);
	reading_deinit(&diffing->reading);
}

struct error *diffing_check_options(struct diffing *diffing)
{
	const char *path = diffing->page_path, *event = diffing->reading.filter.event;

	TRY(sort_order_parse(diffing->sort, &diffing->order));
	if (!path)
		return NULL;
	if (!text_ends_with(path, ".html") && !text_ends_with(path, ".htm"))
		return error_usage(
			"-o writes a page, so name it FILE.html; for a table, use `> FILE`");
	if (event && strcmp(event, ELAPSED_EVENT) == 0)
		return error_usage("elapsed time has no stacks to draw; drop -o or --event");
	return reading_refuse_to_replace_input(&diffing->reading, path);
}

struct error *diffing_load(struct diffing *diffing)
{
	filter_use_fields(&diffing->reading.filter, sort_order_fields(&diffing->order) | FIELD_RUN);
	diffing->reading.filter.query.keeps_periods_apart = true;
	return reading_load(&diffing->reading, &(struct options){ 0 });
}

struct error *diffing_analyse(struct diffing *diffing)
{
	struct reading *reading = &diffing->reading;
	struct diagnostics diagnostics = note_log_diagnostics(&diffing->log);

	TRY(run_sets_init(&diffing->run_sets, &reading->profile, diffing->files_before,
			  reading->filter.event, &diagnostics));
	diffing->run_sets.commands_may_differ = diffing->commands_may_differ;
	if (diffing->run_sets.are_periods)
		note(&diagnostics, NOTE_INFO, "costs are for each %s of recording",
		     units_duration(periods_equalise(&reading->profile, &diffing->run_sets)).text);
	reading->profile.shares_cpus = run_sets_ran_at_once(&diffing->run_sets);
	if (diffing->by_children && !profile_has_stacks(&reading->profile))
		return error_new("--children needs call stacks; record both sides with -g");
	reading->filter.event = NULL;
	match_objects(&reading->profile, &diffing->run_sets, &diagnostics);
	reading->filter.line_detail = sort_order_line_detail(&diffing->order);
	// A function that is now inlined still costs what it did, with all that it calls.
	reading_choose_inlining(reading, diffing->by_children ? INLINING_CREDITED : INLINING_NONE);
	TRY(reading_build_view(reading));
	match_frames(&reading->view);
	diff_init(&diffing->diff, &reading->view, &diffing->run_sets, &diffing->order,
		  diffing->by_children);
	if (diffing_has_gate(diffing))
		diffing->gate = gate_of_diff(&diffing->diff, diffing->fail_above);
	return NULL;
}

struct error *diffing_write_page(struct diffing *diffing)
{
	SCOPED(atomic_file_deinit) struct atomic_file page = { 0 };

	if (!diffing->page_path)
		return NULL;
	if (diffing->run_sets.event == NO_ID)
		return error_new("the recordings have no samples to draw; drop -o");
	diffing->log.forward = NULL; // The terminal gets its own wording of what the page adds.
	TRY(atomic_file_open(&page, diffing->page_path));
	diff_write_page(&diffing->diff, diffing->percent_limit, &diffing->page_options,
			&diffing->log, page.file);
	return atomic_file_commit(&page);
}

struct diff_layout diffing_layout(const struct diffing *diffing)
{
	return (struct diff_layout){ &diffing->output, diffing->percent_limit,
				     diffing_has_gate(diffing) ? &diffing->gate : NULL };
}

int diffing_report_gate(const struct diffing *diffing, bool is_strict)
{
	enum gate_result result = diffing->gate.result;
	AUTO(free) char *sentence = gate_sentence(&diffing->gate, false);

	note(&all_diagnostics, result == GATE_UNDECIDED ? NOTE_WARNING : NOTE_INFO, "gate %s",
	     sentence);
	if (result == GATE_FAILED)
		return STATUS_REGRESSION;
	return result == GATE_UNDECIDED && is_strict ? STATUS_UNDECIDED : STATUS_DONE;
}
