#include "record/worker.h"

#include "base/file.h"

static void *work(void *argument)
{
	struct worker *worker = argument;
	const struct recording *recording = worker->recording;

	pthread_setname_np(pthread_self(), "hwprof-worker");
	for (const struct observation *observed; (observed = queue_next(worker->queue));) {
		if (recording->rotation) {
			rotation_observe(recording->rotation, recording->pipeline, observed);
		} else if (!worker->failure) {
			worker->failure = pipeline_observe(recording->pipeline, observed);
			worker->has_failed = worker->failure;
		} else if (observed->kind == OBSERVED_MAPPING) {
			fd_close(&(int){ observed->mapping.fd });
		}
		if (observed->kind == OBSERVED_NOTHING)
			queue_set_hurry(worker->queue,
					pipeline_is_in_hurry(recording->pipeline, observed->time));
	}
	return NULL;
}

struct error *worker_start(struct worker *worker)
{
	pipeline_report_stack_tops(worker->recording->pipeline, queue_stack_tops(worker->queue));

	int code = pthread_create(&worker->thread, NULL, work, worker);

	return code ? error_system(code, "cannot start a thread") : NULL;
}

struct error *worker_join(struct worker *worker)
{
	pthread_join(worker->thread, NULL);
	return TAKE(worker->failure);
}
