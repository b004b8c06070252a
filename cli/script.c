// cli/script.c: `hwprof script`.
#include "report/export/script.h"

#include "cli/reading.h"

static struct error *run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	SCOPED(reading_deinit) struct reading reading = { .filter.query.keep_samples = true };
	const struct option_spec specs[] = {
		PERF_ONLY("fields", 'F',
			  "the layout is fixed; `hwprof report --sort KEYS --format csv` has the "
			  "columns that you choose"),
		PERF_ONLY("script", 's', "pipe the text into your program"),
		PERF_ONLY("header", 0, "use `hwprof info`"),
	};

	reading_add_input_option(&reading, &options);
	options_add(&options, specs);
	reading_add_filter_options(&reading, &options);
	options_parse(&options, &script_command, argc, argv);

	TRY(reading_load(&reading, &options));
	reading_choose_inlining(&reading, profile_has_stacks(&reading.profile) ? INLINING_SHOWN
									       : INLINING_NONE);
	TRY(reading_build_view(&reading));
	export_script(&reading.view, stdout);
	reading_warn(&reading);
	return NULL;
}

const struct command script_command = {
	.name = "script",
	.summary = "Print every sample, as `perf script` does",
	.usage = "[OPTIONS] [FILE...]",
	.examples = "  hwprof script | stackcollapse-perf.pl > app.folded\n"
		    "  hwprof script --tid 1234 --time 2,2.1\n",
	.run = run,
};
