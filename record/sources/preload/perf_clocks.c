#include "record/sources/preload/perf_clocks.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "events/open.h"
#include "record/sources/perf/jitter.h"
#include "record/task_probe.h"

enum {
	MAX_THREADS = 256, // Any more have only their timers, and leave hwprof its descriptors.
	PERIODS_PER_EVENT = 16,
	// Then the event stops by itself, so a thread that blocks the signal cannot fill its queue.
	MAX_SIGNALS = 4 * PERIODS_PER_EVENT,
};

static struct perf_event_attr clock_event(uint64_t period)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = period,
					 .disabled = true,
					 .exclude_kernel = true,
					 .remove_on_exec = true };
}

bool perf_clocks_are_usable(const struct record_settings *settings)
{
	struct perf_event_attr attr = clock_event(NS_PER_SECOND);
	struct utsname system;

	uname(&system);
	// A real-time kernel sends the signal late, when it could interrupt a system call.
	return settings->sampler == SAMPLER_AUTO && !strstr(system.version, "PREEMPT_RT") &&
	       !event_probe(&attr);
}

static void close_clock(struct perf_clock *clock)
{
	fd_close(&clock->running);
	fd_close(&clock->next);
}

void perf_clocks_deinit(struct perf_clocks *clocks)
{
	vector_each (clock, &clocks->threads)
		close_clock(clock);
	vector_free(&clocks->threads);
}

// Returns NULL if the thread is to have none.
static struct perf_clock *clock_of(struct perf_clocks *clocks, const struct message *message)
{
	vector_each (clock, &clocks->threads) {
		if (clock->tid == message->tid)
			return clock;
	}
	if (clocks->threads.count == MAX_THREADS)
		return NULL;
	// A message may name any thread, and a stranger's is not to be signalled.
	AUTO(free) char *maps = preloaded_read_maps(clocks->tasks, message->tid);

	if (!maps)
		return NULL;
	vector_push(&clocks->threads,
		    (struct perf_clock){ message->pid, message->tid, .running = -1, .next = -1 });
	return vector_last(&clocks->threads);
}

static void open_next(struct perf_clocks *clocks, struct perf_clock *clock)
{
	struct perf_event_attr attr =
		clock_event(jittered_period(clocks->period, ++clocks->opened_count));
	struct f_owner_ex owner = { F_OWNER_TID, (pid_t)clock->tid };

	clock->next = event_open(&attr, owner.pid, -1, -1);
	if (clock->next >= 0 &&
	    (fcntl(clock->next, F_SETOWN_EX, &owner) ||
	     fcntl(clock->next, F_SETSIG, SAMPLE_SIGNAL) || fcntl(clock->next, F_SETFL, O_ASYNC)))
		fd_close(&clock->next);
	clock->next_opened_at = clocks->region->next_sequence;
	clock->time_left = PERIODS_PER_EVENT * clocks->period;
}

// The signal would kill a program that lacks the library, and the thread may have made an exec just
// before its event was opened. So the event waits for a later sample, which shows that the library
// is there. Any exec after that removes it.
static void on_sample(struct perf_clocks *clocks, const struct message *message)
{
	struct perf_clock *clock = clock_of(clocks, message);

	if (!clock)
		return;
	clock->time_left -= MIN(clock->time_left, message->cpu_time);
	if (clock->next < 0 && !clock->time_left) {
		open_next(clocks, clock);
	} else if (clock->next >= 0 && message->sequence >= clock->next_opened_at) {
		fd_close(&clock->running);
		clock->running = clock->next;
		clock->next = -1;
		ioctl(clock->running, PERF_EVENT_IOC_REFRESH, MAX_SIGNALS);
	}
}

static void remove_clock(struct perf_clocks *clocks, size_t index)
{
	close_clock(&clocks->threads.items[index]);
	clocks->threads.items[index] = clocks->threads.items[--clocks->threads.count];
}

void perf_clocks_follow(struct perf_clocks *clocks, const struct message *message)
{
	enum message_kind kind = message->kind;
	// Before a spawn, the tracer adopts the thread, and would take the signal for its own.
	bool ends_thread = kind == MESSAGE_THREAD_END || kind == MESSAGE_BEFORE_EXEC ||
			   kind == MESSAGE_ADOPT_CHILD;
	bool ends_process = kind == MESSAGE_PROCESS_END || kind == MESSAGE_PROGRAM ||
			    kind == MESSAGE_STOP_PERF_CLOCKS;

	if (kind == MESSAGE_SAMPLE && clocks->period)
		on_sample(clocks, message);
	for (size_t i = clocks->threads.count; (ends_thread || ends_process) && i--;) {
		const struct perf_clock *clock = &clocks->threads.items[i];

		if (ends_thread ? clock->tid == message->tid : clock->pid == message->pid)
			remove_clock(clocks, i);
	}
}

void perf_clocks_sweep(struct perf_clocks *clocks)
{
	for (size_t i = clocks->threads.count; i--;) {
		if (task_is_gone(clocks->threads.items[i].tid))
			remove_clock(clocks, i);
	}
}
