// cli/export.c: `hwprof export`.
#include <string.h>

#include "base/draft.h"
#include "base/file.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "report/export/folded.h"

struct exporter {
	const char *name, *extension;
	void (*write)(const struct view *view, const struct export_options *options, FILE *out);
};

static const struct exporter exporters[] = {
	{ "folded", ".folded", export_folded },
};

static struct error *option_exporter(void *target, const char *value)
{
	const char *names[ARRAY_SIZE(exporters)];
	size_t index;

	for (size_t i = 0; i < ARRAY_SIZE(exporters); i++)
		names[i] = exporters[i].name;
	TRY(choose_word(value, "format", names, ARRAY_SIZE(names), &index));
	*(const struct exporter **)target = &exporters[index];
	return NULL;
}

static struct error *option_weight(void *target, const char *value)
{
	static const char *const names[] = { [false] = "period", [true] = "samples" };
	size_t index;

	TRY(choose_word(value, "weight", names, ARRAY_SIZE(names), &index));
	*(bool *)target = index;
	return NULL;
}

static struct error *exporter_for(const char *path, const struct exporter **out)
{
	const char *extension = strrchr(path_base(path), '.');

	for (size_t i = 0; i < ARRAY_SIZE(exporters); i++) {
		*out = &exporters[i];
		if (!extension || strcmp(extension, exporters[i].extension) == 0)
			return NULL;
	}
	return error_usage("no format goes by the extension '%s'; give --format folded", extension);
}

static struct error *export(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	SCOPED(reading_deinit) struct reading reading = { 0 };
	SCOPED(draft_deinit) struct draft draft = { 0 };
	struct export_options settings = { 0 };
	const struct exporter *exporter = NULL;
	const char *path = "-";
	const struct option_spec specs[] = {
		{ "output", 'o', "FILE", "Write here, not to standard output", option_text, &path },
		{ "format", 0, "FORMAT", "folded, for flame graph tools", option_exporter,
		  &exporter },
		{ "weight", 0, "WEIGHT", "period (the default) or samples", option_weight,
		  &settings.weigh_by_samples },
	};

	reading_add_input_option(&reading, &options);
	options_add(&options, specs);
	reading_add_filter_options(&reading, &options);
	options_parse(&options, &export_command, argc, argv);
	if (!exporter)
		TRY(exporter_for(path, &exporter));

	reading_choose_inlining(&reading, INLINING_SHOWN);
	TRY(reading_load_view(&reading, &options));
	if (strcmp(path, "-") == 0) {
		exporter->write(&reading.view, &settings, stdout);
	} else {
		TRY(reading_refuse_to_replace_input(&reading, path));
		TRY(draft_open(&draft, path));
		exporter->write(&reading.view, &settings, draft.file);
		TRY(draft_commit(&draft));
	}
	reading_warn(&reading);
	return NULL;
}

static int run(int argc, char **argv)
{
	return exit_status_of(export(argc, argv));
}

const struct command export_command = {
	.name = "export",
	.summary = "Write a profile in a format that other tools read",
	.usage = "[OPTIONS] [FILE...]",
	.examples = "  hwprof export --format folded | flamegraph.pl > flame.svg\n"
		    "  hwprof export --focus parse --weight samples -o parse.folded\n",
	.run = run,
};
