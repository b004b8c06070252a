// cli/pack.c: `hwprof pack`.
#include "report/export/pack.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "cli/messages.h"
#include "cli/reading.h"
#include "report/diagnostics/warnings.h"

// Traces that are laid end to end are one.
static struct error *join_files(const struct reading *reading, int *out)
{
	TRY(file_create_temporary(out));
	vector_each (file, &reading->files.list) {
		SCOPED(fd_close) int fd = -1;
		const char *name;

		TRY(reading_open(reading, file->path, &fd, &name));
		if (!fd_copy(fd, *out, lseek(fd, 0, SEEK_END)))
			return error_system(errno, "cannot make a temporary copy of %s", name);
	}
	lseek(*out, 0, SEEK_SET);
	return NULL;
}

static struct error *load(struct reading *reading, int *out)
{
	SCOPED(fd_close) int fd = -1;
	const char *name = reading->paths.items[0];

	TRY(reading->files.list.count > 1
		    ? join_files(reading, &fd)
		    : reading_open(reading, reading->files.list.items[0].path, &fd, &name));
	// The trace is read twice.
	TRY(error_wrap(fd_make_seekable(fd, out), "cannot read %s", name));
	TRY(profile_load(&reading->profile, *out, name, &reading->filter.query));
	profile_count_samples(&reading->profile);
	lseek(*out, 0, SEEK_SET);
	return reading_resolve_sources(reading, true);
}

static struct error *save(const struct profile *profile, bool with_arguments, int trace,
			  const char *path)
{
	SCOPED(atomic_file_deinit) struct atomic_file atomic_file = { 0 };

	if (strcmp(path, "-") == 0)
		return pack_trace(profile, with_arguments, trace, STDOUT_FILENO);
	TRY(atomic_file_open_private(&atomic_file, path));
	TRY(error_wrap(pack_trace(profile, with_arguments, trace, fileno(atomic_file.file)),
		       "cannot pack into %s", path));
	return atomic_file_commit(&atomic_file);
}

static struct error *run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	SCOPED(reading_deinit) struct reading reading = { 0 };
	SCOPED(fd_close) int trace = -1;
	const char *path = NULL;
	bool with_arguments = false;
	const struct option_spec specs[] = {
		{ "output", 'o', "FILE", "Write here, or - for a pipe", option_text, &path },
		{ "with-args", 0, NULL, "Keep the programs' arguments, which may hold secrets",
		  option_set, &with_arguments },
	};

	reading_add_input_option(&reading, &options);
	options_add(&options, specs);
	span_add_options(&reading.span, &options);
	reading_add_symfs_option(&reading, &options);
	options_parse(&options, &pack_command, argc, argv);
	reading_gather_paths(&reading, &options);
	if (!path || (strcmp(path, "-") == 0 && isatty(STDOUT_FILENO)))
		return error_usage("name the packed trace with -o FILE");
	if (reading.paths.count > 1)
		return error_usage("pack takes one trace; join several with `cat` first");
	TRY(reading_add_files(&reading, reading.paths.items, 1, reading.span));
	TRY(reading_refuse_to_replace_input(&reading, path));

	TRY(load(&reading, &trace));
	TRY(save(&reading.profile, with_arguments, trace, path));
	warn_of_damage(&reading.profile, &all_diagnostics);
	warn_of_missing_sources(&reading.profile, &all_diagnostics);
	return NULL;
}

const struct command pack_command = {
	.name = "pack",
	.summary = "Copy a trace with its lines and inlined frames, for another machine",
	.usage = "[OPTIONS] [FILE | FOLDER] -o FILE",
	.examples = "  hwprof pack -o packed.data\n"
		    "  hwprof pack old.data --symfs /mnt/image --with-args -o packed.data\n",
	.run = run,
};
