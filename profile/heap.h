// profile/heap.h: what a trace of `record --heap` gives besides samples: the size of the heap and
// the resident size, over time. Its four events are in the profile like any others.
#pragma once

#include "base/vector.h"

// The most that each was during one step of time, over all the processes together.
struct memory_point {
	uint64_t heap;
	uint64_t resident; // 0 if not known.
};

// A sample of `allocated`, or a part of one, that was freed within the selected span.
struct freed_block {
	uint64_t time, lifetime, bytes;
	uint32_t bucket;
};

// Of one run, or of all the periods of a rotated recording. Times count from the start of `run`.
struct heap_history {
	uint32_t run; // The first.
	// Point i begins at i * step. The step grows with the run, which bounds their number.
	uint64_t step;
	VECTOR(struct memory_point) points; // Whichever span of time is selected.
	uint64_t peak, peak_time; // Within the selected span.
	VECTOR(struct freed_block) freed; // Only if samples were asked for.
};

// The sizes have been `before` since the last call, and are `after` from `time` on.
void heap_history_add(struct heap_history *history, uint64_t time, struct memory_point before,
		      struct memory_point after);
struct memory_point heap_history_highest(const struct heap_history *history);

// In load_heap.c. A replay adds its last samples when it is finished, which also destroys it.
struct profile;
struct heap_replay;
void heap_replay_finish(struct profile *profile); // If it has one.
void heap_replay_destroy(struct heap_replay *replay);
