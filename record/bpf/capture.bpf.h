// record/bpf/capture.bpf.h: the BPF program that runs at each sample, and captures what the
// kernel's sample will lack. The programs in waits.bpf.c capture the same for their samples.
//
// It has three steps: find out what is to be captured, decide whether that can be afforded, and
// write it to the ring (record/bpf/protocol.h).
#pragma once

#include "record/bpf/python.bpf.h"
#include "record/bpf/stacks.bpf.h"

#include <linux/errno.h>

enum {
	// On average, deep stacks may take 128 KiB a millisecond, and a tenth of each CPU's time.
	NS_PER_PAGE_ALLOWED = 31250,
	NS_PER_NS_ALLOWED = 10,
	LARGEST_BURST_NS = 256 * NS_PER_PAGE_ALLOWED,
	// The rate is also halved, in steps, as the recorder falls behind.
	BACKLOG_PER_STEP = 16 << 20,
	MOST_STEPS = 3,
	// No more than the kernel's largest copy. This much is always captured.
	CHEAP_PAGES = 16,

	SKIP_SAMPLE = 0,
	WRITE_SAMPLE = 1,
};

struct cpu_state {
	struct stack_finder finder;
	__u64 started_at; // Of the latest costly sample.
	__u64 paid_until; // When the allowance will have covered what has been copied.
	__u64 pages_read, pages_written; // For this sample.
	__u64 python_size; // Likewise.
	bool had_deep_python; // In the latest sample that was written.
	__u32 serial;
	long status; // Of the latest output.

	struct {
		struct capture_memory memory;
		__u8 bytes[CAPTURE_PAGE];
	} record;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, STATE_SLOTS);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct cpu_state));
} states SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct capture_control));
} control SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} outputs SEC(".maps");

static struct capture_control *find_control(void)
{
	__u32 first = 0;

	return bpf_map_lookup_elem(&control, &first);
}

struct writer {
	void *context; // The program's.
	struct cpu_state *state;
	const struct capture_control *control;
};

static void write_record(const struct writer *writer, void *record, __u64 size)
{
	writer->state->status =
		bpf_perf_event_output(writer->context, &outputs, BPF_F_CURRENT_CPU, record, size);
}

// Writes memory within one page. False if that page is absent.
static bool write_memory(const struct writer *writer, __u64 start, __u64 end)
{
	struct cpu_state *state = writer->state;
	__u64 size = (end - start - 1) % CAPTURE_PAGE + 1; // In a form that the verifier can bound.

	state->pages_read++;
	if (!read_user(state->record.bytes, size, start))
		return false;
	state->pages_written++;
	state->record.memory =
		(struct capture_memory){ { CAPTURE_MEMORY, state->serial }, start, size };
	write_record(writer, &state->record, sizeof(state->record.memory) + size);
	return true;
}

static bool python_write(const struct python_walk *walk, const void *piece, uint32_t size)
{
	const struct writer *writer = walk->context;
	struct cpu_state *state = writer->state;

	if (state->status || bpf_probe_read_kernel(state->record.bytes, size, piece))
		return false;
	state->record.memory = (struct capture_memory){ { CAPTURE_MEMORY, state->serial },
							PYTHON_CAPTURE_ADDRESS + state->python_size,
							size };
	state->python_size += size;
	write_record(writer, &state->record, sizeof(state->record.memory) + size);
	return !state->status;
}

// Takes a page, or a hole, off the start of the last region, and writes what is there.
static long write_next_page(__u32 index __attribute__((unused)), struct writer *writer)
{
	struct cpu_state *state = writer->state;
	struct stack_finder *finder = &state->finder;
	struct region *region = &finder->regions[(finder->region_count - 1) % MAX_REGIONS];
	struct holes *holes = &current_thread(finder)->holes;
	__u64 absent = holes_pages_at(holes, region->start);
	__u64 end = next_page(region->start) + (absent ? absent - 1 : 0) * CAPTURE_PAGE;

	if (end > region->end)
		end = region->end;
	if (absent || !write_memory(writer, region->start, end)) {
		holes_add(holes, region->start);
		if (region->ends_at_hole)
			end = region->end;
	}
	region->start = end;
	if (end == region->end)
		finder->region_count--;
	return state->status == -ENOSPC || !finder->region_count ||
	       state->pages_written >= writer->control->most_pages;
}

// False if the ring is full.
static bool write_capture(struct writer *writer, __u32 slot, struct capture_end *end)
{
	struct cpu_state *state = writer->state;

	state->status = 0;
	state->pages_read = state->pages_written = state->python_size = 0;
	state->had_deep_python = capture_python(writer->control, slot, writer) > PYTHON_DEEP_STACK;
	if (state->status != -ENOSPC)
		bpf_loop(state->finder.page_count, write_next_page, writer, 0);
	if (state->status != -ENOSPC)
		write_record(writer, end, sizeof(*end));
	return state->status != -ENOSPC;
}

