#include "record/sources/ptrace/blocked.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "record/pipeline/wait_kind.h"
#include "unwind/arch.h"

// The number of time slices that it has had, plus one; or 0 if it is gone.
static uint64_t time_slices_of(struct tracees *tracees, const struct tracee *tracee)
{
	const char *line = tracees_read(tracees, tracee, THREAD_SCHEDULE);
	uint64_t slices = 0;

	return sscanf(line, "%*s %*s %" SCNu64, &slices) == 1 ? slices + 1 : 0;
}

// "NUMBER ARGUMENT*6 SP PC". Of the other registers nothing is known.
static bool read_call(const struct tracee *tracee, long *number, struct registers *out)
{
	AUTO(free)
	char *path = mem_printf("/proc/%d/task/%d/syscall", tracee->process->pid, tracee->key);
	AUTO(free) char *line = file_read_line(path);
	uint64_t third_argument, sp;

	*out = (struct registers){ 0 };
	if (!line || sscanf(line, "%ld %*s %*s %" SCNx64 " %*s %*s %*s %" SCNx64 " %" SCNx64,
			    number, &third_argument, &sp, &out->pc) != 4)
		return false;
	registers_set(out, ARCH_NATIVE.sp, sp);
	if (*number == SYS_futex) // It distinguishes a thread join from a lock.
		registers_set(out, ARCH_NATIVE.third_argument, third_argument);
	return true;
}

static void observe_switch(struct tracees *tracees, const struct tracee *tracee, uint64_t time,
			   bool is_out)
{
	tracees_observe(tracees, &(struct observation){ .kind = OBSERVED_SWITCH,
							.pid = tracee->process->pid,
							.tid = tracee->key,
							.time = time,
							.context_switch.is_out = is_out });
}

static void poll_thread(struct tracees *tracees, struct tracee *tracee, uint32_t event,
			uint64_t previous_poll, uint64_t now)
{
	uint64_t slices = time_slices_of(tracees, tracee);
	struct registers registers;
	long number;

	if (slices && slices == tracee->blocked_after_slices)
		return;
	if (tracee->blocked_after_slices)
		observe_switch(tracees, tracee, previous_poll, false);
	tracee->blocked_after_slices = 0;
	if (!slices || !read_call(tracee, &number, &registers))
		return;

	tracees_notice_changes(tracees, tracee);
	tracees_observe(tracees,
			&(struct observation){
				.kind = OBSERVED_SAMPLE,
				.pid = tracee->process->pid,
				.tid = tracee->key,
				.time = now,
				.sample = { .event = event,
					    .ip = registers.pc,
					    .wait = wait_kind_of_call(number),
					    .user = { USER_STACK_STOPPED, .stopped = &registers } },
			});
	// If it woke meanwhile, its stack was changing as it was read. A switch-in before the
	// switch-out makes the pipeline discard that sample.
	if (time_slices_of(tracees, tracee) != slices)
		observe_switch(tracees, tracee, previous_poll, false);
	observe_switch(tracees, tracee, previous_poll, true);
	tracee->blocked_after_slices = slices;
}

void blocked_poll(struct tracees *tracees, uint32_t event, uint64_t previous_poll, uint64_t now)
{
	vector_each (tracee, &tracees->threads) {
		if (tracee->process)
			poll_thread(tracees, tracee, event, previous_poll, now);
	}
}
