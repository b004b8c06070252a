// report/export/export.h: what the exporters share.
#pragma once

#include <stdio.h>

#include "profile/view.h"

struct export_options {
	bool weigh_by_samples; // Rather than by period.
	bool with_arguments;
	bool with_source; // For the page. The next two say how to find and name the code.
	bool keep_mangled;
	const char *symfs;
};

// Whether -d and -S let these samples through.
static inline bool export_keeps(const struct view *view, const struct view_bucket *bucket)
{
	return view_frame_at(view, bucket->owner)->picked;
}

// What a run ran, what the first one did, and what a thread's process did. All give printable text,
// "" if it is not known, with arguments only if the options allow them.
char *export_command_of(const struct run *run, const struct export_options *options);
char *export_command_line(const struct view *view, const struct export_options *options);
char *export_process_name(const struct view *view, const struct export_options *options,
			  uint32_t thread);

// Printable text. Its first character is \xNN too if a reader would take that for syntax.
char *export_escape(const char *text, bool starts_like_syntax);

struct timed_sample {
	uint64_t time, period;
	const struct view_bucket *bucket;
	uint32_t fields, stands_for; // As in struct profile_sample.
};

typedef VECTOR(struct timed_sample) timeline;

// The samples of the view's events before `end_event`, in time order. The profile must have been
// loaded with `keep_samples`.
timeline export_timeline(const struct view *view, uint32_t end_event);
