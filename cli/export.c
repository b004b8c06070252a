// cli/export.c: `hwprof export`.
#include <string.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "report/export/firefox.h"
#include "report/export/folded.h"
#include "report/export/pprof.h"
#include "report/export/svg.h"
#include "report/export/trace_event.h"
#include "report/html/profile_page.h"

#define FORMATS "html, svg, folded, pprof, firefox or trace-event"

struct exporter {
	const char *name, *extensions[2];
	void (*write)(const struct view *view, const struct export_options *options, FILE *out);
	bool is_binary, has_lines;
	bool is_timeline; // It shows single samples.
	bool has_wakers;
	bool lacks_weights;
	bool needs_only_names; // Of threads and frames.
};

enum weight_choice {
	WEIGHT_PERIOD,
	WEIGHT_SAMPLES,
	WEIGHT_NOT_GIVEN,
};

static const struct exporter exporters[] = {
	{ "folded", { ".folded" }, .write = export_folded, .needs_only_names = true },
	{ "pprof", { ".pprof", ".pb.gz" }, export_pprof, .is_binary = true, .has_lines = true },
	{ "firefox", { ".json" }, export_firefox, .is_timeline = true, .lacks_weights = true },
	{ "html", { ".html", ".htm" }, export_html, .is_timeline = true, .has_wakers = true },
	{ "trace-event",
	  { ".trace" },
	  export_trace_events,
	  .has_wakers = true,
	  .lacks_weights = true },
	{ "svg", { ".svg" }, .write = export_svg, .needs_only_names = true },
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
	static const char *const names[] = {
		[WEIGHT_PERIOD] = "period", [WEIGHT_SAMPLES] = "samples"
	};
	size_t index;

	TRY(choose_word(value, "weight", names, ARRAY_SIZE(names), &index));
	*(enum weight_choice *)target = index;
	return NULL;
}

static bool goes_by(const struct exporter *exporter, const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(exporter->extensions) && exporter->extensions[i]; i++) {
		if (text_ends_with(path, exporter->extensions[i]))
			return true;
	}
	return false;
}

static struct error *exporter_for(const char *path, const struct exporter **out)
{
	const char *extension = strrchr(path_base(path), '.');

	for (size_t i = 0; i < ARRAY_SIZE(exporters); i++) {
		*out = &exporters[i];
		if (!extension || goes_by(*out, path))
			return NULL;
	}
	return error_usage("no format goes by the extension '%s'; give --format " FORMATS,
			   extension);
}

static struct error *check_request(const struct exporter *exporter, const char *path,
				   enum weight_choice weight)
{
	if (exporter->is_binary && strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
		return error_usage("%s is not for a terminal; give -o FILE", exporter->name);
	if (exporter->lacks_weights && weight == WEIGHT_PERIOD)
		return error_usage("%s has no weights; drop --weight, or use --format pprof",
				   exporter->name);
	return NULL;
}

// Most formats take the first event, which may be one that never fires, as mem-loads-aux is.
static void skip_empty_events(struct view *view)
{
	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		if (view->profile->events.items[event].total.samples) {
			view->first_event = event;
			return;
		}
	}
}

static struct error *run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	SCOPED(reading_deinit) struct reading reading = { 0 };
	SCOPED(atomic_file_deinit) struct atomic_file atomic_file = { 0 };
	struct export_options settings = { 0 };
	const struct exporter *exporter = NULL;
	enum weight_choice weight = WEIGHT_NOT_GIVEN;
	const char *path = "-";
	const struct option_spec specs[] = {
		{ "output", 'o', "FILE", "Write here, not to standard output", option_text, &path },
		{ "format", 0, "FORMAT", FORMATS ";\nor by the extension of -o", option_exporter,
		  &exporter },
		{ "weight", 0, "WEIGHT", "period (the default) or samples", option_weight,
		  &weight },
		{ "with-args", 0, NULL, "Keep the programs' arguments, which may hold secrets",
		  option_set, &settings.with_arguments },
		{ "with-source", 0, NULL, "Put the hottest functions' source and code in the page",
		  option_set, &settings.with_source },
	};

	reading_add_input_option(&reading, &options);
	options_add(&options, specs);
	reading_add_filter_options(&reading, &options);
	options_parse(&options, &export_command, argc, argv);
	if (!exporter)
		TRY(exporter_for(path, &exporter));
	TRY(check_request(exporter, path, weight));
	if (settings.with_source && exporter->write != export_html)
		return error_usage("--with-source is for the page; give -o FILE.html");

	settings.keep_mangled = reading.filter.keep_mangled;
	settings.symfs = reading.symfs;
	settings.weigh_by_samples = weight == WEIGHT_SAMPLES;
	reading.filter.query.keep_samples = exporter->is_timeline;
	reading.filter.query.keep_waits = exporter->has_wakers;
	if (exporter->needs_only_names) {
		reading.filter.detail = VIEW_CALL_PATHS;
		filter_use_fields(&reading.filter, 0);
	}
	reading.filter.line_detail = exporter->has_lines ? DETAIL_LINE : DETAIL_NONE;
	reading_choose_inlining(&reading, INLINING_SHOWN);
	TRY(reading_load_view(&reading, &options));
	skip_empty_events(&reading.view);
	if (strcmp(path, "-") == 0) {
		exporter->write(&reading.view, &settings, stdout);
	} else {
		TRY(reading_refuse_to_replace_input(&reading, path));
		TRY(atomic_file_open(&atomic_file, path));
		exporter->write(&reading.view, &settings, atomic_file.file);
		TRY(atomic_file_commit(&atomic_file));
	}
	reading_warn(&reading);
	return NULL;
}

const struct command export_command = {
	.name = "export",
	.summary = "Write a profile as a web page, a flame graph, or for other tools",
	.usage = "[OPTIONS] [FILE...]",
	.examples = "  hwprof export -o profile.html\n"
		    "  hwprof export --with-source --with-args -o profile.html\n"
		    "  hwprof export -o flame.svg\n"
		    "  hwprof export -o app.pb.gz && go tool pprof -top app.pb.gz\n"
		    "  hwprof export --format firefox -o app.json\n"
		    "  hwprof export --focus parse --weight samples -o parse.folded\n",
	.run = run,
};
