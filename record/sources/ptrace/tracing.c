#include "record/sources/ptrace/tracing.h"

#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/sources/ptrace/seize.h"
#include "record/sources/ptrace/signals.h"
#include "record/sources/ptrace/unfinished.h"
#include "record/sources/ptrace/wakeups.h"

#define WAIT_FOR_CANCELLING NS_PER_SECOND

enum {
	// So that polls and requests stay on schedule, however busy the program is.
	MAX_STOPS_PER_CALL = 32,
};

void tracing_init(struct tracing *tracing, const struct record_settings *settings,
		  struct producer *producer)
{
	*tracing = (struct tracing){ .settings = settings };
	stops_init(&tracing->stops);
	tracees_init(&tracing->tracees, producer, !settings->omit_arguments);
	timers_init(&tracing->timers, &tracing->stops, &tracing->tracees);
	rate_limit_init(&tracing->rate_limit, settings);
}

// Resumes from a stop that has no signal to deliver. Only at such a stop can the thread make system
// calls for us, so its timer is set or deleted here.
static void resume(struct tracing *tracing, struct tracee *tracee)
{
	if (tracee->was_overtaken)
		return;
	if (tracing->is_leaving)
		timers_delete_all(&tracing->timers, tracee);
	else
		timers_set(&tracing->timers, tracee, tracing->rate_limit.interval);
	if (tracee->was_overtaken)
		return;
	wakeups_leave_signal(tracee);
	ptrace(unfinished_load(&tracing->tracees, tracee) ? PTRACE_SYSCALL : PTRACE_CONT,
	       tracee->key, 0, 0);
}

static bool has_stacks(const struct tracing *tracing)
{
	return tracing->settings->call_graph != CALL_GRAPH_NONE;
}

void tracing_count_rest(struct tracing *tracing, struct tracee *tracee, uint64_t cpu_time)
{
	struct observation observed = tracee_observation(tracee, OBSERVED_SAMPLE);

	observed.sample = (struct observed_sample){
		.mode = MODE_OTHER,
		.period = weigh_end(&tracee->account, tracees_balance(&tracing->tracees, tracee),
				    cpu_time, rate_limit_period(&tracing->rate_limit)),
		.user.kind = has_stacks(tracing) ? USER_STACK_UNKNOWN : USER_STACK_NOT_ASKED,
	};
	if (tracing->is_sampling && observed.sample.period)
		producer_add(tracing->tracees.producer, &observed);
}

static void take_sample(struct tracing *tracing, struct tracee *tracee)
{
	struct tracees *tracees = &tracing->tracees;
	uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t cpu_time = tracees_cpu_time(tracees, tracee);
	struct observed_sample sample = {
		.period = weigh_sample(&tracee->account, tracees_balance(tracees, tracee), cpu_time,
				       rate_limit_period(&tracing->rate_limit)),
	};
	struct thread_context context;

	if (!tracing->is_sampling || !context_read(tracee->key, &context))
		return;
	struct registers registers = context_registers(&context);
	char *maps = tracees_read(tracees, tracee, THREAD_MAPS);
	struct stack_source source = { tracee->key, maps, &registers, &context, tracee->first_sp };

	stack_reader_registers(&tracing->stacks, &registers, &sample);
	if (has_stacks(tracing))
		stack_reader_copy(&tracing->stacks, &source, &sample);
	tracees_notice_changes(tracees, tracee, maps);

	struct observation observed = tracee_observation(tracee, OBSERVED_SAMPLE);

	observed.sample = sample;
	producer_add(tracees->producer, &observed);
	rate_limit_count(&tracing->rate_limit, sample.period,
			 clock_ns(CLOCK_THREAD_CPUTIME_ID) - start, observed.time,
			 &tracees->diagnostics);
}

static bool is_timer_signal(const struct tracee_stop *stop, siginfo_t *out)
{
	return stop->signal == SAMPLE_SIGNAL && ptrace(PTRACE_GETSIGINFO, stop->tid, 0, out) == 0 &&
	       timers_raised(out);
}

static void on_timer(struct tracing *tracing, struct tracee *tracee, int timer)
{
	if (timer == tracee->timer && !tracee->was_sampled_early)
		take_sample(tracing, tracee);
	tracee->was_sampled_early = false;
	// The timer's signal has come before the one that woke the thread.
	if (tracee->was_blocked && ignored_signal_is_pending(tracee->key))
		unfinished_begin(&tracing->timers, tracee);
	resume(tracing, tracee);
}

// A call raises SIGPIPE and SIGXFSZ itself. And stopping and continuing interrupts some calls with
// no tracer too; a SIGCONT without that comes after a PTRACE_EVENT_STOP.
static bool may_have_woken(int number)
{
	return number != SIGPIPE && number != SIGXFSZ && number != SIGCONT;
}

