#include "record/pipeline/wakers.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/text.h"
#include "os/procfs.h"
#include "record/proc_maps.h"
#include "record/proc_scan.h"

#define OUTSIDER_READ_INTERVAL (5 * NS_PER_SECOND)

enum {
	MAX_TRACING_FRAMES = 8
};

// Empty if the kernel does not say.
static const char *name_at(struct kernel_space *kernel, uint64_t address)
{
	struct function function;

	return kernel_space_locate(kernel, address, true, &function).function ? function.name : "";
}

static bool contains_any(const char *name, const char *const *parts)
{
	while (*parts && !strstr(name, *parts))
		parts++;
	return *parts;
}

void drop_tracing_frames(struct kernel_space *kernel, struct walked_stack *stack)
{
	static const char *const tracing[] = { "bpf_", "__traceiter_", NULL };
	struct stack_frame *frames = stack->frames.items;
	size_t count = 0;

	for (size_t i = 0; i < stack->frames.count && i < MAX_TRACING_FRAMES; i++) {
		if (frames[i].kind == STACK_FRAME_KERNEL &&
		    contains_any(name_at(kernel, frames[i].address), tracing))
			count = i + 1;
	}
	stack->frames.count -= count;
	if (count)
		memmove(frames, frames + count, stack->frames.count * sizeof(*frames));
}

enum trace_waker waker_of_kernel_chain(struct kernel_space *kernel, struct bytes chain)
{
	static const char *const timers[] = { "hrtimer_wakeup",
					      "hrtimer_run_",
					      "hrtimer_interrupt",
					      "process_timeout",
					      "call_timer_fn",
					      "run_timer",
					      NULL };
	static const char *const interrupts[] = {
		"sysvec_",	 "common_interrupt", "handle_irq",   "irq_exit", "el0_interrupt",
		"el1_interrupt", "run_ksoftirqd",    "irq_work_run", NULL
	};
	bool is_named = false, is_in_softirq = false;

	for (struct cursor words = cursor_over(chain); cursor_left(&words);) {
		const char *name = name_at(kernel, cursor_le64(&words));

		if (contains_any(name, timers))
			return WAKER_TIMER;
		if (contains_any(name, interrupts))
			return WAKER_INTERRUPT;
		if ((strcmp(name, "do_exit") == 0 || strcmp(name, "do_group_exit") == 0) &&
		    !is_in_softirq)
			return WAKER_EXIT;
		// A packet for this machine is received in a softirq, before its sender goes on.
		if (strstr(name, "_softirq"))
			is_in_softirq = true;
		else if (text_starts_with(name, "__dev_queue_xmit"))
			is_in_softirq = false;
		is_named |= *name != '\0';
	}
	return !is_named ? WAKER_UNKNOWN : is_in_softirq ? WAKER_INTERRUPT : WAKER_THREAD;
}

static void add_mapping(void *mappings, const struct observation *observed)
{
	mappings_add(mappings, observed);
}

// /proc tells of now, and not of the sample's time. A thread with another name may have run another
// program since, and so gets no mappings.
static void read_mappings(struct mappings *mappings, struct task task, const char *name,
			  uint64_t time)
{
	AUTO(free) char *maps = proc_maps_read(task.tid);
	AUTO(free) char *name_now = procfs_read_name(task.pid, task.tid);
	struct known_mappings known = { 0 };

	if (name_now && strcmp(name_now, name) == 0)
		proc_scan_mappings(&(struct proc_scan){ add_mapping, mappings, .time = time },
				   task.pid, task.tid, maps, &known);
	vector_free(&known.lines);
}

bool wakers_meet_outsider(struct mappings *mappings, struct task task, const char *name,
			  uint64_t time)
{
	struct processes *processes = mappings->processes;
	bool is_new = intern_find(&processes->by_pid, task.pid) == INTERN_NONE;

	if (!is_new && !processes_get(processes, task.pid)->is_outsider)
		return false;
	const struct process *process = processes_get(processes, task.pid);
	const char *known_name = processes_thread(processes, task.pid, task.tid)->name;
	bool is_stale = is_new || (*known_name && strcmp(known_name, name) != 0) ||
			time - process->start > OUTSIDER_READ_INTERVAL;

	processes_get(processes, task.pid)->is_outsider = true;
	if (is_stale) {
		processes_adopt(processes, 0, task.pid, time);
		processes_get(processes, task.pid)->is_outsider = true;
		read_mappings(mappings, task, name, time);
	}
	if (!*processes_thread(processes, task.pid, task.tid)->name)
		processes_rename(processes, task, name);
	return is_stale;
}
