#include "markers/thread.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
	FIRST_SLOT_COUNT = 16
};

// FNV-1a.
static uint32_t hash_name(const char *name)
{
	uint32_t hash = 2166136261;

	for (; *name; name++)
		hash = (hash ^ (uint8_t)*name) * 16777619;
	return hash;
}

static struct region **slot_for(struct region **slots, size_t count, const char *name)
{
	size_t index = hash_name(name) & (count - 1);

	while (slots[index] && strcmp(slots[index]->totals->name, name) != 0)
		index = (index + 1) & (count - 1);
	return &slots[index];
}

static bool grow_slots(struct marked_thread *thread)
{
	size_t count = thread->slot_count ? 2 * thread->slot_count : FIRST_SLOT_COUNT;
	struct region **slots = calloc(count, sizeof(*slots));

	if (!slots)
		return false;
	for (size_t i = 0; i < thread->slot_count; i++) {
		if (thread->slots[i])
			*slot_for(slots, count, thread->slots[i]->totals->name) = thread->slots[i];
	}
	free(thread->slots);
	thread->slots = slots;
	thread->slot_count = count;
	return true;
}

struct marked_thread *thread_create(struct shared_region *shared_region)
{
	struct marked_thread *thread = calloc(1, sizeof(*thread));

	if (!thread || !grow_slots(thread)) {
		free(thread);
		return NULL;
	}
	thread->shared_region = shared_region;
	thread->tid = gettid();
	thread->serial = shared_region->threads++;
	thread_counters_open(shared_region->events, shared_region->event_count, &thread->counters);
	// The page faults of a first reading belong in no region.
	thread_counters_read(&thread->counters, thread->stop_counts);
	return thread;
}

struct region *thread_add_region(struct marked_thread *thread, const char *name)
{
	size_t event_count = thread->counters.event_count;
	struct shared_region_totals *totals;
	struct region *region;
	uint64_t index;

	if (2 * thread->region_count >= thread->slot_count && !grow_slots(thread))
		return NULL;
	index = thread->shared_region->totals_claimed++;
	if (index >= shared_region_capacity(event_count))
		return NULL;
	totals = shared_region_totals_at(thread->shared_region, event_count, index);
	region = malloc(sizeof(*region) + event_count * sizeof(region->start_counts[0]));
	if (!region)
		return NULL;
	*region = (struct region){ .totals = totals };

	totals->thread = thread->serial;
	totals->tid = thread->tid;
	prctl(PR_GET_NAME, totals->thread_name);
	memcpy(totals->name, name, strlen(name) + 1);
	totals->is_ready = true;

	*slot_for(thread->slots, thread->slot_count, name) = region;
	thread->region_count++;
	return region;
}

struct region *thread_find_region(const struct marked_thread *thread, const char *name)
{
	return *slot_for(thread->slots, thread->slot_count, name);
}

void thread_destroy(void *thread)
{
	struct marked_thread *self = thread;

	if (!self)
		return;
	thread_counters_close(&self->counters);
	for (size_t i = 0; i < self->slot_count; i++)
		free(self->slots[i]);
	free(self->slots);
	free(self);
}
