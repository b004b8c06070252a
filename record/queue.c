// Each producer publishes a watermark: a time before which it will add nothing more. The consumer
// sorts what has arrived, and hands on everything up to the lowest watermark.
#include "record/queue.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

enum {
	BLOCK_SIZE = 1 << 18,
	MIN_OBSERVATIONS_PER_BLOCK = 3, // Or much of it would stay empty.
	SHORT_STACK = 8 << 10,
	KEPT_BLOCKS = 8,
	SHRINK_INTERVAL = 250 * 1000 * 1000, // In nanoseconds.
};

// Observations are packed into blocks, which are reused: a warm recorder allocates nothing.
struct block {
	atomic_uint users; // Its unconsumed observations, and the producer that is filling it.
	size_t size, used; // Larger than BLOCK_SIZE only if large observations have needed that.
	alignas(uint64_t) uint8_t bytes[];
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
	atomic_bool is_in_hurry;
	struct stack_tops tops;

	pthread_mutex_t lock; // Guards the next five fields.
	pthread_cond_t advanced;
	bool is_waiting; // The consumer is, for that.
	entry_list inbox;
	uint64_t arrivals;
	VECTOR(struct block *) spare_blocks;

	entry_list sorted; // Only the consumer uses the fields from here on.
	size_t next;
	uint64_t watermark;
	uint64_t shrunk_at;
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

static struct block *acquire_block(struct queue *queue, size_t observation_size)
{
	size_t size = roundup(MIN_OBSERVATIONS_PER_BLOCK * observation_size, BLOCK_SIZE);
	struct block *block = NULL;

	pthread_mutex_lock(&queue->lock);
	if (queue->spare_blocks.count)
		block = queue->spare_blocks.items[--queue->spare_blocks.count];
	pthread_mutex_unlock(&queue->lock);

	if (!block || block->size < size) {
		free(block);
		block = mem_resize(NULL, 1, sizeof(*block) + size);
		block->size = size;
	}
	queue->bytes_in_use += block->size;
	block->users = 1;
	block->used = 0;
	return block;
}

static void release_block(struct queue *queue, struct block *block)
{
	if (!block || --block->users)
		return;
	queue->bytes_in_use -= block->size;
	pthread_mutex_lock(&queue->lock);
	vector_push(&queue->spare_blocks, block);
	pthread_mutex_unlock(&queue->lock);
}

static void discard_entries(struct queue *queue, entry_list *entries, size_t first)
{
	for (size_t i = first; i < entries->count; i++)
		release_block(queue, entries->items[i].block);
	vector_free(entries);
}

void queue_destroy(struct queue *queue)
{
	if (!queue)
		return;
	vector_each (producer, &queue->producers) {
		discard_entries(queue, &(*producer)->added, 0);
		release_block(queue, (*producer)->block);
		free(*producer);
	}
	discard_entries(queue, &queue->inbox, 0);
	discard_entries(queue, &queue->sorted, queue->next);
	release_block(queue, queue->lent);
	vector_each (block, &queue->spare_blocks)
		free(*block);
	vector_free(&queue->producers);
	vector_free(&queue->spare_blocks);
	free(queue);
}

struct stack_tops *queue_stack_tops(struct queue *queue)
{
	return &queue->tops;
}

void queue_set_hurry(struct queue *queue, bool is_in_hurry)
{
	queue->is_in_hurry = is_in_hurry;
}

struct producer *queue_add_producer(struct queue *queue)
{
	struct producer *producer = mem_zalloc(sizeof(*producer));

	producer->queue = queue;
	vector_push(&queue->producers, producer);
	return producer;
}

static void store(struct producer *producer, const struct observation *original)
{
	size_t size = observation_size(original);
	struct block *block = producer->block;

	if (!block || block->size - block->used < size) {
		release_block(producer->queue, block);
		block = producer->block = acquire_block(producer->queue, size);
	}
	const struct observation *copy = observation_copy(original, block->bytes + block->used);

	block->used += size;
	block->users++;
	vector_push(&producer->added,
		    (struct entry){ .time = copy->time, .observation = copy, .block = block });
}

static void cut_stack(struct stack_copy *copy, size_t room)
{
	copy->was_cut |= copy->from_sp.size > room || copy->range_count;
	copy->from_sp.size = MIN(copy->from_sp.size, room);
	copy->range_count = 0;
}

void producer_add(struct producer *producer, const struct observation *observation)
{
	size_t in_use = producer->queue->bytes_in_use, budget = producer->queue->budget;

	if (observation->kind != OBSERVED_SAMPLE) {
		store(producer, observation);
	} else if (in_use < budget) {
		struct observation lighter = *observation;

		stack_tops_trim(&producer->queue->tops, &lighter);
		if (in_use >= budget / 2 && lighter.sample.user.kind == USER_STACK_COPY)
			cut_stack(&lighter.sample.user.copy,
				  in_use < budget / 4 * 3 ? SHORT_STACK : 0);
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

bool producer_should_hurry(const struct producer *producer)
{
	return producer->queue->is_in_hurry;
}

bool producer_is_ahead(const struct producer *producer)
{
	struct queue *queue = producer->queue;

	pthread_mutex_lock(&queue->lock);

	bool is_ahead = !queue->is_waiting || common_watermark(queue) > queue->watermark;

	pthread_mutex_unlock(&queue->lock);
	return is_ahead;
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
	queue->is_waiting = true;
	while (common_watermark(queue) <= queue->watermark)
		pthread_cond_wait(&queue->advanced, &queue->lock);
	queue->is_waiting = false;
	queue->watermark = common_watermark(queue);
	vector_each (entry, &queue->inbox)
		vector_push(sorted, *entry);
	queue->inbox.count = 0;
	// What a burst has needed is given back, slowly.
	if (queue->spare_blocks.count > KEPT_BLOCKS &&
	    queue->watermark - queue->shrunk_at > SHRINK_INTERVAL) {
		free(queue->spare_blocks.items[--queue->spare_blocks.count]);
		queue->shrunk_at = queue->watermark;
	}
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
