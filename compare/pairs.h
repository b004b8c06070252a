// compare/pairs.h: runs and records two commands in pairs.
//
// A shared machine's speed changes from moment to moment. Two programs that take turns on the same
// CPUs, a few milliseconds each, meet the same machine, so the difference in their CPU times is
// far steadier than either time.
#pragma once

#include "base/diagnostics.h"
#include "compare/children.h"
#include "compare/recorded_run.h"
#include "compare/trace_folder.h"
#include "compare/words.h"

enum {
	PAIR_SIDES = 2 // Before, then after.
};

struct pairs_setup {
	const char *commands[PAIR_SIDES];
	const char *prepare; // For sh, before each pair or each run that is made alone; or NULL.
	const char *save; // A folder, or NULL.
	bool is_serial;
	struct record_settings recording; // Without its command and output.
	uint64_t deadline; // A pair that is still running then is ended, and does not count.
	const struct diagnostics *diagnostics;
};

struct pair_memory;

struct pairs {
	const struct pairs_setup *setup;
	word_list commands[PAIR_SIDES];
	struct trace_folder folder;
	struct children children;
	struct pair_memory *shared;

	struct run_usage alone[PAIR_SIDES]; // In the warm-up.
	int cpu_count; // That the two share; 0 if they take turns.
	size_t count; // Of the pairs that have finished.
	VECTOR(char *) traces[PAIR_SIDES];
	VECTOR(struct run_usage) usage[PAIR_SIDES];
	enum children_end last_end;
	const struct output_tail *failed_output; // After an error of a command's own; or NULL.
};

// Borrows the setup, and takes over the signals. Needs pairs_close in any case.
MUST_USE struct error *pairs_open(struct pairs *pairs, const struct pairs_setup *setup);
void pairs_end(struct pairs *pairs); // No more will run, so Ctrl-C may end hwprof again.
void pairs_close(struct pairs *pairs);

// Each fails if a command does. After Ctrl-C or the deadline, `last_end` says so.
// The warm-up runs each command alone, and learns how many CPUs they use.
MUST_USE struct error *pairs_warm_up(struct pairs *pairs);
MUST_USE struct error *pairs_run_next(struct pairs *pairs);

// Says how the commands were run, and why the warm-up makes the result doubtful, if it does.
void pairs_warn(const struct pairs *pairs, bool is_wall_time);
