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
static struct board *board;
static pthread_key_t thread_key;

__attribute__((constructor)) static void attach(void)
{
	int saved_errno = errno;
	struct board *found = board_attach();

	if (found && found->event_count <= BOARD_MAX_EVENTS &&
	    !pthread_key_create(&thread_key, thread_destroy)) {
		board = found;
		board->processes++;
	}
	errno = saved_errno;
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

// NULL before the thread's first marker. What a fork copied counts the parent, so it is dropped.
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
	struct marked_thread *thread = thread_create(board);

	if (thread && pthread_setspecific(thread_key, thread)) {
		thread_destroy(thread);
		return NULL;
	}
	board->setup_time += now() - start;
	return thread;
}

static void start_region(struct marked_thread *thread, struct region *region)
{
	if (region->tally->depth++)
		return;
	thread_counters_read(&thread->counters, region->start_counts);
	region->start_time = now();
}

static void add_difference(struct board_count *total, const struct board_count *start,
			   const struct board_count *stop)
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
	struct board_tally *tally = region->tally;

	if (!tally->depth) {
		tally->stray_stops++;
		return;
	}
	if (tally->depth == 1) {
		uint64_t time = now() - region->start_time;

		thread_counters_read(&thread->counters, thread->stop_counts);
		for (size_t i = 0; i < thread->counters.event_count; i++)
			add_difference(&tally->counts[i], &region->start_counts[i],
				       &thread->stop_counts[i]);
		tally->time += time;
		tally->calls++;
	}
	// If the program dies amid the sums above, the region must show as left open.
	atomic_signal_fence(memory_order_seq_cst);
	tally->depth--;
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
	region->tally->markers++;
	region->tally->marker_time += now() - start;
	return true;
}

static void mark(const char *name, marker_action *action)
{
	int saved_errno = errno;

	if (!name || !*name || strnlen(name, BOARD_NAME_SIZE) == BOARD_NAME_SIZE)
		board->bad_names++;
	else if (!try_marker(name, action))
		board->dropped++;
	errno = saved_errno;
}

static struct board_tally *find_tally(const char *name)
{
	int saved_errno = errno;
	struct marked_thread *thread = board && name ? this_thread() : NULL;
	struct region *region = thread ? thread_find_region(thread, name) : NULL;

	errno = saved_errno;
	return region ? region->tally : NULL;
}

int hwprof_is_active(void)
{
	return board != NULL;
}

void hwprof_region_start(const char *name)
{
	if (board)
		mark(name, start_region);
}

void hwprof_region_stop(const char *name)
{
	if (board)
		mark(name, stop_region);
}

void hwprof_region_reset(const char *name)
{
	struct board_tally *tally = find_tally(name);

	if (!tally)
		return;
	tally->calls = 0;
	tally->time = 0;
	memset(tally->counts, 0, board->event_count * sizeof(tally->counts[0]));
}

size_t hwprof_region_read(const char *name, uint64_t *calls, double *seconds, double *counts,
			  size_t capacity)
{
	const struct board_tally *tally = find_tally(name);

	if (calls)
		*calls = tally ? tally->calls : 0;
	if (seconds)
		*seconds = tally ? tally->time / 1e9 : 0;
	if (!tally)
		return 0;
	for (size_t i = 0; i < capacity && i < board->event_count; i++)
		counts[i] = board_estimate(&board->events[i], &tally->counts[i]);
	return board->event_count;
}
