#include "cli/reading.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/messages.h"
#include "profile/sources.h"
#include "record/rank.h"
#include "record/sources/import/import.h"
#include "report/diagnostics/warnings.h"

enum {
	LARGE_TRACE = 48 << 10
};

static struct error *option_input(void *target, const char *value)
{
	struct reading *reading = target;

	vector_push(&reading->paths, value);
	return NULL;
}

static struct error *option_names(void *target, const char *value)
{
	patterns_add_names(target, value);
	return NULL;
}

static struct error *option_regex(void *target, const char *value)
{
	return patterns_add_regex(target, value);
}

static struct error *option_ranges(void *target, const char *value)
{
	return ranges_parse(target, value);
}

// Leaves *out alone if the text is empty.
static struct error *parse_seconds(const char *text, uint64_t *out)
{
	double seconds;

	if (!*text)
		return NULL;
	TRY(option_real(&seconds, text));
	*out = seconds * NS_PER_SECOND < 0x1p63 ? (uint64_t)(seconds * NS_PER_SECOND + 0.5)
						: UINT64_MAX;
	return NULL;
}

static struct error *option_time(void *target, const char *value)
{
	struct selection *selection = target;
	AUTO(free) char *copy = mem_strdup(value);
	char *until = copy;
	const char *from = strsep(&until, ",");

	if (!until)
		return error_usage("'%s' is not a span of seconds such as 1.5,3 or 2,", value);
	selection->by_time = true;
	selection->from = 0;
	selection->until = UINT64_MAX;
	TRY(parse_seconds(from, &selection->from));
	TRY(parse_seconds(until, &selection->until));
	if (selection->until <= selection->from)
		return error_usage("'%s' does not end after it starts", value);
	return NULL;
}

static struct error *option_inline(void *target, const char *value)
{
	(void)value;
	*(enum inline_choice *)target = INLINE_YES;
	return NULL;
}

static struct error *option_no_inline(void *target, const char *value)
{
	(void)value;
	*(enum inline_choice *)target = INLINE_NO;
	return NULL;
}

void reading_add_input_option(struct reading *reading, struct options *options)
{
	const struct option_spec specs[] = {
		{ "input", 'i', "FILE", "Read this trace, or - for a pipe (" DEFAULT_TRACE ")",
		  option_input, reading },
		{ "force", 'f', NULL, NULL, option_ignore, NULL },
	};

	options_add(options, specs);
}

void reading_add_symfs_option(struct reading *reading, struct options *options)
{
	const struct option_spec specs[] = {
		{ "symfs", 0, "DIR", "Look for binaries and debug data under this root",
		  option_text, &reading->symfs },
	};

	options_add(options, specs);
}

void reading_add_name_options(struct reading *reading, struct options *options)
{
	struct filter *filter = &reading->filter;
	pattern_list *patterns = filter->patterns;
	const struct option_spec specs[] = {
		{ "comms", 'c', "NAMES", "Only threads with these names", option_names,
		  &patterns[FILTER_COMMS] },
		{ "focus", 0, "REGEX", "Only stacks with a matching function or object",
		  option_regex, &patterns[FILTER_FOCUS] },
		{ "ignore", 0, "REGEX", "No stacks with a matching function or object",
		  option_regex, &patterns[FILTER_IGNORE] },
		{ "charge-to", 0, "REGEX", "End each stack at its innermost match", option_regex,
		  &patterns[FILTER_CHARGE_TO] },
		{ "dsos", 'd', "NAMES", "Show only these objects", option_names,
		  &patterns[FILTER_DSOS] },
		{ "symbols", 'S', "NAMES", "Show only these functions", option_names,
		  &patterns[FILTER_SYMBOLS] },
		{ "no-demangle", 0, NULL, "Show names as the symbol table has them", option_set,
		  &filter->keep_mangled },
		{ "demangle", 0, NULL, NULL, option_clear, &filter->keep_mangled },
		{ "inline", 0, NULL, "Credit samples to inlined functions", option_inline,
		  &reading->inline_choice },
		{ "no-inline", 0, NULL, "Show no inlined frames", option_no_inline,
		  &reading->inline_choice },
	};

	options_add(options, specs);
	reading_add_symfs_option(reading, options);
}

void reading_add_filter_options(struct reading *reading, struct options *options)
{
	struct filter *filter = &reading->filter;
	const struct option_spec specs[] = {
		{ "event", 0, "NAME", "Only this event", option_text, &filter->event },
		{ "pid", 0, "LIST", "Only these processes", option_ranges, &filter->pids },
		{ "tid", 0, "LIST", "Only these threads", option_ranges, &filter->tids },
		{ "cpu", 'C', "LIST", "Only these CPUs, such as 0,2-3", option_ranges,
		  &filter->selection.cpus },
		{ "time", 0, "FROM,UNTIL", "Only this span, in seconds since the start",
		  option_time, &filter->selection },
	};

	options_add(options, specs);
	reading_add_name_options(reading, options);
}

void reading_deinit(struct reading *reading)
{
	view_deinit(&reading->view);
	profile_deinit(&reading->profile);
	filter_deinit(&reading->filter);
	vector_free(&reading->paths);
}