static void on_signal(struct tracing *tracing, struct tracee *tracee, int number)
{
	bool matters =
		tracee->unfinished || (may_have_woken(number) && unfinished_is_possible(tracee));

	if (wakeups_may_have_taken_signal(&tracing->tracees, tracee) &&
	    signal_is_ignored(tracee->key, number))
		wakeups_catch_woken(&tracing->tracees, tracee->process);
	if (matters && signal_is_ignored(tracee->key, number)) {
		unfinished_begin(&tracing->timers, tracee);
		resume(tracing, tracee);
		return;
	}
	// The timer's own stop would come at the start of a handler that has not run yet.
	if (!tracee->was_sampled_early && signal_is_pending(tracee->key, SAMPLE_SIGNAL)) {
		take_sample(tracing, tracee);
		tracee->was_sampled_early = true;
	}
	unfinished_drop(tracee);
	ptrace(PTRACE_CONT, tracee->key, 0, number);
}

static void warn_of_privileges(struct tracing *tracing, const struct tracee *tracee)
{
	AUTO(free) char *program = mem_printf("/proc/%d/exe", tracee->key);
	struct stat status;

	if (!geteuid() || stat(program, &status))
		return;
	if ((status.st_mode & S_ISUID && status.st_uid != geteuid()) ||
	    (status.st_mode & S_ISGID && status.st_gid != getegid()) ||
	    getxattr(program, "security.capability", NULL, 0) > 0)
		tracees_warn(
			&tracing->tracees, WARN_PRIVILEGES,
			"%s is setuid, and the kernel gives a traced program no privileges, so "
			"it may fail; record it with sudo",
			tracee->name.text);
}

static struct adoption *find_adoption(struct tracing *tracing, pid_t tid)
{
	vector_each (adoption, &tracing->adoptions) {
		if (adoption->tid == tid)
			return adoption;
	}
	return NULL;
}

static void forget_adoption(struct tracing *tracing, struct adoption *adoption)
{
	*adoption = tracing->adoptions.items[--tracing->adoptions.count];
}

static pid_t event_message(pid_t tid)
{
	unsigned long message = tid;

	ptrace(PTRACE_GETEVENTMSG, tid, 0, &message);
	return message;
}

static void on_exec(struct tracing *tracing, pid_t pid)
{
	pid_t former_tid = event_message(pid);
	struct tracee *tracee = tracees_on_exec(&tracing->tracees, pid, former_tid);
	struct adoption *adoption = find_adoption(tracing, former_tid);

	if (tracee && adoption) {
		tracee->account.cpu_time = adoption->cpu_time;
		tracee->was_running_before = true;
	}
	if (adoption)
		forget_adoption(tracing, adoption);
	if (!tracee) {
		ptrace(PTRACE_CONT, pid, 0, 0);
		return;
	}
	warn_of_privileges(tracing, tracee);
	// The thread is still inside execve, which must return before it can make other calls.
	if (ptrace(PTRACE_SYSCALL, pid, 0, 0) == 0 && stops_await_call(&tracing->stops, pid))
		resume(tracing, tracee);
}

static void on_group_stop(struct tracing *tracing, struct tracee *tracee)
{
	unfinished_drop(tracee);
	tracee->is_group_stopped = true;
	// It stays stopped until a SIGCONT, but its timers can go now.
	if (tracing->is_leaving)
		timers_delete_all(&tracing->timers, tracee);
	if (!tracee->was_overtaken)
		ptrace(tracing->is_leaving ? PTRACE_DETACH : PTRACE_LISTEN, tracee->key, 0, 0);
}

// A new thread's first stop, our PTRACE_INTERRUPT, or the notice of a SIGCONT.
static void on_trap(struct tracing *tracing, struct tracee *tracee)
{
	if (tracee->was_interrupted)
		timers_unblock(tracee);
	if (!tracee->is_group_stopped)
		unfinished_begin(&tracing->timers, tracee);
	tracee->is_group_stopped = false;
	resume(tracing, tracee);
}

static bool is_new_process(const struct tracee_stop *stop)
{
	return stop->event == PTRACE_EVENT_FORK || stop->event == PTRACE_EVENT_VFORK;
}

// It is added while its parent stands still, since that might end before the child first stops.
static void add_child(struct tracing *tracing, pid_t parent)
{
	pid_t child = event_message(parent);
	struct process_status status;

	if (!tracees_find(&tracing->tracees, child) && procfs_read_status(child, &status) &&
	    status.tracer)
		tracees_add(&tracing->tracees, child, ORIGIN_NEW);
}

static enum stop_cause on_tracee_stop(struct tracing *tracing, struct tracee *tracee,
				      const struct tracee_stop *stop)
{
	siginfo_t signal;

	if (unfinished_take_back(tracee, stop)) {
		ptrace(PTRACE_SYSCALL, stop->tid, 0, 0);
	} else if (stop->signal == SYSCALL_STOP) {
		resume(tracing, tracee);
	} else if (stop->event == PTRACE_EVENT_STOP && stop->signal != SIGTRAP) {
		on_group_stop(tracing, tracee);
	} else if (stop->event == PTRACE_EVENT_STOP) {
		on_trap(tracing, tracee);
		return CAUSE_NEW_TASK;
	} else if (stop->event) {
		ptrace(PTRACE_CONT, stop->tid, 0, 0);
		return CAUSE_NEW_TASK;
	} else if (is_timer_signal(stop, &signal)) {
		on_timer(tracing, tracee, signal.si_timerid);
		return CAUSE_SAMPLE;
	} else {
		on_signal(tracing, tracee, stop->signal);
	}
	return CAUSE_SIGNAL;
}

