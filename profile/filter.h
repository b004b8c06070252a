// profile/filter.h: the user's choice of samples and rows, and how names are matched against it.
// All zeros lets everything pass.
#pragma once

#include <regex.h>

#include "profile/load.h"

enum filter_kind {
	FILTER_COMMS, // These hold names.
	FILTER_CGROUPS,
	FILTER_DSOS,
	FILTER_SYMBOLS,
	FILTER_FOCUS, // These hold regular expressions.
	FILTER_IGNORE,
	FILTER_CHARGE_TO,
	FILTER_KIND_LIMIT,
};

struct pattern {
	char *text;
	regex_t *regex; // NULL for a name.
	bool has_matched;
};

typedef VECTOR(struct pattern) pattern_list;

enum inlining {
	INLINING_NONE, // Only real functions have frames.
	INLINING_FILTERED, // Rows and lines are as for that, but filters also see inlined ones.
	INLINING_SHOWN, // Inlined ones have frames, but their samples are the real function's own.
	INLINING_CREDITED,
};

// What, besides its function, tells one frame from another.
enum line_detail {
	DETAIL_NONE,
	DETAIL_FILE,
	DETAIL_LINE,
};

// How much of each stack a view keeps. Each needs less memory than the one before.
enum view_detail {
	VIEW_STACKS, // The profile's own stacks and buckets, with their addresses.
	VIEW_CALL_PATHS, // Paths of named frames.
	VIEW_FLAT_INCLUSIVE, // The innermost location, and how often each frame is on the stack.
	VIEW_FLAT, // The innermost location.
};

struct filter {
	struct query query;
	range_list pids, tids;
	pattern_list patterns[FILTER_KIND_LIMIT];
	const char *event;
	bool keep_mangled;
	enum inlining inlining;
	enum line_detail line_detail;
	bool at_call_sites; // Inlined code without a frame has the line of its call, not its own.
	enum view_detail detail;
};

void filter_deinit(struct filter *filter);
bool filter_looks_at_paths(const struct filter *filter); // With --focus, --ignore or --charge-to.
bool filter_names_functions(const struct filter *filter); // With those, or --symbols.
// Makes the query keep only these fields, and those that the filter itself needs.
void filter_use_fields(struct filter *filter, unsigned fields);
void filter_use_details(struct filter *filter, unsigned fields); // Only adds those of detail.

// Splits at commas, except those within a C++ name's brackets.
void patterns_add_names(pattern_list *patterns, const char *names);
MUST_USE struct error *patterns_add_regex(pattern_list *patterns, const char *expression);

// Marks the patterns that match.
bool patterns_match(pattern_list *patterns, const char *name);
