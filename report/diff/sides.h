// report/diff/sides.h: which runs of a profile are compared with which, and whether they can be.
#pragma once

#include "base/notes.h"
#include "profile/jobs.h"
#include "report/diff/judge.h"

#define ELAPSED_EVENT "elapsed"

struct sides {
	const struct profile *profile;
	size_t inputs_before; // The rest of the profile's inputs are after.
	uint32_t event; // NO_ID for elapsed time.
	// The ranks of one repeat are one run of the comparison.
	job_list jobs[SIDES];
	VECTOR(const struct job *) runs; // Those that count: first all before, then all after.
	size_t run_count[SIDES];
	bool can_confirm; // There are enough, and none is unfinished, damaged or short of samples.
};

// `event` may be NULL, for the first that both sides have. Says which runs are left out, and why.
MUST_USE struct error *sides_init(struct sides *sides, const struct profile *profile,
				  size_t inputs_before, const char *event,
				  const struct notes *notes);
void sides_deinit(struct sides *sides);

enum side side_of_run(const struct sides *sides, uint32_t run);
const struct job *sides_run(const struct sides *sides, enum side side, size_t index);

// Each says what a verdict needs, unless the runs can give one.
MUST_USE struct error *sides_check_for_gate(const struct sides *sides);
void sides_note_if_unconfirmed(const struct sides *sides, const struct notes *notes);

// Warns of each way in which the two were recorded differently.
void sides_warn_of_differences(const struct sides *sides, bool with_arguments,
			       const struct notes *notes);
