// profile/filter.h: the user's choice of samples and rows, and how names are matched against it.
// All zeros lets everything pass.
#pragma once

#include <regex.h>

#include "profile/load.h"

enum filter_kind {
	FILTER_COMMS, // These hold names.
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
	INLINING_SHOWN, // Inlined ones do too, but their samples are the real function's own.
	INLINING_CREDITED,
};

// What, besides its function, tells one frame from another.
enum line_detail {
	DETAIL_NONE,
	DETAIL_FILE,
	DETAIL_LINE,
};

struct filter {
	struct selection selection;
	range_list pids, tids;
	pattern_list patterns[FILTER_KIND_LIMIT];
	const char *event;
	bool keep_mangled;
	enum inlining inlining;
	enum line_detail line_detail;
	bool at_call_sites; // Inlined code without a frame has the line of its call, not its own.
	// A stack is only its innermost location, which spares a flat table most work.
	bool omits_callers;
};

void filter_deinit(struct filter *filter);
bool filter_looks_at_frames(const struct filter *filter);

// Splits at commas, except those within a C++ name's brackets.
void patterns_add_names(pattern_list *patterns, const char *names);
MUST_USE struct error *patterns_add_regex(pattern_list *patterns, const char *expression);

// Both mark the patterns that match. A function also goes by the name of which it is a variant for
// some CPU, as __strlen_avx2 is of strlen.
bool patterns_match(pattern_list *patterns, const char *name);
bool patterns_match_function(pattern_list *patterns, const char *name);
