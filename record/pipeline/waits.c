#include "record/pipeline/waits.h"

#include <string.h>

#include "base/clock.h"
#include "record/pipeline/wait_kind.h"

enum {
	COSTLY_SWITCH_RATE = 10000,
	CONTENDED_MUTEX = 2, // What glibc's locks hold while they are waited for.
};

void waits_deinit(struct waits *waits)
{
	vector_each (wait, &waits->by_thread)
		vector_free(&wait->stack.frames);
	intern_free(&waits->by_thread);
}

// A join is a futex wait for a word to stop holding the other thread's id.
static bool is_join(const struct waits *waits, const struct observation *observed)
{
	const struct arch *arch = waits->walker->code.arch;
	uint32_t value = observed_registers(&observed->sample, arch).value[arch->third_argument];
	uint32_t known = intern_find(&waits->processes->threads, value);

	return known != INTERN_NONE && value > CONTENDED_MUTEX && value != observed->tid &&
	       waits->processes->threads.items[known].pid == observed->pid;
}

// As the source gives it, or else the innermost kernel function that says anything.
static enum trace_wait kind_of(struct waits *waits, const struct observation *observed,
			       const struct walked_stack *stack)
{
	enum trace_wait kind = observed->sample.wait ?: WAIT_OTHER;
	bool may_be_join = kind == WAIT_LOCK;

	for (size_t i = 0; i < stack->frames.count && kind == WAIT_OTHER; i++) {
		const struct stack_frame *frame = &stack->frames.items[i];
		struct function function;

		if (frame->kind != STACK_FRAME_KERNEL ||
		    !kernel_space_locate(waits->walker->code.kernel, frame->address,
					 frame->is_return, &function)
			     .function)
			continue;
		kind = wait_kind_of_function(function.name);
		may_be_join = kind == WAIT_LOCK && strstr(function.name, "futex");
	}
	return may_be_join && is_join(waits, observed) ? WAIT_CHILD : kind;
}

static void watch_rate(struct waits *waits, uint64_t time)
{
	if (time - waits->second_start >= NS_PER_SECOND) {
		waits->second_start = time;
		waits->switches_this_second = 0;
	}
	if (++waits->switches_this_second <= COSTLY_SWITCH_RATE || waits->has_warned)
		return;
	waits->has_warned = true;
	note(waits->diagnostics, NOTE_WARNING,
	     "over 10,000 context switches a second: recording each one slows the "
	     "program, so take the times on the CPU from a run without --off-cpu");
}

void waits_on_sample(struct waits *waits, const struct observation *observed)
{
	// The idle task does not wait, and one that has exited has no id left.
	if (!observed->tid || observed->tid == UINT32_MAX)
		return;
	struct wait *wait = intern_item(&waits->by_thread, observed->tid);

	watch_rate(waits, observed->time);
	walker_walk(waits->walker, processes_get(waits->processes, observed->pid), observed,
		    &wait->stack);
	wait->since = 0;
	wait->has_stack = true;
	wait->cpu_plus_one = observed->sample.cpu_plus_one;
	wait->kind = kind_of(waits, observed, &wait->stack);
}

static void lose_stack(struct wait *wait)
{
	wait->stack.frames.count = 0;
	wait->stack.root = ROOT_LOST;
	wait->kind = WAIT_LOST;
	wait->cpu_plus_one = 0;
}

static bool has_ended(const struct waits *waits, uint32_t tid)
{
	uint32_t known = intern_find(&waits->processes->threads, tid);

	return known != INTERN_NONE && waits->processes->threads.items[known].end;
}

void waits_on_switch(struct waits *waits, const struct observation *observed)
{
	if (!observed->tid || observed->tid == UINT32_MAX)
		return;
	struct wait *wait = intern_item(&waits->by_thread, observed->tid);

	if (!observed->context_switch.is_out) {
		if (wait->since)
			waits->on_wait(waits->context, wait, observed->time);
		wait->since = 0;
		wait->has_stack = false;
		return;
	}
	if (has_ended(waits, observed->tid) || (!wait->has_stack && waits->sees_others))
		return;
	if (!wait->has_stack)
		lose_stack(wait);
	if (observed->context_switch.is_preemption)
		wait->kind = WAIT_PREEMPTED;
	wait->pid = observed->pid;
	wait->since = observed->time;
}

void waits_on_loss(struct waits *waits)
{
	vector_each (wait, &waits->by_thread) {
		wait->has_stack = false;
		lose_stack(wait);
	}
}

void waits_flush(struct waits *waits, uint64_t time)
{
	struct waits kept = { 0 };

	vector_each (wait, &waits->by_thread) {
		if ((!wait->since && !wait->has_stack) || has_ended(waits, wait->key)) {
			vector_free(&wait->stack.frames);
			continue;
		}
		if (wait->since && wait->since < time) {
			waits->on_wait(waits->context, wait, time);
			wait->since = time;
		}
		*intern_item(&kept.by_thread, wait->key) = *wait;
	}
	intern_free(&waits->by_thread);
	waits->by_thread = kept.by_thread;
}
