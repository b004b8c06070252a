#include "record/sources/ptrace/watch.h"

#include <sys/param.h>

#include "base/clock.h"
#include "record/sources/ptrace/call_rest.h"
#include "record/sources/ptrace/unfinished.h"

// The shortest intervals. A timeout that tracing interrupts may end one poll late.
#define POLL_INTERVAL (10 * NS_PER_MS)
#define OFF_CPU_POLL_INTERVAL (5 * NS_PER_MS)
#define IDLE_POLL_INTERVAL (50 * NS_PER_MS) // With no thread to visit.
#define SILENCE_CHECK_INTERVAL (50 * NS_PER_MS)
#define TIMER_RETRY_INTERVAL (200 * NS_PER_MS)

#define SILENT_FOR (40 * NS_PER_MS)
#define WAIT_FOR_OWN_STOP (20 * NS_PER_MS)
#define WAIT_FOR_FORCED_STOP NS_PER_SECOND

enum {
	INTERVAL_PER_COST = 10, // So polling takes at most a tenth of the tracer's time.
};

// A thread that sleeps throughout is left alone, and needs no timer.
static void ask_for_timer(struct tracing *tracing, struct tracee *tracee, uint64_t now)
{
	struct process_status status;

	if (now < tracee->next_attempt || tracee->polled.cpu_time <= tracee->account.cpu_time ||
	    tracee->is_group_stopped ||
	    (tracee->is_timer_deferred && tracee->polled.cpu_time < tracing->rate_limit.tick))
		return;
	tracee->is_timer_deferred = false;
	tracee->next_attempt = now + TIMER_RETRY_INTERVAL;
	if (timers_are_possible(&tracing->timers, tracee, &status))
		tracee_interrupt(tracee);
}

// A thread gives no samples if it blocks the timers' signal. Unblocking takes a forced stop. The C
// library blocks it around some calls and relies on that, so the stop is only for a thread whose
// user time grows while its system time does not.
static void check_for_silence(struct tracing *tracing, struct tracee *tracee)
{
	uint64_t silence = SILENT_FOR + 2 * tracee->interval;
	struct procfs_figures figures;

	if (tracee->polled.cpu_time < tracee->account.cpu_time + silence ||
	    !procfs_read_thread_figures(tracee->process->pid, tracee->key, &figures) ||
	    (tracee->silent_user_time &&
	     figures.user_time < tracee->silent_user_time + SILENT_FOR) ||
	    !timers_are_blocked(tracee))
		return;
	if (tracee->silent_user_time && figures.system_time == tracee->silent_system_time)
		tracee_interrupt(tracee);
	else if (tracee->silent_user_time)
		tracees_warn(
			&tracing->tracees, WARN_SILENCE,
			"thread %d blocks even the C library's own signals, so some of its time "
			"may have no stack",
			tracee->key);
	tracee->silent_user_time = figures.user_time;
	tracee->silent_system_time = figures.system_time;
}

uint64_t watch_poll(struct tracing *tracing)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	bool reports_waits = tracing->settings->off_cpu && tracing->is_sampling;
	bool checks_silence = now >= tracing->next_silence_check;

	if (!tracing->tracees.live_count && !tracing->adoptions.count)
		return now + IDLE_POLL_INTERVAL;
	tracees_forget_ended(&tracing->tracees);
	vector_each (tracee, &tracing->tracees.threads) {
		if (!tracee->process)
			continue;
		tracees_poll(&tracing->tracees, tracee, reports_waits ? &tracing->stacks : NULL);
		if (tracee->was_interrupted)
			continue;
		// Not before it has blocked again, or it might never get that far.
		if (now >= unfinished_deadline(tracee) && tracee->polled.is_blocked)
			tracee_interrupt(tracee);
		else if (!tracee->interval && !tracing->is_leaving)
			ask_for_timer(tracing, tracee, now);
		else if (checks_silence && !tracing->is_leaving)
			check_for_silence(tracing, tracee);
	}
	if (checks_silence)
		tracing->next_silence_check = now + SILENCE_CHECK_INTERVAL;

	uint64_t cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;

	return now +
	       MAX(reports_waits ? OFF_CPU_POLL_INTERVAL : POLL_INTERVAL, cost * INTERVAL_PER_COST);
}

static bool has_timers(const struct tracee *tracee)
{
	return tracee->process && (tracee->process->timers.count || tracee->process->orphans.count);
}

static bool has_work_before(const struct tracing *tracing, uint64_t deadline)
{
	vector_each (tracee, &tracing->tracees.threads) {
		if (has_timers(tracee) || (tracee->process && tracee->was_interrupted) ||
		    unfinished_deadline(tracee) < deadline)
			return true;
	}
	return false;
}

// Any one thread can delete its process's timers.
static void stop_one_per_process(struct tracing *tracing, bool is_any_call_fine)
{
	SCOPED(intern_free) INTERN(struct { pid_t key; }) asked = { 0 };

	vector_each (tracee, &tracing->tracees.threads) {
		const struct polled_thread *polled = &tracee->polled;
		struct procfs_figures figures;

		if (has_timers(tracee) &&
		    (is_any_call_fine ||
		     (polled->is_blocked && call_is_safe_to_interrupt(polled->call.call.number))) &&
		    intern_find(&asked, tracee->process->pid) == INTERN_NONE &&
		    procfs_read_thread_figures(tracee->process->pid, tracee->key, &figures) &&
		    !figures.is_zombie) {
			intern_id(&asked, tracee->process->pid);
			tracee_interrupt(tracee);
		}
	}
}

static void serve_while_work_remains(struct tracing *tracing, uint64_t timeout,
				     bool is_any_call_fine)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + timeout, next_poll = 0;

	do {
		if (clock_ns(CLOCK_MONOTONIC) >= next_poll) {
			next_poll = watch_poll(tracing);
			stop_one_per_process(tracing, is_any_call_fine);
		}
		if (tracing_serve(tracing))
			continue;
		if (!has_work_before(tracing, deadline))
			return;
		stops_sleep(&tracing->stops, -1, MIN(next_poll, deadline));
	} while (clock_ns(CLOCK_MONOTONIC) < deadline);
}

void watch_leave(struct tracing *tracing)
{
	vector_each (tracee, &tracing->tracees.threads) {
		if (tracee->process)
			tracing_count_rest(tracing, tracee, thread_cpu_time(tracee->key));
	}
	tracing->is_sampling = false;
	tracing->is_leaving = true;
	// A busy thread stops by itself at its next tick.
	serve_while_work_remains(tracing, WAIT_FOR_OWN_STOP, false);
	serve_while_work_remains(tracing, WAIT_FOR_FORCED_STOP, true);
	// A signal whose stop has been waited for would be lost if we just left.
	while (tracing->stops.next < tracing->stops.backlog.count)
		tracing_serve(tracing);
	vector_each (tracee, &tracing->tracees.threads) {
		if (unfinished_deadline(tracee) != UINT64_MAX)
			unfinished_warn_of_lateness(&tracing->tracees, tracee,
						    "the recording ended before it");
	}
}
