// record/sources/preload/resident.h: reads the resident size of the processes whose heaps are
// sampled. That also shows at once when one has been killed.
#pragma once

#include "base/intern.h"
#include "record/queue.h"

struct resident_process {
	uint32_t key; // Its pid.
	bool is_watched;
	int fd; // Of its statm, which never comes to mean another process.
};

// Set `producer`, and leave the rest zero.
struct resident_poller {
	struct producer *producer;
	INTERN(struct resident_process) processes;
	VECTOR(uint32_t) ended; // Those that the last poll has found to be gone.
	uint64_t size;
};

void resident_deinit(struct resident_poller *poller);

void resident_watch(struct resident_poller *poller, uint32_t pid);
void resident_forget(struct resident_poller *poller, uint32_t pid);
void resident_poll(struct resident_poller *poller); // Reports the sum, if that is news.
