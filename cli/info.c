// cli/info.c: `hwprof info`.
#include "report/info.h"

#include "cli/output.h"
#include "cli/reading.h"

static struct error *run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	SCOPED(reading_deinit) struct reading reading = { .wants_all_warnings = true };
	struct output output = standard_output();

	reading_add_input_option(&reading, &options);
	span_add_options(&reading.span, &options);
	output_add_format_option(&output, &options);
	options_parse(&options, &info_command, argc, argv);

	reading.filter.query.keep_load = true;
	TRY(reading_load_totals(&reading, &options));
	info_print(&reading.profile, &output);
	reading_warn(&reading);
	return NULL;
}

const struct command info_command = {
	.name = "info",
	.summary = "Show what a trace holds and how good it is",
	.usage = "[OPTIONS] [FILE...]",
	.examples = "  hwprof info\n"
		    "  hwprof info --format json old.data | jq .quality\n",
	.run = run,
};
