#include "record/sources/ptrace/unfinished.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "record/sources/ptrace/call_rest.h"
#include "record/sources/ptrace/remote_syscall.h"
#include "record/sources/ptrace/signals.h"

#define REMEDY "the perf sampler wakes no thread, and works under sudo"

struct unfinished_call {
	struct thread_context context; // At the return from the program's call.
	struct system_call call;
	struct call_plan plan;
	uint64_t done, deadline;
	enum {
		AT_OWN_CALL,
		BEFORE_SECOND_CALL,
		IN_SECOND_CALL
	} state;
};

void unfinished_warn_of_cut(struct tracees *tracees, const struct tracee *tracee, long number)
{
	tracees_warn(tracees, WARN_CALL_CUT_SHORT,
		     "tracing woke thread %d, and its system call %ld may have returned early, "
		     "which could not be hidden; " REMEDY,
		     tracee->key, number);
}

void unfinished_warn_of_lateness(struct tracees *tracees, const struct tracee *tracee,
				 const char *cause)
{
	tracees_warn(
		tracees, WARN_LATE_TIMEOUT,
		"tracing woke thread %d, and one timeout of it may end late, because %s; " REMEDY,
		tracee->key, cause);
}

static enum returning_call read_call(const struct tracee *tracee, struct unfinished_call *out)
{
	if (!context_read(tracee->key, &out->context))
		return RETURNS_FROM_NO_CALL;
	long result = context_call_result(&out->context);

	if (result <= 0 && !result_is_interruption(result))
		return RETURNS_FROM_NO_CALL;
	return context_returning_call(tracee->key, &out->context, tracee_blocked_call(tracee),
				      &out->call);
}

bool unfinished_is_possible(const struct tracee *tracee)
{
	struct unfinished_call unused;

	return read_call(tracee, &unused) != RETURNS_FROM_NO_CALL;
}

static bool needs_second_call(const struct unfinished_call *call)
{
	long result = context_call_result(&call->context);

	if (result > 0)
		return (uint64_t)result < call->plan.total;
	// A descriptor is closed even when close is interrupted.
	return result == -EINTR ? call->call.number != SYS_close : call->plan.timeout;
}

struct socket_option {
	union {
		struct timeval time;
		int number;
	};
	socklen_t size;
};

static bool read_option(struct timers *timers, struct remote_syscall *remote, int socket, int name,
			struct socket_option *out)
{
	struct system_call request = { SYS_getsockopt,
				       { socket, SOL_SOCKET, name, remote->memory,
					 remote->memory + offsetof(struct socket_option, size) } };

	*out = (struct socket_option){ .size = sizeof(out->time) };
	return remote_syscall_call(remote, timers->stops, request, out, sizeof(*out)) == 0;
}

// Only the thread itself can ask its socket for the timeout.
static bool ask_socket(struct timers *timers, struct tracee *tracee, struct unfinished_call *call)
{
	struct call_plan *plan = &call->plan;
	struct socket_option timeout, type, domain;
	struct process_status status;
	struct remote_syscall remote;

	if (!procfs_read_status(tracee->key, &status) || timers_is_filtered(timers, &status) ||
	    remote_syscall_begin(&remote, tracee, sizeof(timeout)))
		return false;
	bool has_answer =
		read_option(timers, &remote, plan->socket, plan->timeout_option, &timeout) &&
		read_option(timers, &remote, plan->socket, SO_TYPE, &type) &&
		read_option(timers, &remote, plan->socket, SO_DOMAIN, &domain);

	remote_syscall_end(&remote, timers->stops);
	if (!has_answer)
		return false;
	plan->timeout = timeval_ns(timeout.time);
	if (type.number != SOCK_STREAM)
		plan->total = 0;
	if (call->call.number == SYS_connect && domain.number != AF_UNIX)
		plan->timeout_result = -EINPROGRESS;
	return true;
}

// The call began before a poll found it, so this is never too early.
static void set_deadline(const struct tracee *tracee, struct unfinished_call *call)
{
	uint64_t since = tracee->was_blocked ? tracee->polled.since : clock_ns(CLOCK_MONOTONIC);

	call->deadline = call->plan.timeout ? since + call->plan.timeout : UINT64_MAX;
}

static bool has_slept_since_attaching(const struct tracee *tracee)
{
	return tracee->was_running_before && !tracee->account.credited && tracee->was_blocked &&
	       tracee->polled.cpu_time == tracee->account.cpu_time;
}

// False if the call is to be left as it is.
static bool plan_for_socket(struct timers *timers, struct tracee *tracee,
			    struct unfinished_call *call)
{
	if (ask_socket(timers, tracee, call))
		return needs_second_call(call);
	if (tracee->was_overtaken)
		return false;
	// It might be a socket of datagrams, which must not be joined.
	if (call->plan.timeout_option == SO_RCVTIMEO)
		call->plan.total = 0;
	if (!needs_second_call(call))
		unfinished_warn_of_cut(timers->tracees, tracee, call->call.number);
	else if (!call->done)
		unfinished_warn_of_lateness(timers->tracees, tracee,
					    "its seccomp filter keeps hwprof from reading it");
	return needs_second_call(call);
}

