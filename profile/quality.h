// profile/quality.h: figures for a whole profile: how long it ran, and how far it can be trusted.
#pragma once

#include "profile/profile.h"

enum {
	FEW_SAMPLES = 100 // Shares of fewer are rough.
};

struct quality {
	uint64_t samples; // That can be used, selected or not.
	uint64_t lost; // While recording or through damage.
	uint64_t losses[LOSS_KIND_LIMIT]; // While recording.

	uint64_t selected;
	uint64_t stacks, truncated; // Among the selected samples.
	uint64_t by_root[FIRST_STACK_ID];
	bool finished, damaged;
};

// Summed over the runs, but ranks that ran at once take as long as the slowest. A figure is known
// only if every run has it.
struct timing {
	bool has_elapsed, has_cpu_time;
	uint64_t elapsed, cpu_time;
};

// The samples whose innermost frame is in one object.
struct object_use {
	uint32_t object;
	uint64_t samples, nameless;
};

struct object_use *object_uses_of(const struct profile *profile); // One for each object.
struct quality quality_of(const struct profile *profile);
struct timing timing_of(const struct profile *profile);
// Returns an array with the samples of thread 0 in each event, or NULL if there are none.
uint64_t *idle_samples_of(const struct profile *profile);
uint64_t samples_lost(const uint64_t losses[LOSS_KIND_LIMIT]);
bool input_is_finished(const struct input *input);
bool input_is_damaged(const struct input *input);
