// record/queue.h: carries observations from the threads that drain the kernel's rings to the one
// that does the slow work, and puts them in order of time.
//
// A producer never waits. When the consumer falls behind, it first shortens stacks, then drops
// them, then drops samples and counts them. It never drops any other kind of observation.
#pragma once

#include "record/stack_tops.h"

enum {
	QUEUE_BUDGET = 96 << 20
};

struct queue;
struct producer;

struct queue *queue_create(size_t budget);
void queue_destroy(struct queue *queue); // Its producers go with it.
DEFINE_AUTO(struct queue *, queue_destroy);

// The consumer fills this in, to spare the producers some copying.
struct stack_tops *queue_stack_tops(struct queue *queue);

// The consumer asks for observations to be handed on sooner, though that takes more wakeups.
void queue_set_hurry(struct queue *queue, bool is_in_hurry);

// One for each producing thread. Add them all before any is used.
struct producer *queue_add_producer(struct queue *queue);

void producer_add(struct producer *producer, const struct observation *observation); // Copies it.
// Hands over what was added, and promises that nothing older than `time` is to come.
void producer_publish(struct producer *producer, uint64_t time);
size_t producer_backlog(
	const struct producer *producer); // The bytes that wait in its queue, from all producers.
bool producer_should_hurry(const struct producer *producer);
// Whether the consumer has yet to deal with something that it has been free to take.
bool producer_is_ahead(const struct producer *producer);
void producer_close(struct producer *producer);

// Waits for the oldest observation that no producer can precede any more, and lends it until the
// next call. NULL once all producers are closed and drained.
const struct observation *queue_next(struct queue *queue);