void unfinished_begin(struct timers *timers, struct tracee *tracee)
{
	struct unfinished_call call = { 0 };
	enum returning_call found =
		tracee->unfinished ? RETURNS_FROM_NO_CALL : read_call(tracee, &call);

	if (found == RETURNS_FROM_NO_CALL)
		return;
	long result = context_call_result(&call.context);

	call.done = MAX(result, 0);
	call.plan = call_plan_rest(tracee->key, &call.call, result);
	if (call.plan.is_cut_for_good ||
	    (found == RETURNS_FROM_UNKNOWN_CALL && needs_second_call(&call))) {
		unfinished_warn_of_cut(timers->tracees, tracee, call.call.number);
		return;
	}
	if (!needs_second_call(&call) ||
	    (call.plan.timeout_option && !plan_for_socket(timers, tracee, &call)))
		return;
	if (call.plan.timeout && has_slept_since_attaching(tracee))
		unfinished_warn_of_lateness(timers->tracees, tracee,
					    "it began before hwprof attached");
	set_deadline(tracee, &call);
	tracee->unfinished = mem_copy(&call, sizeof(call));
}

void unfinished_drop(struct tracee *tracee)
{
	free(TAKE(tracee->unfinished));
}

// Takes in the second call's result. True if the program's call is now over.
static bool count_result(const struct tracee *tracee, struct unfinished_call *call, long result)
{
	bool is_over = true;

	if (result > 0) {
		call->done += result;
		set_deadline(tracee, call); // A socket's timeout is for a wait without progress.
		is_over = call->done >= call->plan.total ||
			  !(tracee->was_interrupted || any_signal_is_pending(tracee->key));
	} else if (result_is_interruption(result)) {
		if (clock_ns(CLOCK_MONOTONIC) < unfinished_deadline(tracee))
			return false;
		result = call->plan.timeout_result;
	}
	context_set_result(&call->context, call->done ? (long)call->done : result);
	return is_over;
}

bool unfinished_take_back(struct tracee *tracee, const struct tracee_stop *stop)
{
	struct unfinished_call *call = tracee->unfinished;
	struct thread_context second;

	if (!call || call->state == AT_OWN_CALL)
		return false;
	if (call->state == BEFORE_SECOND_CALL && stop->signal == SYSCALL_STOP) {
		call->state = IN_SECOND_CALL;
		return true;
	}
	bool is_over = call->state == IN_SECOND_CALL && context_read(tracee->key, &second) &&
		       count_result(tracee, call, context_call_result(&second));

	context_write(tracee->key, &call->context);
	call->state = AT_OWN_CALL;
	tracee->polled.own_pc = tracee->polled.own_sp = 0;
	if (is_over)
		unfinished_drop(tracee);
	return false;
}

static bool load(struct tracee *tracee, const struct unfinished_call *call)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint64_t time_left =
		call->plan.timeout ? call->deadline - MIN(now, call->deadline) : UINT64_MAX;
	struct result_limits limits = { call->done ? 0 : INT64_MIN, INT64_MAX };
	struct thread_context resumed = call->context;
	SCOPED(vector_free) byte_buffer data = { 0 };
	struct remote_syscall remote;

	context_set_result(&resumed, call->done);
	// The first time is only to learn the size of the data, on which its address depends.
	call_build_rest(tracee->key, &call->call, call->done, time_left, 0, &data);
	if (remote_syscall_prepare(&remote, tracee, &resumed, data.count, limits))
		return false;
	struct system_call rest = call_build_rest(tracee->key, &call->call, call->done, time_left,
						  remote.memory, &data);

	return remote_syscall_load(&remote, &rest, buffer_bytes(&data));
}

bool unfinished_load(struct tracees *tracees, struct tracee *tracee)
{
	struct unfinished_call *call = tracee->unfinished;
	struct thread_context unused;

	if (!call)
		return false;
	if (!load(tracee, call)) {
		if (context_read(tracee->key, &unused)) // Otherwise it has been killed.
			unfinished_warn_of_cut(tracees, tracee, call->call.number);
		unfinished_drop(tracee);
		return false;
	}
	call->state = BEFORE_SECOND_CALL;
	tracee->polled.own_pc = context_registers(&call->context).pc;
	tracee->polled.own_sp = context_sp(&call->context);
	return true;
}

uint64_t unfinished_deadline(const struct tracee *tracee)
{
	const struct unfinished_call *call = tracee->unfinished;

	return call && call->plan.timeout_result ? call->deadline : UINT64_MAX;
}
