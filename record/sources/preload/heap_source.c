#include "record/sources/preload/heap_source.h"

#include "record/sources/preload/collector.h"
#include "record/sources/preload/injection.h"

struct heap_source {
	struct recording *recording;
	struct injection injection;
	struct error *injection_failure;
	struct producer *producer;
	struct collector *collector;
};

struct heap_source *heap_source_create(struct recording *recording, struct queue *queue)
{
	if (!recording->settings->heap_interval)
		return NULL;
	struct heap_source *source = mem_zalloc(sizeof(*source));

	source->recording = recording;
	source->producer = queue_add_producer(queue);
	source->injection_failure = injection_open(&source->injection, recording->settings, NULL);
	recording->inherited.environment = source->injection.environment;
	return source;
}

void heap_source_destroy(struct heap_source *source)
{
	if (!source)
		return;
	source->recording->inherited.environment = NULL;
	injection_close(&source->injection);
	error_free(source->injection_failure);
	free(source);
}

struct error *heap_source_open(struct heap_source *source, const struct launch *command)
{
	if (!source)
		return NULL;
	TRY(error_wrap(TAKE(source->injection_failure), "cannot sample the heap"));
	injection_warn_of_unseen_heap(&source->injection, command->name,
				      pipeline_diagnostics(source->recording->pipeline));
	return collector_start(
		&(struct translator_setup){ source->recording->settings, source->producer,
					    .command = command->pid, .takes_only_heap = true },
		&source->injection.inbox, &source->collector);
}

void heap_source_enable(struct heap_source *source)
{
	if (source)
		collector_enable(source->collector);
}

void heap_source_stop(struct heap_source *source)
{
	if (source)
		collector_stop(TAKE(source->collector));
}
