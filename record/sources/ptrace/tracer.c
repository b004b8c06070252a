#include "record/sources/ptrace/tracer.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/procfs.h"
#include "record/sources/ptrace/context.h"
#include "record/sources/ptrace/seize.h"
#include "record/sources/ptrace/weights.h"

#define SILENT_FOR (40 * NS_PER_MS)
#define WAIT_FOR_OWN_STOP (20 * NS_PER_MS)
#define WAIT_FOR_FORCED_STOP NS_PER_SECOND

enum {
	// So that the run loop stays on schedule, however busy the program is.
	MAX_STOPS_PER_CALL = 256,
};

struct error *tracer_init(struct tracer *tracer, const struct record_settings *settings,
			  struct pipeline *pipeline, struct launch *launch)
{
	*tracer = (struct tracer){
		.settings = settings,
		.diagnostics = pipeline_diagnostics(pipeline),
		.launch = launch,
		.tracees = { .pipeline = pipeline, .keeps_arguments = !settings->omit_arguments },
		.has_started = !target_is_command(&settings->target),
	};
	rate_limit_init(&tracer->rate_limit, settings);
	return timers_init(&tracer->timers, &tracer->stops, &tracer->tracees, tracer->diagnostics);
}

void tracer_deinit(struct tracer *tracer)
{
	tracees_deinit(&tracer->tracees);
	stops_deinit(&tracer->stops);
}

struct error *tracer_seize(struct tracer *tracer)
{
	if (target_is_command(&tracer->settings->target))
		return seize_command(tracer->launch->pid);
	return seize_target(&tracer->settings->target, &tracer->tracees);
}

// Resumes from a stop that has no signal to deliver. Only at such a stop can the thread make system
// calls for us, so its timer is set or deleted here.
static void resume(struct tracer *tracer, struct tracee *tracee)
{
	bool is_still_stopped = tracer->is_leaving ? timers_delete_all(&tracer->timers, tracee)
						   : timers_set(&tracer->timers, tracee,
								tracer->rate_limit.interval);

	if (is_still_stopped)
		ptrace(PTRACE_CONT, tracee->key, 0, 0);
}

static void count_unsampled_time(struct tracer *tracer, struct tracee *tracee, uint64_t cpu_time)
{
	struct observation observed = tracee_observation(tracee, OBSERVED_SAMPLE);

	observed.sample = (struct observed_sample){
		.mode = MODE_OTHER,
		.period = weigh_end(tracee, cpu_time, &tracer->rate_limit),
		.user.kind = tracer->settings->call_graph == CALL_GRAPH_NONE ? USER_STACK_NOT_ASKED
									     : USER_STACK_UNKNOWN
	};
	if (observed.sample.period)
		tracees_observe(&tracer->tracees, &observed);
}

static void take_sample(struct tracer *tracer, struct tracee *tracee, uint64_t period)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	uint64_t cpu_time =
		strtoull(tracees_read(&tracer->tracees, tracee, THREAD_SCHEDULE), NULL, 10);
	uint64_t weight = weigh_sample(tracee, period, cpu_time);
	struct thread_context context;

	if (!tracer->is_sampling || !context_read(tracee->key, &context))
		return;
	struct registers registers = context_registers(&context);
	bool has_stacks = tracer->settings->call_graph != CALL_GRAPH_NONE;

	tracees_notice_changes(&tracer->tracees, tracee);

	struct observation observed = tracee_observation(tracee, OBSERVED_SAMPLE);

	observed.sample = (struct observed_sample){ .ip = registers.pc,
						    .period = weight,
						    .user = { has_stacks ? USER_STACK_STOPPED
									 : USER_STACK_NOT_ASKED,
							      .stopped = &registers } };
	tracees_observe(&tracer->tracees, &observed);
	rate_limit_count(&tracer->rate_limit, weight, start, clock_ns(CLOCK_MONOTONIC),
			 tracer->diagnostics);
}

// Restarts a system call that failed with EINTR only because the thread is traced.
static void hide_interruption(pid_t tid)
{
	struct thread_context context;

	if (context_read(tid, &context) && context_hide_interruption(&context))
		context_write(tid, &context);
}

