#include "record/sources/preload/collector.h"

#include <pthread.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "os/procfs.h"
#include "record/sources/preload/perf_clocks.h"
#include "record/sources/preload/pythons.h"
#include "record/sources/preload/waits.h"

#define ROUND_INTERVAL (10 * NS_PER_MS)
#define POLL_INTERVAL (5 * NS_PER_MS) // For blocked threads.
#define SWEEP_INTERVAL (200 * NS_PER_MS)
#define MAX_INTERVAL (500 * NS_PER_MS)
#define LONGEST_HEAP_ROUND (250 * NS_PER_MS)
#define MAX_WORKER_WAIT (3 * NS_PER_SECOND)

enum {
	MAX_BACKLOG = QUEUE_BUDGET / 8, // With a full region, still too little to have stacks cut.
	WORKER_POLL_US = 2000,
	AGE_PER_HEAP_ROUND = 16,
	INTERVAL_PER_COST = 10, // So each job takes at most a tenth of the time.
};

struct collector {
	struct inbox *inbox;
	struct translator translator;
	struct wait_poller waits;
	struct python_finder pythons;
	struct perf_clocks clocks;
	pthread_t thread;
	atomic_bool should_stop;

	uint64_t start;
	uint64_t round_start; // Messages from before this time have been read.
	uint64_t next_snapshots, next_poll, next_resident, next_sweep;
	bool is_worker_stuck;
};

static void report_loss(const struct collector *collector, enum trace_loss_kind kind,
			_Atomic uint64_t *counter)
{
	uint64_t count = *counter ? atomic_exchange(counter, 0) : 0;

	if (count)
		producer_add(collector->translator.setup.producer,
			     &(struct observation){ OBSERVED_LOSS, .time = collector->round_start,
						    .loss = { .kind = kind, .count = count } });
}

static void read_messages(struct collector *collector)
{
	struct region *region = collector->inbox->region;
	struct received_message received;

	collector->round_start = clock_ns(CLOCK_MONOTONIC);
	region->second = collector->round_start / NS_PER_SECOND;
	inbox_collect(collector->inbox);
	while (inbox_next(collector->inbox, &received)) {
		pythons_answer_message(&collector->pythons, region, &received);
		perf_clocks_follow(&collector->clocks, &received.message);
		translator_read(&collector->translator, &received);
	}
	translator_end_killed(&collector->translator);
	report_loss(collector, LOSS_DROPPED, &region->dropped_samples);
	report_loss(collector, LOSS_RECORDS, &region->dropped_others);
}

// When to repeat a job that began at this reading of our CPU clock, and has just ended.
static uint64_t next_due(uint64_t start)
{
	uint64_t cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;

	return clock_ns(CLOCK_MONOTONIC) + MIN(cost * INTERVAL_PER_COST, MAX_INTERVAL);
}

// Samples wait in the queue until a later snapshot of their process's mappings has been reported.
static void read_messages_and_mappings(struct collector *collector)
{
	struct translator *translator = &collector->translator;
	uint64_t covered = collector->round_start, start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	translator_take_snapshots(translator);
	pythons_answer_snapshots(&collector->pythons, collector->inbox->region, &translator->tasks);
	collector->next_snapshots = next_due(start);
	translator->time = MAX(translator->time, covered);
	read_messages(collector);
	translator_apply_snapshots(translator);
	translator->watermark = covered;
	producer_publish(translator->setup.producer, covered);
}

static void poll_waits(struct collector *collector)
{
	uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	wait_poller_poll(&collector->waits, &collector->translator.tasks);
	collector->next_poll = next_due(start);
}

// The library's own count misses the program's signals, and the timers of killed processes.
static void count_queued_signals(struct region *region)
{
	struct process_status status = { 0 };

	procfs_read_status(getpid(), &status);
	region->queued_signals = (int)status.queued_signals;
}

static void sweep(struct collector *collector)
{
	preloaded_sweep(&collector->translator.tasks, collector->round_start);
	perf_clocks_sweep(&collector->clocks);
	inbox_reclaim(collector->inbox);
	if (collector->translator.setup.period)
		count_queued_signals(collector->inbox->region);
	collector->next_sweep = collector->round_start + SWEEP_INTERVAL;
}

static void poll_resident_sizes(struct collector *collector)
{
	uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	resident_poll(&collector->translator.resident);
	collector->next_resident = next_due(start);
}

