// cli/import.c: `hwprof import`.
#include "record/sources/import/import.h"

#include <string.h>

#include "base/file.h"
#include "base/units.h"
#include "cli/messages.h"
#include "cli/reading.h"
#include "record/trace_file.h"

static struct error *run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	SCOPED(reading_deinit) struct reading reading = { 0 };
	SCOPED(fd_close) int input = -1;
	const char *path = DEFAULT_TRACE, *name;
	const struct option_spec specs[] = {
		{ "output", 'o', "FILE", "The trace, or - for a pipe (" DEFAULT_TRACE ")",
		  option_text, &path },
	};

	options_add(&options, specs);
	reading_add_symfs_option(&reading, &options);
	options_parse(&options, &import_command, argc, argv);
	if (options.operand_count > 1)
		return error_usage("import takes one file; `hwprof report A B` merges several");

	const char *perf_data = options.operand_count ? options.operands[0] : "perf.data";

	vector_push(&reading.files.list, (struct input_file){ .path = perf_data });
	TRY(reading_refuse_to_replace_input(&reading, path));
	TRY(reading_open_raw(perf_data, &input, &name));

	SCOPED(trace_file_close) struct trace_file output;
	struct run_totals totals = { 0 };

	TRY(trace_file_open(path, &output));
	TRY(error_wrap(import_perf_data(input, output.fd, reading.symfs, &all_diagnostics, &totals),
		       "cannot import %s", name));
	TRY(trace_file_commit(&output));
	note(&all_diagnostics, NOTE_INFO, "%s sample%s in %s", units_count(totals.samples).text,
	     units_plural(totals.samples), strcmp(path, "-") == 0 ? "the pipe" : path);
	return NULL;
}

const struct command import_command = {
	.name = "import",
	.summary = "Convert a recording by perf to a trace",
	.usage = "[OPTIONS] [PERF_DATA]",
	.examples = "  hwprof import perf.data -o app.data\n"
		    "  perf record --call-graph dwarf -o - ./app | hwprof import -\n",
	.run = run,
};