static bool would_be_ignored(pid_t tid, int number)
{
	bool is_by_default =
		number == SIGCHLD || number == SIGURG || number == SIGWINCH || number == SIGCONT;
	uint64_t bit = UINT64_C(1) << (number - 1);
	struct process_status status;

	return procfs_read_status(tid, &status) &&
	       (status.ignored_signals & bit || (is_by_default && !(status.caught_signals & bit)));
}

static void on_signal(struct tracer *tracer, struct tracee *tracee, int number)
{
	siginfo_t signal = { 0 };

	ptrace(PTRACE_GETSIGINFO, tracee->key, 0, &signal);
	if (timers_raised(&signal)) {
		uint64_t period = timers_period_of(tracee, &signal);

		if (period)
			take_sample(tracer, tracee, period);
		resume(tracer, tracee);
		return;
	}
	// Stopping and continuing interrupts some calls with no tracer too.
	if (number != SIGCONT && would_be_ignored(tracee->key, number))
		hide_interruption(tracee->key);
	ptrace(PTRACE_CONT, tracee->key, 0, number);
}

static void warn_of_privileges(struct tracer *tracer, const struct tracee *tracee)
{
	AUTO(free) char *program = mem_printf("/proc/%d/exe", tracee->key);
	struct stat status;

	if (tracer->has_warned_of_privileges || !geteuid() || stat(program, &status))
		return;
	if ((status.st_mode & S_ISUID && status.st_uid != geteuid()) ||
	    (status.st_mode & S_ISGID && status.st_gid != getegid()) ||
	    getxattr(program, "security.capability", NULL, 0) > 0) {
		note(tracer->diagnostics, NOTE_WARNING,
		     "%s is setuid, and the kernel gives a traced program no privileges, so it may "
		     "fail; record it with sudo",
		     tracee->name);
		tracer->has_warned_of_privileges = true;
	}
}

static void on_exec(struct tracer *tracer, pid_t pid)
{
	unsigned long former_tid = pid;

	ptrace(PTRACE_GETEVENTMSG, pid, 0, &former_tid);
	tracer->has_started = true;

	struct tracee *tracee = tracees_on_exec(&tracer->tracees, pid, former_tid);

	if (!tracee) {
		ptrace(PTRACE_CONT, pid, 0, 0);
		return;
	}
	warn_of_privileges(tracer, tracee);
	// The thread is still inside execve, which must return before it can make other calls.
	if (ptrace(PTRACE_SYSCALL, pid, 0, 0) == 0 && stops_await_call(&tracer->stops, pid))
		resume(tracer, tracee);
}

// PTRACE_EVENT_STOP: a new thread's first stop, our PTRACE_INTERRUPT, or a job-control stop.
static void on_event_stop(struct tracer *tracer, struct tracee *tracee, int number)
{
	if (number != SIGTRAP) {
		// It stays stopped until a SIGCONT, but its timers can go now.
		if (tracer->is_leaving && timers_delete_all(&tracer->timers, tracee))
			ptrace(PTRACE_DETACH, tracee->key, 0, 0);
		else if (!tracer->is_leaving)
			ptrace(PTRACE_LISTEN, tracee->key, 0, 0);
		if (tracee->key == tracer->launch->pid)
			launch_stop_with_command();
		return;
	}
	if (tracee->was_interrupted) {
		hide_interruption(tracee->key);
		timers_unblock(tracee);
		tracee->was_interrupted = false;
	}
	resume(tracer, tracee);
}

static void on_stop(struct tracer *tracer, const struct tracee_stop *stop)
{
	struct tracee *tracee = tracees_find(&tracer->tracees, stop->tid);
	int event = stop->status >> 16, number = WSTOPSIG(stop->status);

	if (!WIFSTOPPED(stop->status)) {
		if (tracee) {
			if (tracer->is_sampling)
				count_unsampled_time(tracer, tracee, stop->cpu_time);
			tracees_remove(&tracer->tracees, tracee);
		}
		if (stop->tid == tracer->launch->pid)
			launch_note_end(tracer->launch, stop->status, &stop->usage);
		return;
	}
	if (event == PTRACE_EVENT_EXEC) {
		on_exec(tracer, stop->tid);
		return;
	}
	if (!tracee && tracer->has_started)
		tracee = tracees_add(&tracer->tracees, stop->tid, false);

	if (tracee && event == PTRACE_EVENT_STOP)
		on_event_stop(tracer, tracee, number);
	else if (tracee && !event)
		on_signal(tracer, tracee, number);
	else
		ptrace(PTRACE_CONT, stop->tid, 0, event ? 0 : number);
}

