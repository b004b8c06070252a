#include "markers/include/hwprof.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "markers/attach.h"
#include "markers/thread.h"

// Set once, as the library is loaded: before the program can close descriptors or drop variables.
static struct shared_region *shared_region;
static pthread_key_t thread_key;

__attribute__((constructor)) static void attach(void)
{
	int saved_errno = errno;
	struct shared_region *found = shared_region_attach();

	if (found && found->event_count <= SHARED_REGION_MAX_EVENTS &&
	    !pthread_key_create(&thread_key, thread_destroy)) {
		shared_region = found;
		shared_region->processes++;
	}
	errno = saved_errno;
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

// NULL before the thread's first marker. After a fork, the copied counters still count the parent,
// so the child drops them.
static struct marked_thread *this_thread(void)
{
	struct marked_thread *thread = pthread_getspecific(thread_key);

	if (!thread || thread->tid == gettid())
		return thread;
	pthread_setspecific(thread_key, NULL);
	thread_destroy(thread);
	return NULL;
}

static struct marked_thread *set_up_thread(void)
{
	uint64_t start = now();
	struct marked_thread *thread = thread_create(shared_region);

	if (thread && pthread_setspecific(thread_key, thread)) {
		thread_destroy(thread);
		return NULL;
	}
	shared_region->setup_time += now() - start;
	return thread;
}

static void start_region(struct marked_thread *thread, struct region *region)
{
	if (region->totals->depth++)
		return;
	thread_counters_read(&thread->counters, region->start_counts);
	region->start_time = now();
}

static void add_difference(struct shared_region_count *total,
			   const struct shared_region_count *start,
			   const struct shared_region_count *stop)
{
	if (start->error || stop->error) {
		total->error = start->error ? start->error : stop->error;
		return;
	}
	total->value += stop->value - start->value;
	total->enabled += stop->enabled - start->enabled;
	total->running += stop->running - start->running;
}

// A recursion is one call, from its outermost start to the matching stop.
static void stop_region(struct marked_thread *thread, struct region *region)
{
	struct shared_region_totals *totals = region->totals;

	if (!totals->depth) {
		totals->stray_stops++;
		return;
	}
	if (totals->depth == 1) {
		uint64_t time = now() - region->start_time;

		thread_counters_read(&thread->counters, thread->stop_counts);
		for (size_t i = 0; i < thread->counters.event_count; i++)
			add_difference(&totals->counts[i], &region->start_counts[i],
				       &thread->stop_counts[i]);
		totals->time += time;
		totals->calls++;
	}
	// If the program dies amid the sums above, the region must show as left open.
	atomic_signal_fence(memory_order_seq_cst);
	totals->depth--;
}

typedef void marker_action(struct marked_thread *thread, struct region *region);

static bool try_marker(const char *name, marker_action *action)
{
	uint64_t start = now();
	struct marked_thread *thread = this_thread();
	struct region *region;

	if (!thread) {
		thread = set_up_thread();
		if (!thread)
			return false;
		start = now();
	}
	region = thread_find_region(thread, name);
	if (!region)
		region = thread_add_region(thread, name);
	if (!region)
		return false;
	action(thread, region);
	region->totals->markers++;
	region->totals->marker_time += now() - start;
	return true;
}

static void mark(const char *name, marker_action *action)
{
	int saved_errno = errno;

	if (!name || !*name || strnlen(name, SHARED_REGION_NAME_SIZE) == SHARED_REGION_NAME_SIZE)
		shared_region->bad_names++;
	else if (!try_marker(name, action))
		shared_region->dropped++;
	errno = saved_errno;
}

static struct shared_region_totals *find_totals(const char *name)
{
	int saved_errno = errno;
	struct marked_thread *thread = shared_region && name ? this_thread() : NULL;
	struct region *region = thread ? thread_find_region(thread, name) : NULL;

	errno = saved_errno;
	return region ? region->totals : NULL;
}

int hwprof_is_active(void)
{
	return shared_region != NULL;
}

void hwprof_region_start(const char *name)
{
	if (shared_region)
		mark(name, start_region);
}

void hwprof_region_stop(const char *name)
{
	if (shared_region)
		mark(name, stop_region);
}

void hwprof_region_reset(const char *name)
{
	struct shared_region_totals *totals = find_totals(name);

	if (!totals)
		return;
	totals->calls = 0;
	totals->time = 0;
	memset(totals->counts, 0, shared_region->event_count * sizeof(totals->counts[0]));
}

size_t hwprof_region_read(const char *name, uint64_t *calls, double *seconds, double *counts,
			  size_t capacity)
{
	const struct shared_region_totals *totals = find_totals(name);

	if (calls)
		*calls = totals ? totals->calls : 0;
	if (seconds)
		*seconds = totals ? totals->time / 1e9 : 0;
	if (!totals)
		return 0;
	for (size_t i = 0; i < capacity && i < shared_region->event_count; i++)
		counts[i] = shared_region_estimate(&shared_region->events[i], &totals->counts[i]);
	return shared_region->event_count;
}
