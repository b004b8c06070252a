#include "record/pipeline/waits.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "record/bpf/protocol.h"
#include "record/pipeline/wait_kind.h"
#include "record/pipeline/wakers.h"

enum {
	COSTLY_SWITCH_RATE = 10000,
	CONTENDED_MUTEX = 2, // What glibc's locks hold while they are waited for.
	FEW_THREADS = 2000,
};

void waits_deinit(struct waits *waits)
{
	vector_each (wait, &waits->by_thread)
		vector_free(&wait->stack.frames);
	intern_free(&waits->by_thread);
	vector_free(&waits->waker_stack.frames);
}

// The idle task does not wait, and one that has exited or is in another namespace has no id.
static bool is_thread(uint32_t tid)
{
	return tid && tid != UINT32_MAX;
}

// NULL if it is not known.
static const struct thread *find_thread(const struct waits *waits, uint32_t tid)
{
	const struct processes *processes = waits->mappings->processes;
	uint32_t known = intern_find(&processes->threads, tid);

	return known == INTERN_NONE ? NULL : &processes->threads.items[known];
}

static bool has_ended(const struct waits *waits, uint32_t tid)
{
	const struct thread *thread = find_thread(waits, tid);

	return thread && thread->end;
}

static void walk(struct waits *waits, const struct observation *observed, struct walked_stack *out)
{
	struct mappings *mappings = waits->mappings;
	struct task task = { observed->pid, observed->tid };
	bool is_recorded = !processes_get(mappings->processes, task.pid)->is_outsider;

	if (is_recorded && mappings_catch_up(mappings, task, observed->time))
		stack_builder_forget(waits->stacks);
	processes_set_cgroup(mappings->processes, task, observed->sample.cgroup);

	struct process *process = processes_get(mappings->processes, task.pid);

	walker_walk(waits->walker, process, observed, out);
	if (is_recorded && mappings_check_used(mappings, process, observed))
		stack_builder_forget(waits->stacks);
	if (observed->sample.fields.size)
		drop_tracing_frames(waits->walker->code.kernel, out);
}

// A join is a futex wait for a word to stop holding the other thread's id.
static void read_futex(const struct waits *waits, const struct observation *observed,
		       struct wait *wait)
{
	const struct arch *arch = waits->walker->code.arch;
	struct registers registers = observed_registers(&observed->sample, arch);
	uint32_t value = registers.value[arch->third_argument];
	const struct thread *other = find_thread(waits, value);

	if (other && value > CONTENDED_MUTEX && value != observed->tid &&
	    other->pid == observed->pid)
		wait->kind = WAIT_CHILD;
	else
		wait->futex = registers.value[arch->first_argument];
}

// The kind is as the source gives it, or else by the innermost kernel function that says anything.
static void take_stack(struct waits *waits, const struct observation *observed, struct wait *wait)
{
	bool may_be_futex = observed->sample.wait == WAIT_LOCK;

	walk(waits, observed, &wait->stack);
	wait->has_stack = true;
	wait->pid = observed->pid;
	wait->cpu_plus_one = observed->sample.cpu_plus_one;
	wait->kind = observed->sample.wait ?: WAIT_OTHER;
	wait->futex = 0;
	for (size_t i = 0; i < wait->stack.frames.count && wait->kind == WAIT_OTHER; i++) {
		const struct stack_frame *frame = &wait->stack.frames.items[i];
		struct function function;

		if (frame->kind != STACK_FRAME_KERNEL ||
		    !kernel_space_locate(waits->walker->code.kernel, frame->address,
					 frame->is_return, &function)
			     .function)
			continue;
		wait->kind = wait_kind_of_function(function.name);
		may_be_futex = wait->kind == WAIT_LOCK && strstr(function.name, "futex") &&
			       !strstr(function.name, "waitv");
	}
	if (may_be_futex)
		read_futex(waits, observed, wait);
}

static void begin(struct wait *wait, uint64_t time)
{
	wait->began = wait->written_until = time;
}

static void forget(struct wait *wait)
{
	begin(wait, 0);
	wait->has_stack = false;
	wait->waker = (struct waker){ 0 };
}

// Writes what has not been written of the wait, up to a time.
static void write_until(struct waits *waits, struct wait *wait, uint64_t time, uint32_t stands_for,
			bool is_over)
{
	struct trace_sample row =
		waits->describe(waits->context, (struct task){ wait->pid, wait->key },
				wait->written_until, &wait->stack);
	bool is_ready = wait->kind == WAIT_PREEMPTED;
	struct waker waker = wait->waker;

	if (!is_over || is_ready)
		waker = (struct waker){ .cause = is_over ? WAKER_SCHEDULER : WAKER_NOT_YET };
	time = MAX(time, row.time);
	row.period = (time - row.time) * stands_for;
	row.stands_for = stands_for > 1 ? stands_for : 0;
	row.cpu_plus_one = wait->cpu_plus_one;
	row.wait = wait->kind;
	row.futex = is_ready ? 0 : wait->futex;
	row.waker = waker.cause;
	row.waker_thread = waker.thread;
	row.waker_stack = waker.stack;
	waits->write(waits->context, &row, wait->stack.root, row.time == wait->began);
	wait->written_until = time;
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
	     "over 10,000 context switches a second: recording each one slows the program. Take "
	     "the times on the CPU from a run without --off-cpu, or record as root on Linux 6.16 "
	     "or later, without --every-wait");
}

