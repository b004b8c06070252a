// report/diff/run_sets.h: which runs of a profile are compared with which, and whether they can be.
#pragma once

#include "base/diagnostics.h"
#include "profile/jobs.h"
#include "report/diff/significance.h"

#define ELAPSED_EVENT "elapsed"

struct run_sets {
	const struct profile *profile;
	size_t inputs_before; // The rest of the profile's inputs are after.
	uint32_t event; // NO_ID for elapsed time.
	// The ranks of one repeat are one run of the comparison.
	job_list jobs[SIDES];
	VECTOR(const struct job *) runs; // Those that count: first all before, then all after.
	size_t run_count[SIDES];
	bool can_confirm; // There are enough, and none is unfinished, damaged or short of samples.
	bool is_paired; // The sides took turns, and the nth runs of the two belong together.
	bool are_periods; // Of rotating recordings: see periods.h.
	bool commands_may_differ; // The user has named both, so that needs no warning.
};

// `event` may be NULL, for the first that both sides have. Says which runs are left out, and why.
MUST_USE struct error *run_sets_init(struct run_sets *run_sets, const struct profile *profile,
				     size_t inputs_before, const char *event,
				     const struct diagnostics *diagnostics);
void run_sets_deinit(struct run_sets *run_sets);

static inline bool run_sets_are_of_heap(const struct run_sets *run_sets)
{
	return run_sets->event != NO_ID &&
	       run_sets->profile->events.items[run_sets->event].flags & EVENTS_OF_HEAP;
}

enum side side_of_run(const struct run_sets *run_sets, uint32_t run);
const struct job *run_sets_run(const struct run_sets *run_sets, enum side side, size_t index);

bool run_sets_ran_at_once(const struct run_sets *run_sets); // As `compare` runs them.

// Each says what a verdict needs, unless the runs can give one.
MUST_USE struct error *run_sets_check_for_gate(const struct run_sets *run_sets);
void run_sets_note_if_unconfirmed(const struct run_sets *run_sets,
				  const struct diagnostics *diagnostics);
