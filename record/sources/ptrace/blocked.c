#include "record/sources/ptrace/blocked.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "record/pipeline/wait_kind.h"

struct schedule_figures {
	uint64_t cpu_time, slices;
};

// All zeros if the thread is gone.
static struct schedule_figures read_schedule(struct thread_files *files, pid_t pid, pid_t tid)
{
	struct schedule_figures figures = { 0 };

	sscanf(thread_files_read(files, pid, tid, THREAD_SCHEDULE), "%" SCNu64 " %*s %" SCNu64,
	       &figures.cpu_time, &figures.slices);
	return figures;
}

// "NUMBER ARGUMENT*6 SP PC". Of the other registers nothing is known.
static bool read_call(struct thread_files *files, pid_t pid, pid_t tid, struct blocked_call *out)
{
	uint64_t *arguments = out->call.arguments;

	return sscanf(thread_files_read(files, pid, tid, THREAD_CALL),
		      "%ld %" SCNx64 " %" SCNx64 " %" SCNx64 " %" SCNx64 " %" SCNx64 " %" SCNx64
		      " %" SCNx64 " %" SCNx64,
		      &out->call.number, &arguments[0], &arguments[1], &arguments[2], &arguments[3],
		      &arguments[4], &arguments[5], &out->sp, &out->pc) == 9;
}

static void observe_switch(const struct blocked_poller *poller, pid_t pid, pid_t tid, bool is_out)
{
	poller->observe(poller->context, &(struct observation){ .kind = OBSERVED_SWITCH,
								.pid = pid,
								.tid = tid,
								.time = clock_ns(CLOCK_MONOTONIC),
								.context_switch.is_out = is_out });
}

static void report_wait(const struct blocked_poller *poller, pid_t pid, pid_t tid,
			const struct polled_thread *thread)
{
	const struct system_call *call = &thread->call.call;
	struct registers registers = { .pc = thread->own_pc ?: thread->call.pc };
	struct observation observed = {
		.kind = OBSERVED_SAMPLE,
		.pid = pid,
		.tid = tid,
		.sample = { .event = OFF_CPU_INDEX, .wait = wait_kind_of_call(call->number) },
	};
	char *maps = thread_files_read(poller->files, pid, tid, THREAD_MAPS);

	registers_set(&registers, ARCH_NATIVE.sp, thread->own_sp ?: thread->call.sp);
	if (call->number == SYS_futex) // It distinguishes a thread join from a lock.
		registers_set(&registers, ARCH_NATIVE.third_argument, call->arguments[2]);
	stack_reader_registers(poller->stacks, &registers, &observed.sample);
	stack_reader_copy(
		poller->stacks,
		&(struct stack_source){ .tid = tid, .maps = maps, .registers = &registers },
		&observed.sample);
	poller->notice_changes(poller->context, tid, maps);
	observed.time = clock_ns(CLOCK_MONOTONIC);
	poller->observe(poller->context, &observed);
	// If it woke meanwhile, its stack was changing as it was read. A switch-in before the
	// switch-out makes the pipeline discard that sample.
	if (read_schedule(poller->files, pid, tid).slices != thread->slices)
		observe_switch(poller, pid, tid, false);
	observe_switch(poller, pid, tid, true);
}

void blocked_poll(const struct blocked_poller *poller, pid_t pid, pid_t tid,
		  struct polled_thread *thread)
{
	struct schedule_figures figures = read_schedule(poller->files, pid, tid);

	if (!thread->is_blocked || figures.slices != thread->slices) {
		if (thread->is_wait_reported)
			observe_switch(poller, pid, tid, false);
		thread->is_wait_reported = false;
		thread->cpu_time = figures.cpu_time;
		thread->slices = figures.slices;
		thread->is_blocked =
			figures.slices && read_call(poller->files, pid, tid, &thread->call);
		thread->since = clock_ns(CLOCK_MONOTONIC);
	}
	if (poller->stacks && thread->is_blocked && !thread->is_wait_reported) {
		report_wait(poller, pid, tid, thread);
		thread->is_wait_reported = true;
	}
}

uint64_t blocked_slices_since(struct thread_files *files, pid_t pid, pid_t tid,
			      const struct polled_thread *thread)
{
	return read_schedule(files, pid, tid).slices - thread->slices;
}
