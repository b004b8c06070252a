// cli/annotate.c: `hwprof annotate`.
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "report/annotate/print.h"

static struct error *choose_symbol(struct reading *reading, struct options *options,
				   const char *symbol)
{
	if (options->operand_count + (symbol != NULL) > 1)
		return error_usage("name one function; traces are given with -i");
	if (options->operand_count)
		symbol = options->operands[0];
	if (symbol)
		patterns_add_names(&reading->filter.patterns[FILTER_SYMBOLS], symbol);
	options->operand_count = 0;
	return NULL;
}

// The first event that has samples.
static struct error *choose_event(const struct view *view, uint32_t *out)
{
	for (*out = view->first_event; *out < view->end_event; ++*out) {
		if (view->events[*out].total.samples)
			return NULL;
	}
	return error_new("there are no samples to annotate; record for longer, or filter less");
}

static void note_other_matches(const struct reading *reading)
{
	size_t count = 0;

	vector_each (frame, &reading->view.frames)
		count += frame->picked;
	if (reading->filter.patterns[FILTER_SYMBOLS].count && count > 1)
		note(&all_diagnostics, NOTE_INFO,
		     "%zu functions match, and this is the hottest; `hwprof report` has their "
		     "full names",
		     count);
}

static struct error *print_hottest(const struct reading *reading,
				   const struct listing_options *listing,
				   const struct output *output)
{
	SCOPED(annotation_deinit) struct annotation annotation = { 0 };
	SCOPED(page_free) text_page remarks = { 0 };
	struct diagnostics diagnostics = page_diagnostics(&remarks);
	struct annotation_request request = {
		.view = &reading->view,
		.keep_mangled = reading->filter.keep_mangled,
		.search = { reading->symfs, &diagnostics, NULL },
	};

	TRY(choose_event(&reading->view, &request.event));
	TRY(error_advise(annotation_build(&request, &annotation),
			 "`hwprof report` lists those that have some, and --inline finds an "
			 "inlined one"));
	annotation_print(&annotation, listing, output);
	fflush(stdout);
	vector_each (remark, &remarks)
		note(&all_diagnostics, NOTE_INFO, "%s", remark->text);
	if (annotation.is_script && reading->filter.query.frames != FRAMES_OF_SCRIPTS)
		note(&all_diagnostics, NOTE_INFO,
		     "this leaves out the time in native code that these lines call; --no-native "
		     "adds it");
	note_other_matches(reading);
	return NULL;
}

static struct error *run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	SCOPED(reading_deinit) struct reading reading = { 0 };
	struct output output = standard_output();
	struct listing_options listing = { false, DEFAULT_HOT_PERCENT, output.width };
	const char *symbol = NULL;
	const struct option_spec specs[] = {
		{ "symbol", 's', "SYMBOL", "The function (the hottest)", option_text, &symbol },
		{ "all", 0, NULL, "Every instruction, in the order of the code", option_set,
		  &listing.is_whole },
		{ "percent-limit", 0, "P", "Show what surrounds instructions with P percent (1)",
		  option_percent, &listing.percent_limit },
		{ "stdio", 0, NULL, NULL, option_ignore, NULL },
		{ "stdio2", 0, NULL, NULL, option_ignore, NULL },
		PERF_ONLY("tui", 0, "use `hwprof report --tui`, and press a"),
		PERF_ONLY("print-line", 'l', "lines are always shown, so leave it out"),
	};

	reading_add_input_option(&reading, &options);
	options_add(&options, specs);
	output_add_format_option(&output, &options);
	reading_add_filter_options(&reading, &options);
	options_parse(&options, &annotate_command, argc, argv);
	// In this order, so that SYMBOL alone means the function itself and not its inlined copies.
	reading_choose_inlining(&reading, INLINING_NONE);
	TRY(choose_symbol(&reading, &options, symbol));
	filter_use_fields(&reading.filter, 0);
	reading.filter.query.counts_branches = true;
	TRY(reading_load_view(&reading, &options));

	struct error *err = print_hottest(&reading, &listing, &output);

	reading_warn(&reading);
	return err;
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "Show a function's source lines and instructions with their shares",
	.usage = "[OPTIONS] [SYMBOL]",
	.examples = "  hwprof annotate                      The hottest function\n"
		    "  hwprof annotate --all parse          All of parse\n"
		    "  hwprof annotate --charge-to '^app$'  With library time on app's calls\n",
	.run = run,
};
