#include "record/queue.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

enum {
	BLOCK_SIZE = 1 << 19,
	LARGEST_OBSERVATION = 160 << 10, // With a full ring record, or the longest arguments.
	SHORT_STACK = 8 << 10,
};

// Observations are packed into blocks, which are reused: a warm recorder allocates nothing.
struct block {
	atomic_uint users; // Its unconsumed observations, and the feed while that fills it.
	size_t used;
	alignas(uint64_t) uint8_t bytes[BLOCK_SIZE];
};

struct entry {
	uint64_t time, arrival;
	const struct observation *observation;
	struct block *block;
};

typedef VECTOR(struct entry) entry_list;

struct producer {
	struct queue *queue;
	struct block *block;
	entry_list added;
	uint64_t dropped, drop_time;
	uint64_t watermark; // Under the lock.
};

struct queue {
	size_t budget;
	VECTOR(struct producer *) producers;
	atomic_size_t bytes_in_use;

	pthread_mutex_t lock; // Guards this group.
	pthread_cond_t advanced;
	entry_list inbox;
	uint64_t arrivals;
	VECTOR(struct block *) blocks, spare_blocks;

	entry_list sorted; // This group is the consumer's.
	size_t next;
	uint64_t watermark;
	bool has_ticked;
	struct block *lent;
	struct observation tick;
};

struct queue *queue_create(size_t budget)
{
	struct queue *queue = mem_zalloc(sizeof(*queue));

	queue->budget = budget;
	queue->has_ticked = true;
	pthread_mutex_init(&queue->lock, NULL);
	pthread_cond_init(&queue->advanced, NULL);
	return queue;
}

void queue_destroy(struct queue *queue)
{
	if (!queue)
		return;
	vector_each (producer, &queue->producers) {
		vector_free(&(*producer)->added);
		free(*producer);
	}
	vector_each (block, &queue->blocks)
		free(*block);
	vector_free(&queue->producers);
	vector_free(&queue->blocks);
	vector_free(&queue->spare_blocks);
	vector_free(&queue->inbox);
	vector_free(&queue->sorted);
	free(queue);
}

struct producer *queue_add_producer(struct queue *queue)
{
	struct producer *producer = mem_zalloc(sizeof(*producer));

	producer->queue = queue;
	vector_push(&queue->producers, producer);
	return producer;
}

static struct block *acquire_block(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	struct block *block = queue->spare_blocks.count
				      ? queue->spare_blocks.items[--queue->spare_blocks.count]
				      : *vector_push(&queue->blocks, mem_zalloc(sizeof(*block)));
	pthread_mutex_unlock(&queue->lock);

	queue->bytes_in_use += BLOCK_SIZE;
	block->users = 1;
	block->used = 0;
	return block;
}

static void release_block(struct queue *queue, struct block *block)
{
	if (!block || --block->users)
		return;
	queue->bytes_in_use -= BLOCK_SIZE;
	pthread_mutex_lock(&queue->lock);
	vector_push(&queue->spare_blocks, block);
	pthread_mutex_unlock(&queue->lock);
}

static void *keep(struct block *block, const void *data, size_t size)
{
	void *copy = block->bytes + block->used;

	block->used += roundup(size, alignof(uint64_t));
	return size ? memcpy(copy, data, size) : NULL;
}

static void keep_bytes(struct block *block, struct bytes *bytes)
{
	bytes->data = keep(block, bytes->data, bytes->size);
}

static void keep_text(struct block *block, const char **text)
{
	*text = keep(block, *text, strlen(*text) + 1);
}

