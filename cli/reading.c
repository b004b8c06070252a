#include "cli/reading.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/messages.h"
#include "format/folder.h"
#include "profile/sources.h"
#include "record/rank.h"
#include "record/sources/import/import.h"
#include "report/diagnostics/warnings.h"

enum {
	LARGE_TRACE = 48 << 10,
	MAX_BYTES_READ_AT_ONCE = 2 << 20, // Such a trace takes about 50 MB with all its stacks.
};

void reading_deinit(struct reading *reading)
{
	view_deinit(&reading->view);
	profile_deinit(&reading->profile);
	filter_deinit(&reading->filter);
	vector_free(&reading->paths);
	input_files_deinit(&reading->files);
}

void reading_choose_inlining(struct reading *reading, enum inlining otherwise)
{
	struct filter *filter = &reading->filter;

	// A filter must find a function wherever the compiler has put it.
	if (otherwise == INLINING_NONE && filter_names_functions(filter))
		otherwise = INLINING_FILTERED;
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

struct error *reading_add_files(struct reading *reading, const char *const *paths, size_t count,
				struct wall_span span)
{
	size_t first = reading->files.list.count;
	struct period period;

	TRY(input_files_add(&reading->files, paths, count, span));
	if (reading->filter.query.by_time && reading->files.list.count > first + 1 &&
	    period_parse_name(path_base(reading->files.list.items[first].path), &period))
		return error_usage("--time counts from the start of each file, and the first of "
				   "these began at %s; give --since and --until",
				   wall_clock_text(period.start).text);
	return NULL;
}

static struct error *choose_files(struct reading *reading, const struct options *options)
{
	if (reading->files.list.count)
		return NULL;
	reading_gather_paths(reading, options);
	return reading_add_files(reading, reading->paths.items, reading->paths.count,
				 reading->span);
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
	vector_each (file, &reading->files.list) {
		if (!stat(file->path, &input) && input.st_dev == output.st_dev &&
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

// Leaves *out at -1 for a file that the recorder has just removed.
static struct error *open_input(struct reading *reading, const struct input_file *file, int *out,
				const char **name)
{
	AUTO(error_free) struct error *err = reading_open(reading, file->path, out, name);

	reading->filter.query.span = file->span;
	if (!err || err->code != ENOENT || !file->may_vanish)
		return TAKE(err);
	note(&all_diagnostics, NOTE_WARNING, "%s is left out: it was removed meanwhile", *name);
	return NULL;
}

static struct error *load_at_once(struct reading *reading)
{
	vector_each (file, &reading->files.list) {
		SCOPED(fd_close) int fd = -1;
		const char *name;
		struct stat status;

		TRY(open_input(reading, file, &fd, &name));
		if (fd < 0) {
			profile_add_empty_input(&reading->profile, name);
			continue;
		}
		if (!fstat(fd, &status) && status.st_size > LARGE_TRACE)
			mem_expect_large_tables();
		TRY(profile_load(&reading->profile, fd, name, &reading->filter.query));
	}
	profile_count_samples(&reading->profile);
	return NULL;
}

struct error *reading_load(struct reading *reading, const struct options *options)
{
	TRY(choose_files(reading, options));
	return load_at_once(reading);
}

// A pipe cannot be read twice, and perf.data would have to be imported twice.
static bool is_worth_two_passes(const struct reading *reading)
{
	uint64_t size = 0;

	vector_each (file, &reading->files.list) {
		const char *path = file->path;
		struct stat status;

		if (strcmp(path, "-") == 0 || stat(path, &status) || !S_ISREG(status.st_mode))
			return false;
		SCOPED(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

		if (fd < 0 || import_recognises(fd))
			return false;
		size += status.st_size;
	}
	return size > MAX_BYTES_READ_AT_ONCE;
}

static struct error *load_definitions(struct reading *reading)
{
	mem_expect_large_tables();
	vector_each (file, &reading->files.list) {
		SCOPED(fd_close) int fd = -1;
		const char *name;

		TRY(open_input(reading, file, &fd, &name));
		if (fd < 0)
			profile_add_empty_input(&reading->profile, name);
		else
			TRY(profile_load_definitions(&reading->profile, fd, name,
						     &reading->filter.query));
	}
	return NULL;
}

static struct error *load_segments(struct reading *reading, struct segment_handler handler)
{
	for (uint32_t input = 0; input < reading->files.list.count; input++) {
		SCOPED(fd_close) int fd = -1;
		const char *name;

		if (!reading->profile.inputs.items[input].was_removed)
			TRY(open_input(reading, &reading->files.list.items[input], &fd, &name));
		if (fd >= 0)
			TRY(profile_load_segments(&reading->profile, fd, input,
						  &reading->filter.query, handler));
	}
	return NULL;
}

struct error *reading_load_totals(struct reading *reading, const struct options *options)
{
	TRY(choose_files(reading, options));
	filter_use_fields(&reading->filter, 0);
	if (!is_worth_two_passes(reading))
		return load_at_once(reading);
	TRY(load_definitions(reading));
	return load_segments(reading, (struct segment_handler){ .takes_parts = true });
}

struct view_job {
	const struct reading *reading;
	struct view_builder *builder;
	bool has_too_many_frames;
};

static void add_samples_to_view(void *context)
{
	struct view_job *job = context;

	if (job->reading->filter.inlining != INLINING_NONE &&
	    !sources_fit_stacks(&job->reading->profile))
		job->has_too_many_frames = true;
	if (!job->has_too_many_frames)
		view_builder_add_samples(job->builder);
}

static struct error *build_view(struct reading *reading, bool needs_second_pass)
{
	struct filter *filter = &reading->filter;
	const char *counted = profile_counted_input(&reading->profile);

	if (counted)
		return error_new(
			"%s holds counts from `hwprof stat`, and no samples; see them with `hwprof "
			"info`, compare them with `hwprof diff`, or sample with `hwprof record`",
			counted);
	if (filter->inlining != INLINING_NONE || filter->line_detail != DETAIL_NONE)
		TRY(reading_resolve_sources(reading, filter->line_detail != DETAIL_NONE));

	AUTO(view_builder_destroy)
	struct view_builder *builder =
		view_builder_create(&reading->view, &reading->profile, filter);
	struct view_job job = { reading, .builder = builder };
	struct segment_handler handler = { add_samples_to_view, &job, filter->detail == VIEW_FLAT };

	if (needs_second_pass)
		TRY(load_segments(reading, handler));
	else
		add_samples_to_view(&job);
	if (job.has_too_many_frames)
		return error_new("the trace has too many inlined frames to show; give --no-inline");

	struct error *err = view_builder_finish(builder);

	if (err) // Damage may be the reason.
		warn_of_damage(&reading->profile, &all_diagnostics);
	return err;
}

struct error *reading_build_view(struct reading *reading)
{
	return build_view(reading, false);
}

struct error *reading_load_view(struct reading *reading, const struct options *options)
{
	TRY(choose_files(reading, options));

	bool in_two_passes = reading->filter.detail != VIEW_STACKS && is_worth_two_passes(reading);

	TRY(in_two_passes ? load_definitions(reading) : load_at_once(reading));
	// Single waits refer to their stacks, so those cannot be freed a segment at a time.
	if (reading->filter.query.keep_waits &&
	    profile_event_with_waits(&reading->profile) != NO_ID) {
		reading->filter.detail = VIEW_STACKS;
		if (in_two_passes) {
			profile_deinit(&reading->profile);
			reading->profile = (struct profile){ 0 };
			TRY(load_at_once(reading));
			in_two_passes = false;
		}
	}
	return build_view(reading, in_two_passes);
}

void reading_warn(const struct reading *reading)
{
	fflush(stdout);
	warn_of_damage(&reading->profile, &all_diagnostics);
	warn_of_idle_patterns(&reading->view, &reading->filter, &all_diagnostics);
	(reading->wants_all_warnings ? warn_of_all_problems : warn_of_problems)(&reading->profile,
										&all_diagnostics);
}