static void pass_stop_on(const struct tracee_stop *stop)
{
	bool is_group_stop = stop->event == PTRACE_EVENT_STOP && stop->signal != SIGTRAP;

	ptrace(is_group_stop ? PTRACE_LISTEN : PTRACE_CONT, stop->tid, 0,
	       stop->event ? 0 : stop->signal);
}

static void on_adopted_stop(struct tracing *tracing, struct adoption *adoption,
			    const struct tracee_stop *stop)
{
	if (!adoption->is_cancelled && !is_new_process(stop)) {
		pass_stop_on(stop);
		return;
	}
	ptrace(PTRACE_DETACH, stop->tid, 0, stop->event ? 0 : stop->signal);
	forget_adoption(tracing, adoption);
}

// A process's end is about to wake its parent. So this is the moment to see where that is blocked.
static void poll_parent(struct tracing *tracing, pid_t pid)
{
	struct procfs_figures figures;
	struct tracee *parent = procfs_read_figures(pid, &figures)
					? tracees_find(&tracing->tracees, figures.parent)
					: NULL;

	if (parent)
		tracees_poll(&tracing->tracees, parent, NULL);
}

static void on_end(struct tracing *tracing, const struct tracee_stop *end)
{
	struct tracee *tracee = tracees_find(&tracing->tracees, end->tid);
	struct adoption *adoption = find_adoption(tracing, end->tid);

	if (adoption)
		forget_adoption(tracing, adoption);
	if (tracee) {
		if (tracee->key == tracee->process->pid)
			poll_parent(tracing, tracee->key);
		timers_on_thread_end(tracee, end->cpu_time);
		tracing_count_rest(tracing, tracee, end->cpu_time);
		tracees_remove(&tracing->tracees, tracee);
	}
	stops_reap(end);
}

static enum stop_cause on_stop(struct tracing *tracing, const struct tracee_stop *stop)
{
	struct tracees *tracees = &tracing->tracees;
	struct adoption *adoption = find_adoption(tracing, stop->tid);

	if (is_new_process(stop))
		add_child(tracing, stop->tid);
	if (adoption) {
		on_adopted_stop(tracing, adoption, stop);
		return CAUSE_NEW_TASK;
	}
	struct tracee *tracee = tracees_find(tracees, stop->tid);

	if (!tracee && (tracee = tracees_add(tracees, stop->tid, ORIGIN_NEW)))
		timers_on_new_thread(&tracing->timers, tracee);
	if (!tracee) {
		pass_stop_on(stop);
		return CAUSE_NEW_TASK;
	}
	tracee->was_overtaken = false;
	tracee->was_blocked =
		tracee->polled.is_blocked && tracees_slices_since_poll(tracees, tracee) == 1;

	enum stop_cause cause = on_tracee_stop(tracing, tracee, stop);

	tracee->was_interrupted = tracee->was_blocked = tracee->polled.is_blocked = false;
	return cause;
}

bool tracing_serve(struct tracing *tracing)
{
	for (int turn = 0; turn < MAX_STOPS_PER_CALL; turn++) {
		uint64_t start = clock_ns(CLOCK_MONOTONIC);
		enum stop_cause cause = CAUSE_NEW_TASK;
		struct tracee_stop stop;

		if (!stops_poll(&tracing->stops, &stop))
			return false;
		if (stop.has_ended)
			on_end(tracing, &stop);
		else if (stop.event == PTRACE_EVENT_EXEC)
			on_exec(tracing, stop.tid);
		else
			cause = on_stop(tracing, &stop);
		slowdown_count(&tracing->slowdown, cause, start, &tracing->tracees);
	}
	return true;
}

struct error *tracing_adopt(struct tracing *tracing, pid_t tid)
{
	if (find_adoption(tracing, tid) || tracees_find(&tracing->tracees, tid))
		return NULL;
	TRY(seize_before_exec(&tracing->settings->target, tid));
	vector_push(&tracing->adoptions, (struct adoption){ tid, thread_cpu_time(tid), false });
	return NULL;
}

void tracing_cancel_adoption(struct tracing *tracing, pid_t tid)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + WAIT_FOR_CANCELLING;
	struct adoption *adoption = find_adoption(tracing, tid);

	if (!adoption)
		return;
	adoption->is_cancelled = true;
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	while (find_adoption(tracing, tid) && clock_ns(CLOCK_MONOTONIC) < deadline) {
		if (!tracing_serve(tracing) && find_adoption(tracing, tid))
			stops_sleep(&tracing->stops, -1, deadline);
	}
}