// Allocations wait for room in the region, so this slows the program to the worker's pace, rather
// than lose them. A worker that is stuck lets the queue fill up past this, and then drop samples.
static void wait_for_worker(struct collector *collector)
{
	struct producer *producer = collector->translator.setup.producer;
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + MAX_WORKER_WAIT;

	if (producer_backlog(producer) > MAX_BACKLOG)
		collector->next_snapshots = 0; // Until then, the worker cannot have the samples.
	else
		collector->is_worker_stuck = false;
	while (!collector->is_worker_stuck && producer_backlog(producer) > MAX_BACKLOG &&
	       producer_is_ahead(producer)) {
		inbox_wake_writers(collector->inbox);
		usleep(WORKER_POLL_US);
		collector->is_worker_stuck = clock_ns(CLOCK_MONOTONIC) > deadline;
	}
}

static void warn_of_lost_frees(const struct collector *collector)
{
	uint64_t count = collector->inbox->region->dropped_frees;
	AUTO(free)
	char *text =
		mem_printf("up to %s frees were lost while hwprof was stopped or had no CPU, so "
			   "`live` and `peak` may have blocks that were freed",
			   units_count(count).text);

	if (count)
		producer_add(collector->translator.setup.producer,
			     &(struct observation){ OBSERVED_WARNING,
						    .time = collector->round_start,
						    .warning = text });
}

// The heap alone gives few messages, and waking up would be most of its cost. A short run still
// needs frequent readings of its resident size.
static uint64_t round_interval(const struct collector *collector)
{
	const struct translator_setup *setup = &collector->translator.setup;
	uint64_t age = collector->round_start - collector->start;

	if (setup->period)
		return setup->settings->off_cpu ? POLL_INTERVAL : ROUND_INTERVAL;
	return MIN(MAX(age / AGE_PER_HEAP_ROUND, ROUND_INTERVAL), LONGEST_HEAP_ROUND);
}

static void *collect(void *argument)
{
	struct collector *collector = argument;
	const struct translator *translator = &collector->translator;
	bool polls = translator->setup.settings->off_cpu && translator->setup.period;
	bool has_heap = translator->setup.settings->heap_interval;

	while (!collector->should_stop) {
		if (has_heap)
			wait_for_worker(collector);
		inbox_wait(collector->inbox, round_interval(collector));
		if (has_heap && clock_ns(CLOCK_MONOTONIC) >= collector->next_resident)
			poll_resident_sizes(collector);
		if (clock_ns(CLOCK_MONOTONIC) >= collector->next_snapshots)
			read_messages_and_mappings(collector);
		else
			read_messages(collector);
		if (polls &&
		    collector->round_start >= MAX(collector->next_poll, translator->enabled_at))
			poll_waits(collector);
		if (collector->round_start >= collector->next_sweep)
			sweep(collector);
	}
	read_messages(collector);
	if (has_heap)
		poll_resident_sizes(collector);
	collector->inbox->region->is_closed = true;
	read_messages_and_mappings(collector);
	warn_of_lost_frees(collector);
	return NULL;
}

static void collector_destroy(struct collector *collector)
{
	producer_close(collector->translator.setup.producer);
	translator_deinit(&collector->translator);
	wait_poller_deinit(&collector->waits);
	perf_clocks_deinit(&collector->clocks);
	python_finder_deinit(&collector->pythons);
	free(collector);
}

struct error *collector_start(const struct translator_setup *setup, struct inbox *inbox,
			      struct collector **out)
{
	struct collector *collector = mem_zalloc(sizeof(*collector));

	collector->inbox = inbox;
	translator_init(&collector->translator, setup);
	if (inbox->region->settings.has_perf_clocks)
		collector->clocks =
			(struct perf_clocks){ inbox->region, &collector->translator.tasks,
					      .period = setup->period };
	collector->start = clock_ns(CLOCK_MONOTONIC);
	collector->translator.watermark = collector->round_start = collector->start;
	count_queued_signals(inbox->region);

	int code = pthread_create(&collector->thread, NULL, collect, collector);

	if (code) {
		collector_destroy(collector);
		return error_system(code, "cannot start a thread");
	}
	*out = collector;
	return NULL;
}

void collector_enable(struct collector *collector)
{
	collector->inbox->region->is_enabled = true;
	collector->translator.enabled_at = clock_ns(CLOCK_MONOTONIC);
}

void collector_stop(struct collector *collector)
{
	if (!collector)
		return;
	collector->should_stop = true;
	inbox_wake(collector->inbox);
	pthread_join(collector->thread, NULL);
	collector_destroy(collector);
}
