// record/worker.h: the thread that takes observations from the queue and does all the slow work.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "record/queue.h"
#include "record/recording.h"

struct worker {
	// The owner sets these.
	struct queue *queue;
	const struct recording *recording; // It uses the pipeline and the rotation.

	atomic_bool has_failed; // From then on it only empties the queue.
	struct error *failure;
	pthread_t thread;
};

MUST_USE struct error *worker_start(struct worker *worker);
// Returns once the queue's producers are closed and it is empty.
MUST_USE struct error *worker_join(struct worker *worker);
