// profile/joined_waits.h: makes one wait of its pieces in several periods of a rotating recording.
// It keeps their keys, so the profile must hold all its stacks at once.
#pragma once

#include "profile/profile.h"

struct wait_piece {
	struct sample_key key;
	uint64_t start, length;
	uint64_t selected_start, selected_length; // Its part of the query's span.
	bool is_last;
	bool is_chosen; // The query would select the whole wait, if this were its last piece.
};

// How long the wait has lasted before a piece that starts then.
uint64_t joined_wait_so_far(const struct profile *profile, uint32_t thread, uint64_t start);
// When a wait ends it becomes one sample: the last piece, with the length of all the pieces.
void joined_waits_add(struct profile *profile, struct wait_piece piece);
void joined_waits_finish(struct profile *profile); // Ends those that still go on.
