// The BPF program that runs at each sample, and captures what the kernel's sample will lack.
//
// It has three steps: find out what is to be captured, decide whether that can be afforded, and
// write it to the ring (record/bpf/protocol.h). The kernel never runs it twice at once on a CPU.
#include "record/bpf/stacks.bpf.h"

#include <linux/errno.h>

enum {
	// On average, at most 256 KiB are copied in a millisecond on each CPU.
	NS_PER_PAGE_ALLOWED = 15625,
	LARGEST_BURST_NS = 256 * NS_PER_PAGE_ALLOWED,
	// No more than the kernel's largest copy. This much is always captured.
	CHEAP_PAGES = 16,

	SKIP_SAMPLE = 0,
	WRITE_SAMPLE = 1,
};

struct cpu_state {
	struct stack_finder finder;
	__u64 paid_until; // When the allowance will have covered what has been copied.
	__u32 serial;
	long status; // Of the latest output.

	struct {
		struct capture_memory memory;
		__u8 bytes[CAPTURE_PAGE];
	} record;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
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

struct writer {
	struct bpf_perf_event_data *sample;
	struct cpu_state *state;
};

static void write_record(const struct writer *writer, void *record, __u64 size)
{
	writer->state->status =
		bpf_perf_event_output(writer->sample, &outputs, BPF_F_CURRENT_CPU, record, size);
}

// Writes the first page of the last region, and takes it off that region.
static long write_page(__u32 index __attribute__((unused)), struct writer *writer)
{
	struct cpu_state *state = writer->state;
	struct stack_finder *finder = &state->finder;
	struct region *region = &finder->regions[(finder->region_count - 1) % MAX_REGIONS];
	__u64 start = region->start;
	__u64 end = next_page(start) < region->end ? next_page(start) : region->end;
	__u64 size = (end - start - 1) % CAPTURE_PAGE + 1; // In a form that the verifier can bound.

	state->record.memory =
		(struct capture_memory){ { CAPTURE_MEMORY, state->serial }, start, size };
	if (read_user(state->record.bytes, size, start))
		write_record(writer, &state->record, sizeof(state->record.memory) + size);
	else if (region->ends_at_hole)
		end = region->end;
	region->start = end;
	if (end == region->end)
		finder->region_count--;
	return state->status == -ENOSPC || !finder->region_count;
}

// Limits the cost of deep stacks. Past a CPU's allowance, one sample in n is kept, at random, and
// stands for n: that keeps totals right on average, whatever n is. Returns n, or 0 if this sample's
// memory cannot be afforded.
static __u32 draw_weight(struct cpu_state *state, bool may_skip)
{
	__u64 now = bpf_ktime_get_ns();
	__u64 debt = state->paid_until > now ? state->paid_until - now : 0;
	__u32 one_in = 1 + debt / LARGEST_BURST_NS;

	if (one_in > 1 && (!may_skip || bpf_get_prandom_u32() % one_in))
		return 0;
	state->paid_until = now + debt + state->finder.page_count * NS_PER_PAGE_ALLOWED;
	return one_in;
}

static void read_user_registers(const struct bpf_perf_event_data *sample, struct task_struct *task,
				struct stack_finder *finder)
{
	if (IS_IN_USER_SPACE(&sample->regs)) {
		finder->sp = sample->regs.REGISTER_SP;
		finder->g_register = sample->regs.REGISTER_G;
	} else {
		const bpf_user_pt_regs_t *saved = (void *)bpf_task_pt_regs(task);

		bpf_probe_read_kernel(&finder->sp, sizeof(__u64), &saved->REGISTER_SP);
		bpf_probe_read_kernel(&finder->g_register, sizeof(__u64), &saved->REGISTER_G);
	}
}

SEC("perf_event")
int hwprof_capture(struct bpf_perf_event_data *sample)
{
	__u32 first = 0;
	struct cpu_state *state = bpf_map_lookup_elem(&states, &first);
	const struct capture_control *settings = bpf_map_lookup_elem(&control, &first);
	struct task_struct *task = bpf_get_current_task_btf();

	if (!state || !settings || !task->mm)
		return WRITE_SAMPLE;
	struct stack_finder *finder = &state->finder;
	struct search search = { finder, task, settings };
	struct writer writer = { sample, state };

	read_user_registers(sample, task, finder);
	finder->root_slot = (__u32)bpf_get_current_pid_tgid() % CAPTURE_ROOT_SLOTS;

	struct capture_end end = { .header = { CAPTURE_END, ++state->serial },
				   .sp = finder->sp,
				   .weight = 1,
				   .root_slot = finder->root_slot };

	find_regions(&search);

	// With a period of 1, as for context switches, the user has asked for every event.
	bool may_skip = settings->may_skip_samples && sample->sample_period > 1;

	if (finder->page_count > CHEAP_PAGES)
		end.weight = draw_weight(state, may_skip);
	if (!end.weight && may_skip)
		return SKIP_SAMPLE;
	if (!end.weight) {
		forget_regions(finder);
		add_stack(&search, end.sp, finder->uncopied, 0);
	}
	add_region(finder, end.sp - RED_ZONE, end.sp, false);

	state->status = 0;
	bpf_loop(finder->page_count, write_page, &writer, 0);
	if (state->status != -ENOSPC)
		write_record(&writer, &end, sizeof(end));
	// The kernel has counted the record that did not fit, so that stands for the sample.
	return state->status == -ENOSPC ? SKIP_SAMPLE : WRITE_SAMPLE;
}

// The kernel lets only programs with such a licence read memory.
char licence[] SEC("license") = "Dual MIT/GPL";