// Limits the cost of deep stacks. Past a CPU's allowance, one sample in n is kept, at random, and
// stands for n: that keeps totals right on average, whatever n is. Returns n, or 0 if this sample's
// memory cannot be afforded.
static __u32 draw_weight(struct cpu_state *state, __u64 backlog, bool may_skip)
{
	__u64 now = bpf_ktime_get_ns();

	state->started_at = now;
	if (state->paid_until < now)
		state->paid_until = now;

	__u32 one_in = 1 + (state->paid_until - now) / LARGEST_BURST_NS;

	if (may_skip)
		one_in <<= backlog < MOST_STEPS * BACKLOG_PER_STEP ? backlog / BACKLOG_PER_STEP
								   : MOST_STEPS;
	return one_in == 1 || (may_skip && bpf_get_prandom_u32() % one_in == 0) ? one_in : 0;
}

static void charge(struct cpu_state *state)
{
	__u64 for_pages = state->pages_read * NS_PER_PAGE_ALLOWED;
	__u64 for_time = (bpf_ktime_get_ns() - state->started_at) * NS_PER_NS_ALLOWED;

	state->paid_until += for_pages > for_time ? for_pages : for_time;
}

static void read_user_registers(const struct bpf_perf_event_data *sample, struct task_struct *task,
				struct stack_finder *finder)
{
	if (sample && IS_IN_USER_SPACE(&sample->regs)) {
		finder->sp = sample->regs.REGISTER_SP;
		finder->g_register = sample->regs.REGISTER_G;
	} else {
		const bpf_user_pt_regs_t *saved = (void *)bpf_task_pt_regs(task);

		bpf_probe_read_kernel(&finder->sp, sizeof(__u64), &saved->REGISTER_SP);
		bpf_probe_read_kernel(&finder->g_register, sizeof(__u64), &saved->REGISTER_G);
	}
}

// For the current thread. `sample` is the context again, or NULL if the thread is known to be in
// the kernel. Returns whether the sample is to be written.
static __always_inline int capture(void *context, const struct bpf_perf_event_data *sample,
				   __u32 slot, bool may_skip)
{
	struct cpu_state *state = bpf_map_lookup_elem(&states, &slot);
	const struct capture_control *settings = find_control();
	struct task_struct *task = bpf_get_current_task_btf();

	if (!state || !settings || !settings->usual_copy || !task->mm)
		return WRITE_SAMPLE;
	struct stack_finder *finder = &state->finder;
	struct search search = { finder, task, settings };
	struct writer writer = { context, state, settings };

	state->serial = (state->serial / STATE_SLOTS + 1) * STATE_SLOTS + slot;
	read_user_registers(sample, task, finder);
	finder->root_slot = (__u32)bpf_get_current_pid_tgid() % CAPTURE_ROOT_SLOTS;

	struct capture_end end = { .header = { CAPTURE_END, state->serial },
				   .sp = finder->sp,
				   .weight = 1,
				   .root_slot = finder->root_slot };

	find_regions(&search);
	// The waker may be any task that an interrupt came upon. Its deep stack must not fill the
	// ring, so it gets only the kernel's copy.
	if (slot == STATE_OF_WAKERS && finder->page_count > CHEAP_PAGES)
		forget_regions(finder);

	may_skip &= settings->may_skip_samples != 0;

	// The depth of Python's stack is not known before its walk, so the last one's is the guess.
	bool is_costly = finder->page_count > CHEAP_PAGES || (may_skip && state->had_deep_python);

	if (is_costly)
		end.weight = draw_weight(state, settings->backlog, may_skip);
	if (!end.weight && may_skip)
		return SKIP_SAMPLE;
	if (!end.weight) {
		forget_regions(finder);
		add_stack(&search, end.sp, finder->uncopied, 0);
	}
	add_region(finder, end.sp - RED_ZONE, end.sp, false);

	bool has_room = write_capture(&writer, slot, &end);

	if (is_costly && end.weight)
		charge(state);
	// The kernel has counted the record that did not fit, so that stands for the sample.
	return has_room ? WRITE_SAMPLE : SKIP_SAMPLE;
}

SEC("perf_event")
int hwprof_capture(struct bpf_perf_event_data *sample)
{
	// With a period of 1 the user has asked for every event.
	return capture(sample, sample, STATE_OF_SAMPLES, sample->sample_period > 1);
}

// The kernel lets only programs with such a licence read memory.
char licence[] SEC("license") = "Dual MIT/GPL";