bool tracer_serve(struct tracer *tracer)
{
	struct tracee_stop stop;

	for (int turn = 0; turn < MAX_STOPS_PER_CALL; turn++) {
		if (!stops_poll(&tracer->stops, &stop))
			return false;
		on_stop(tracer, &stop);
	}
	return true;
}

// Unblocking the signal takes a forced stop, which could cut a system call short. So it is done
// only to a thread whose user time grows while its system time does not.
static void check_for_silence(struct tracer *tracer, struct tracee *tracee)
{
	bool was_silent = tracee->samples == tracee->samples_at_scan && tracee->interval &&
			  !tracee->was_interrupted;
	struct procfs_figures figures;

	tracee->samples_at_scan = tracee->samples;
	if (!was_silent ||
	    !procfs_read_thread_figures(tracee->process->pid, tracee->key, &figures)) {
		tracee->is_watched = false;
		return;
	}
	if (!tracee->is_watched || figures.system_time != tracee->system_time_at_scan) {
		bool has_run =
			tracee->is_watched && figures.user_time - tracee->user_time_at_scan >=
						      SILENT_FOR + 2 * tracee->interval;

		if (has_run && !tracer->has_warned_of_silence && timers_are_blocked(tracee)) {
			note(tracer->diagnostics, NOTE_WARNING,
			     "thread %d blocks even the C library's own signals, so some of its "
			     "time may be missing",
			     tracee->key);
			tracer->has_warned_of_silence = true;
		}
		tracee->user_time_at_scan = figures.user_time;
		tracee->system_time_at_scan = figures.system_time;
		tracee->is_watched = true;
	} else if (figures.user_time - tracee->user_time_at_scan >= SILENT_FOR &&
		   timers_are_blocked(tracee)) {
		tracee_interrupt(tracee);
	}
}

void tracer_find_silent(struct tracer *tracer)
{
	tracees_forget_ended(&tracer->tracees);
	vector_each (tracee, &tracer->tracees.threads) {
		if (tracee->process)
			check_for_silence(tracer, tracee);
	}
}

static bool has_timers(const struct tracee *tracee)
{
	return tracee->process && (tracee->process->timers.count || tracee->process->orphans.count);
}

static void serve_while_timers_remain(struct tracer *tracer, uint64_t timeout)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + timeout;

	for (bool remain = true; remain && clock_ns(CLOCK_MONOTONIC) < deadline;) {
		while (tracer_serve(tracer) && clock_ns(CLOCK_MONOTONIC) < deadline)
			continue;
		remain = false;
		vector_each (tracee, &tracer->tracees.threads)
			remain |= has_timers(tracee);
		if (remain)
			launch_wait(tracer->launch, deadline);
	}
}

// Any one thread can delete its process's timers. A busy one stops by itself at its next tick.
void tracer_leave(struct tracer *tracer)
{
	SCOPED(intern_free) INTERN(struct { pid_t key; }) asked = { 0 };
	struct tracee_stop stop;

	tracer->is_sampling = false;
	tracer->is_leaving = true;
	serve_while_timers_remain(tracer, WAIT_FOR_OWN_STOP);
	vector_each (tracee, &tracer->tracees.threads) {
		struct procfs_figures figures;

		if (has_timers(tracee) &&
		    intern_find(&asked, tracee->process->pid) == INTERN_NONE &&
		    procfs_read_thread_figures(tracee->process->pid, tracee->key, &figures) &&
		    !figures.is_zombie) {
			intern_id(&asked, tracee->process->pid);
			tracee_interrupt(tracee);
		}
	}
	serve_while_timers_remain(tracer, WAIT_FOR_FORCED_STOP);
	// A signal whose stop has been waited for would be lost if we just left.
	while (tracer->stops.next < tracer->stops.backlog.count &&
	       stops_poll(&tracer->stops, &stop))
		on_stop(tracer, &stop);
}