// The stack gets its id now, as the waker may have run another program by the end of the wait.
static void add_waker(struct waits *waits, const struct observation *observed,
		      struct wait_record record)
{
	struct task task = { observed->pid, observed->tid };
	struct waker waker = { record.woken_at,
			       .cause = waker_of_kernel_chain(waits->walker->code.kernel,
							      observed->sample.kernel_chain) };

	if ((waker.cause == WAKER_THREAD || waker.cause == WAKER_EXIT) && is_thread(task.tid)) {
		record.waker_name[WAKER_NAME_SIZE - 1] = '\0';
		if (wakers_meet_outsider(waits->mappings, task, record.waker_name, observed->time))
			stack_builder_forget(waits->stacks);
		walk(waits, observed, &waits->waker_stack);

		struct trace_sample row =
			waits->describe(waits->context, task, observed->time, &waits->waker_stack);

		waker.thread = row.thread;
		waker.stack = row.stack;
	}
	intern_item(&waits->by_thread, record.woken_tid)->waker = waker;
}

static void add_whole_wait(struct waits *waits, const struct observation *observed,
			   const struct wait_record *record, struct wait *wait)
{
	take_stack(waits, observed, wait);
	if (wait->began != record->since)
		begin(wait, record->since);
	if (wait->waker.time != record->woken_at)
		wait->waker = (struct waker){ 0 };
	if (record->blocked_weight)
		write_until(waits, wait, record->ready_at, record->blocked_weight, true);
	begin(wait, MAX(record->ready_at, wait->written_until));
	wait->kind = WAIT_PREEMPTED;
	if (record->ready_weight)
		write_until(waits, wait, record->resumed_at, record->ready_weight, true);
	forget(wait);
}

void waits_on_sample(struct waits *waits, const struct observation *observed)
{
	struct bytes fields = observed->sample.fields;
	struct wait_record record = { 0 };

	if (fields.size >= sizeof(record))
		memcpy(&record, fields.data, sizeof(record));
	if (record.woken_tid) {
		add_waker(waits, observed, record);
		return;
	}
	if (!is_thread(observed->tid))
		return;
	struct wait *wait = intern_item(&waits->by_thread, observed->tid);

	if (record.resumed_at) {
		add_whole_wait(waits, observed, &record, wait);
	} else if (!record.since) {
		forget(wait);
		take_stack(waits, observed, wait);
	} else if (!wait->began) {
		take_stack(waits, observed, wait);
		begin(wait, record.since);
	}
}

static void lose_stack(struct wait *wait)
{
	wait->stack.frames.count = 0;
	wait->stack.root = ROOT_LOST;
	wait->kind = WAIT_LOST;
	wait->futex = wait->cpu_plus_one = 0;
}

void waits_on_switch(struct waits *waits, const struct observation *observed)
{
	if (!is_thread(observed->tid))
		return;
	struct wait *wait = intern_item(&waits->by_thread, observed->tid);

	if (!observed->context_switch.is_out) {
		if (wait->began)
			write_until(waits, wait, observed->time, 1, true);
		forget(wait);
		return;
	}
	if (has_ended(waits, observed->tid) || (!wait->has_stack && waits->sees_others))
		return;
	watch_rate(waits, observed->time); // Here, as such a rate loses many of the samples.
	if (!wait->has_stack)
		lose_stack(wait);
	if (observed->context_switch.is_preemption)
		wait->kind = WAIT_PREEMPTED;
	wait->pid = observed->pid;
	begin(wait, observed->time);
}

void waits_on_loss(struct waits *waits)
{
	vector_each (wait, &waits->by_thread) {
		wait->has_stack = false;
		lose_stack(wait);
	}
}

void waits_on_segment(struct waits *waits)
{
	vector_each (wait, &waits->by_thread)
		wait->waker.thread = wait->waker.stack = 0;
}

bool waits_are_few(const struct waits *waits)
{
	return waits->by_thread.count <= FEW_THREADS;
}

void waits_flush(struct waits *waits, uint64_t time)
{
	struct waits kept = { 0 };

	vector_each (wait, &waits->by_thread) {
		if (wait->began && wait->written_until < time && !has_ended(waits, wait->key))
			write_until(waits, wait, time, 1, false);
	}
	vector_each (wait, &waits->by_thread) {
		if ((wait->began || wait->has_stack || wait->waker.time) &&
		    !has_ended(waits, wait->key))
			*intern_item(&kept.by_thread, wait->key) = *wait;
		else
			vector_free(&wait->stack.frames);
	}
	intern_free(&waits->by_thread);
	waits->by_thread = kept.by_thread;
}
