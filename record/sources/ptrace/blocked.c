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

uint64_t blocked_slices(struct thread_files *files, pid_t pid, pid_t tid)
{
	return read_schedule(files, pid, tid).slices;
}

// "NUMBER ARGUMENT*6 SP PC", "-1 SP PC" or "running". Of the other registers nothing is known.
bool blocked_read_place(struct thread_files *files, pid_t pid, pid_t tid, struct blocked_call *out)
{
	uint64_t *arguments = out->call.arguments;
	int count = sscanf(thread_files_read(files, pid, tid, THREAD_CALL),
			   "%ld %" SCNx64 " %" SCNx64 " %" SCNx64 " %" SCNx64 " %" SCNx64
			   " %" SCNx64 " %" SCNx64 " %" SCNx64,
			   &out->call.number, &arguments[0], &arguments[1], &arguments[2],
			   &arguments[3], &arguments[4], &arguments[5], &out->sp, &out->pc);

	if (count == 3)
		*out = (struct blocked_call){ .call.number = -1,
					      .sp = arguments[0],
					      .pc = arguments[1] };
	return (count == 3 || count == 9) && out->sp; // A kernel thread has none.
}

struct observation blocked_sample(struct stack_reader *stacks, pid_t pid, pid_t tid,
				  const struct blocked_call *place, const char *maps)
{
	const struct system_call *call = &place->call;
	struct registers registers = { .pc = place->pc };
	struct observation observed = {
		.kind = OBSERVED_SAMPLE,
		.pid = pid,
		.tid = tid,
		.sample.wait = wait_kind_of_call(tid, call->number, call->arguments[0]),
	};

	registers_set(&registers, ARCH_NATIVE.sp, place->sp);
	if (call->number == SYS_futex) { // They tell which one, and a thread join from a lock.
		registers_set(&registers, ARCH_NATIVE.first_argument, call->arguments[0]);
		registers_set(&registers, ARCH_NATIVE.third_argument, call->arguments[2]);
	}
	stack_reader_registers(stacks, &registers, &observed.sample);
	stack_reader_copy(
		stacks, &(struct stack_source){ .tid = tid, .maps = maps, .registers = &registers },
		&observed.sample);
	return observed;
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
	struct blocked_call place = { thread->call.call, thread->own_sp ?: thread->call.sp,
				      thread->own_pc ?: thread->call.pc };
	char *maps = thread_files_read(poller->files, pid, tid, THREAD_MAPS);
	struct observation observed = blocked_sample(poller->stacks, pid, tid, &place, maps);

	observed.sample.event = OFF_CPU_INDEX;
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
		thread->is_blocked = figures.slices &&
				     blocked_read_place(poller->files, pid, tid, &thread->call) &&
				     thread->call.call.number != -1;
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
	return blocked_slices(files, pid, tid) - thread->slices;
}
