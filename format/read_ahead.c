#include "format/read_ahead.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

// A large chunk of stacks is quick to use, and a small one of functions is slow.
enum {
	SLOT_COUNT = 4
};

struct slot {
	struct chunk_storage storage;
	const struct trace_chunk *chunk; // NULL at the end.
};

struct read_ahead {
	struct reader *reader;
	struct slot slots[SLOT_COUNT];
	sem_t empty, full;
	struct error *err;
};

static void *decode(void *argument)
{
	struct read_ahead *ahead = argument;
	bool has_more = true;

	for (size_t turn = 0; has_more; turn++) {
		struct slot *slot = &ahead->slots[turn % SLOT_COUNT];

		TEMP_FAILURE_RETRY(sem_wait(&ahead->empty));
		ahead->err = reader_next_into(ahead->reader, &slot->storage, &slot->chunk);
		has_more = slot->chunk;
		sem_post(&ahead->full);
	}
	return NULL;
}

static void use_chunks(struct read_ahead *ahead, chunk_handler *handle, void *context)
{
	for (size_t turn = 0;; turn++) {
		const struct slot *slot = &ahead->slots[turn % SLOT_COUNT];

		TEMP_FAILURE_RETRY(sem_wait(&ahead->full));
		if (!slot->chunk)
			return;
		handle(context, slot->chunk);
		sem_post(&ahead->empty);
	}
}

struct error *reader_each_chunk(struct reader *reader, chunk_handler *handle, void *context)
{
	struct read_ahead ahead = { .reader = reader };
	pthread_t thread;

	sem_init(&ahead.empty, 0, SLOT_COUNT);
	sem_init(&ahead.full, 0, 0);

	int code = pthread_create(&thread, NULL, decode, &ahead);

	if (code)
		return error_system(code, "cannot start a thread");
	use_chunks(&ahead, handle, context);
	pthread_join(thread, NULL);
	for (size_t i = 0; i < SLOT_COUNT; i++)
		chunk_storage_free(&ahead.slots[i].storage);
	return ahead.err;
}