void reading_choose_inlining(struct reading *reading, enum inlining otherwise)
{
	struct filter *filter = &reading->filter;

	filter->inlining = reading->inline_choice == INLINE_YES ? INLINING_CREDITED : otherwise;
	if (reading->inline_choice == INLINE_NO) {
		filter->inlining = INLINING_NONE;
		filter->at_call_sites = true;
	}
}

void reading_gather_paths(struct reading *reading, const struct options *options)
{
	for (size_t i = 0; i < options->operand_count; i++)
		vector_push(&reading->paths, options->operands[i]);
	if (!reading->paths.count)
		vector_push(&reading->paths, DEFAULT_TRACE);
}

// Adds a remedy to the error for a missing trace.
static struct error *advise_on_missing(struct error *err, const char *path)
{
	AUTO(free) char *pattern = rank_insert(path, "[0-9]*");
	SCOPED(globfree) glob_t found = { 0 };

	if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0)
		return error_advise(err, "each rank has a trace of its own, so name them all: %s",
				    pattern);
	if (access("perf.data", R_OK) == 0)
		return error_advise(err, "to read the recording by perf here, name it: perf.data");
	return error_advise(err, "make a trace with `hwprof record -g COMMAND`, or name one");
}

struct error *reading_open_raw(const char *path, int *out, const char **name)
{
	bool is_standard_input = strcmp(path, "-") == 0;

	*name = is_standard_input ? "standard input" : path;
	if (is_standard_input && isatty(STDIN_FILENO))
		return error_usage("standard input is a terminal; pipe a trace in, or name a file");
	*out = is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				 : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (*out >= 0)
		return NULL;

	struct error *err = error_system(errno, "cannot open %s", *name);

	return err->code == ENOENT ? advise_on_missing(err, path) : err;
}

struct error *reading_open(const struct reading *reading, const char *path, int *out,
			   const char **name)
{
	TRY(reading_open_raw(path, out, name));
	if (!import_recognises(*out))
		return NULL;
	SCOPED(fd_close) int perf_data = fd_take(out);

	// Its warnings come back with the trace.
	TRY(file_create_temporary(out));
	TRY(error_wrap(
		import_perf_data(perf_data, *out, reading->symfs, NULL, &(struct run_totals){ 0 }),
		"cannot read %s", *name));
	lseek(*out, 0, SEEK_SET);
	return NULL;
}

struct error *reading_refuse_to_replace_input(const struct reading *reading, const char *path)
{
	struct stat output, input;

	if (stat(path, &output))
		return NULL;
	vector_each (input_path, &reading->paths) {
		if (!stat(*input_path, &input) && input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino)
			return error_usage("%s is the trace itself; give -o another name", path);
	}
	return NULL;
}

struct error *reading_resolve_sources(struct reading *reading, bool with_lines)
{
	struct build_search search = { .symfs = reading->symfs, .diagnostics = &all_diagnostics };
	struct stat folder;

	if (search.symfs && (stat(search.symfs, &folder) || !S_ISDIR(folder.st_mode)))
		return error_usage("--symfs: %s is not a folder", search.symfs);
	sources_resolve(&reading->profile, &search, with_lines);
	return NULL;
}

struct error *reading_load(struct reading *reading, const struct options *options)
{
	reading_gather_paths(reading, options);
	vector_each (path, &reading->paths) {
		SCOPED(fd_close) int fd = -1;
		const char *name;
		struct stat status;

		TRY(reading_open(reading, *path, &fd, &name));
		if (!fstat(fd, &status) && status.st_size > LARGE_TRACE)
			mem_expect_large_tables();
		TRY(profile_load(&reading->profile, fd, name, &reading->filter.selection));
	}
	return NULL;
}

static struct error *add_sources_for_view(struct reading *reading)
{
	struct filter *filter = &reading->filter;

	if (filter->inlining != INLINING_NONE || filter->line_detail != DETAIL_NONE)
		TRY(reading_resolve_sources(reading, filter->line_detail != DETAIL_NONE));
	if (filter->inlining != INLINING_NONE && !sources_fit_stacks(&reading->profile))
		return error_new("the trace has too many inlined frames to show; give --no-inline");
	return NULL;
}

struct error *reading_build_view(struct reading *reading)
{
	const char *counted = profile_counted_input(&reading->profile);

	if (counted)
		return error_new(
			"%s holds counts from `hwprof stat`, and no samples; see them with `hwprof "
			"info`, compare them with `hwprof diff`, or sample with `hwprof record`",
			counted);
	TRY(add_sources_for_view(reading));

	struct error *err = view_init(&reading->view, &reading->profile, &reading->filter);

	if (err) // Damage may be the reason.
		warn_of_damage(&reading->profile, &all_diagnostics);
	return err;
}

struct error *reading_load_view(struct reading *reading, const struct options *options)
{
	TRY(reading_load(reading, options));
	return reading_build_view(reading);
}

void reading_warn(const struct reading *reading)
{
	fflush(stdout);
	warn_of_damage(&reading->profile, &all_diagnostics);
	warn_of_problems(&reading->profile, &all_diagnostics);
	warn_of_idle_patterns(&reading->view, &reading->filter, &all_diagnostics);
}
