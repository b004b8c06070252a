// cli/reading.h: what the commands that read traces share: their inputs, filters and warnings.
#pragma once

#include "cli/inputs.h"
#include "profile/view.h"

enum inline_choice {
	INLINE_NOT_GIVEN,
	INLINE_YES,
	INLINE_NO,
};

// All zeros to begin with.
struct reading {
	VECTOR(const char *) paths; // As the user gave them.
	struct wall_span span;
	struct input_files files; // What those two come to.
	const char *symfs;
	enum inline_choice inline_choice;
	bool wants_all_warnings;
	struct filter filter;
	struct profile profile;
	struct view view;
};

void reading_add_input_option(struct reading *reading, struct options *options);
void reading_add_symfs_option(struct reading *reading, struct options *options);
// Those that filter by name or say how names are shown, with --symfs.
void reading_add_name_options(struct reading *reading, struct options *options);
// Those, and the ones that select by event, task, cgroup, CPU and time.
void reading_add_filter_options(struct reading *reading, struct options *options);
void reading_deinit(struct reading *reading);

// Applies --inline or --no-inline, or else the command's default.
void reading_choose_inlining(struct reading *reading, enum inlining otherwise);

// Collects the paths: those given with -i or as operands, or else the default one.
void reading_gather_paths(struct reading *reading, const struct options *options);
// Adds to `files`. Unless the command has done so itself, loading does it for all the paths.
MUST_USE struct error *reading_add_files(struct reading *reading, const char *const *paths,
					 size_t count, struct wall_span span);
// The caller closes *out, even for `-`. *name is for messages.
MUST_USE struct error *reading_open_raw(const char *path, int *out, const char **name);
// The same, but gives a trace even if the file is perf's.
MUST_USE struct error *reading_open(const struct reading *reading, const char *path, int *out,
				    const char **name);
MUST_USE struct error *reading_refuse_to_replace_input(const struct reading *reading,
						       const char *path);
// Adds lines or inlined frames to the profile, from debug data.
MUST_USE struct error *reading_resolve_sources(struct reading *reading, bool with_lines);

// Gathers the paths, and loads those files into the profile.
MUST_USE struct error *reading_load(struct reading *reading, const struct options *options);
MUST_USE struct error *reading_build_view(struct reading *reading);
// Does both. Unless the view keeps stacks, large traces are read a segment at a time.
MUST_USE struct error *reading_load_view(struct reading *reading, const struct options *options);
// Loads only what `info` shows: the profile may be left without stacks and buckets.
MUST_USE struct error *reading_load_totals(struct reading *reading, const struct options *options);
// To be called after the results are printed, so that they do not push the warnings out of sight.
void reading_warn(const struct reading *reading);