static void store(struct producer *producer, const struct observation *original)
{
	if (!producer->block || BLOCK_SIZE - producer->block->used < LARGEST_OBSERVATION) {
		release_block(producer->queue, producer->block);
		producer->block = acquire_block(producer->queue);
	}
	struct block *block = producer->block;
	struct observation *copy = keep(block, original, sizeof(*original));

	if (copy->kind == OBSERVED_SAMPLE) {
		keep_bytes(block, &copy->sample.fields);
		keep_bytes(block, &copy->sample.members);
		keep_bytes(block, &copy->sample.callchain);
		keep_bytes(block, &copy->sample.registers);
		keep_bytes(block, &copy->sample.stack);
	} else if (copy->kind == OBSERVED_MAPPING || copy->kind == OBSERVED_KERNEL_MAPPING) {
		keep_text(block, &copy->mapping.path);
		keep_bytes(block, &copy->mapping.build_id);
	} else if (copy->kind == OBSERVED_NAME) {
		keep_text(block, &copy->name.text);
	} else if (copy->kind == OBSERVED_ARGUMENTS) {
		keep_bytes(block, &copy->arguments.words);
	}
	block->users++;
	vector_push(&producer->added,
		    (struct entry){ .time = copy->time, .observation = copy, .block = block });
}

void producer_add(struct producer *producer, const struct observation *observation)
{
	size_t in_use = producer->queue->bytes_in_use, budget = producer->queue->budget;

	if (observation->kind != OBSERVED_SAMPLE || in_use < budget / 2) {
		store(producer, observation);
	} else if (in_use < budget) {
		struct observation lighter = *observation;
		size_t room = in_use < budget / 4 * 3 ? SHORT_STACK : 0;

		lighter.sample.stack_was_cut = lighter.sample.stack.size > room;
		lighter.sample.stack.size = MIN(lighter.sample.stack.size, room);
		store(producer, &lighter);
	} else {
		producer->dropped++;
		producer->drop_time = observation->time;
	}
}

static uint64_t common_watermark(const struct queue *queue)
{
	uint64_t watermark = UINT64_MAX;

	vector_each (producer, &queue->producers)
		watermark = MIN(watermark, (*producer)->watermark);
	return watermark;
}

void producer_publish(struct producer *producer, uint64_t time)
{
	struct queue *queue = producer->queue;

	if (producer->dropped)
		store(producer, &(struct observation){ .kind = OBSERVED_LOSS,
						       .time = producer->drop_time,
						       .loss = { .kind = LOSS_DROPPED,
								 .count = producer->dropped } });
	producer->dropped = 0;

	pthread_mutex_lock(&queue->lock);
	vector_each (entry, &producer->added) {
		entry->arrival = queue->arrivals++;
		vector_push(&queue->inbox, *entry);
	}
	producer->watermark = time;
	if (common_watermark(queue) > queue->watermark)
		pthread_cond_signal(&queue->advanced);
	pthread_mutex_unlock(&queue->lock);
	producer->added.count = 0;
}

size_t producer_backlog(const struct producer *producer)
{
	return producer->queue->bytes_in_use;
}

void producer_close(struct producer *producer)
{
	producer_publish(producer, UINT64_MAX);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->arrival, b->arrival);
}

static void await_watermark(struct queue *queue)
{
	entry_list *sorted = &queue->sorted;

	sorted->count -= queue->next;
	if (sorted->count)
		memmove(sorted->items, sorted->items + queue->next,
			sorted->count * sizeof(struct entry));
	queue->next = 0;

	pthread_mutex_lock(&queue->lock);
	while (common_watermark(queue) <= queue->watermark)
		pthread_cond_wait(&queue->advanced, &queue->lock);
	queue->watermark = common_watermark(queue);
	vector_each (entry, &queue->inbox)
		vector_push(sorted, *entry);
	queue->inbox.count = 0;
	pthread_mutex_unlock(&queue->lock);

	vector_sort(sorted, compare_entries);
	queue->has_ticked = false;
}

const struct observation *queue_next(struct queue *queue)
{
	release_block(queue, TAKE(queue->lent));
	for (;; await_watermark(queue)) {
		if (queue->next < queue->sorted.count &&
		    queue->sorted.items[queue->next].time <= queue->watermark) {
			const struct entry *entry = &queue->sorted.items[queue->next++];

			queue->lent = entry->block;
			return entry->observation;
		}
		if (queue->watermark == UINT64_MAX)
			return NULL;
		if (!queue->has_ticked) {
			queue->has_ticked = true;
			queue->tick =
				(struct observation){ OBSERVED_NOTHING, .time = queue->watermark };
			return &queue->tick;
		}
	}
}
