#include "cli/inputs.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "format/folder.h"

void input_files_deinit(struct input_files *files)
{
	vector_free(&files->list);
	strings_free(&files->paths);
}

static struct error *option_instant(void *target, const char *value)
{
	uint64_t *time = target;

	if (!wall_clock_parse(value, clock_ns(CLOCK_REALTIME), time))
		return error_usage("'%s' is not an age such as 10m, or a time such as 14:05 or "
				   "'2026-03-14 09:26'",
				   value);
	*time = *time ?: 1; // 0 would leave that end open.
	return NULL;
}

void span_add_options(struct wall_span *span, struct options *options)
{
	const struct option_spec specs[] = {
		{ "since", 0, "WHEN", "Only from then on: an age such as 10m, or 14:05",
		  option_instant, &span->since },
		{ "until", 0, "WHEN", "Only up to then", option_instant, &span->until },
	};

	options_add(options, specs);
}

struct selection {
	struct input_files *files;
	struct wall_span span;
	struct wall_span passed_over; // What the files outside it cover.
};

static void consider_file(struct selection *selection, const char *path, bool is_in_folder)
{
	struct input_files *files = selection->files;
	struct wall_span span = selection->span, *other = &selection->passed_over;
	struct period period;
	bool is_period = period_parse_name(path_base(path), &period);
	struct stat status;

	if (is_period && !period_overlaps(&period, span.since, span.until ?: UINT64_MAX)) {
		other->since = MIN(other->since, period.start);
		other->until = MAX(other->until, period.start + period.length);
		return;
	}
	// A file is empty for a moment after the recorder has begun it.
	if (is_in_folder &&
	    (stat(path, &status) || !S_ISREG(status.st_mode) || (is_period && !status.st_size)))
		return;
	vector_push(
		&files->list,
		(struct input_file){ strings_text(&files->paths, strings_add(&files->paths, path)),
				     span, is_period && is_in_folder });
}

static struct error *consider_folder(struct selection *selection, const char *folder)
{
	SCOPED(names_free) name_list names = { 0 };
	int code = folder_names(folder, &names);
	size_t before = selection->files->list.count;

	if (code)
		return error_system(code, "cannot read %s", folder);
	vector_each (name, &names) {
		AUTO(free)
		char *path =
			mem_printf("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", *name);

		if (text_ends_with(*name, ".data"))
			consider_file(selection, path, true);
	}
	if (selection->files->list.count == before && !selection->passed_over.until)
		return error_new("%s is a directory with no trace named *.data in it", folder);
	return NULL;
}

struct error *input_files_add(struct input_files *files, const char *const *paths, size_t count,
			      struct wall_span span)
{
	struct selection selection = { files, span, .passed_over.since = UINT64_MAX };
	size_t before = files->list.count;

	if (span.until && span.until <= span.since)
		return error_usage("--since is %s, and must come before --until, which is %s; "
				   "a time of day that is still to come is taken as yesterday's",
				   wall_clock_text(span.since).text,
				   wall_clock_text(span.until).text);
	for (size_t i = 0; i < count; i++) {
		struct stat status;

		if (strcmp(paths[i], "-") != 0 && !stat(paths[i], &status) &&
		    S_ISDIR(status.st_mode))
			TRY(consider_folder(&selection, paths[i]));
		else
			consider_file(&selection, paths[i], false);
	}
	if (files->list.count == before)
		return error_new("nothing was recorded in that span; the files are from %s to %s",
				 wall_clock_text(selection.passed_over.since).text,
				 wall_clock_text(selection.passed_over.until).text);
	return NULL;
}
