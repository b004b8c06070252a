// The BPF program that runs at each sample, and captures what the kernel's sample will lack.
//
// It has three steps: find out what is to be captured, decide whether that can be afforded, and
// write it to the ring (record/bpf/protocol.h). The kernel never runs it twice at once on a CPU.
#include "record/bpf/stacks.bpf.h"

#include <linux/errno.h>

enum {
	// Copying a page takes about half a microsecond, so this is some 3% of a CPU.
	NS_PER_PAGE_ALLOWED = 15000,
	LARGEST_BURST_NS = 512 * NS_PER_PAGE_ALLOWED,
	// Samples that need no more than this are never skipped.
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

// Writes a page of the last region, and removes that page from it.
static long write_page(__u32 index __attribute__((unused)), struct writer *writer)
{
	struct cpu_state *state = writer->state;
	struct stack_finder *finder = &state->finder;
	struct region *region = &finder->regions[(finder->region_count - 1) % MAX_REGIONS];
	__u64 start = region->start, end = next_page(start);

	if (end >= region->end) {
		end = region->end;
		finder->region_count--;
	}
	region->start = end;

	__u64 size = (end - start - 1) % CAPTURE_PAGE + 1; // In a form that the verifier can bound.

	state->record.memory =
		(struct capture_memory){ { CAPTURE_MEMORY, state->serial }, start, size };
	if (read_user(state->record.bytes, size, start))
		write_record(writer, &state->record, sizeof(state->record.memory) + size);
	return state->status == -ENOSPC;
}

static __u64 count_pages(const struct stack_finder *finder)
{
	__u64 pages = 0;

	for (__u32 i = 0; i < MAX_REGIONS && i < finder->region_count; i++)
		pages += pages_in(finder->regions[i].start, finder->regions[i].end);
	return pages;
}

// Limits the cost on each CPU. Past its allowance, one costly sample in n is kept, at random, and
// stands for n. That keeps totals right on average, whatever n is. Where every sample is needed,
// the memory is left out instead. False if the sample is to be skipped.
static bool ration(struct cpu_state *state, __u64 pages, bool may_skip, struct capture_end *end)
{
	__u64 now = bpf_ktime_get_ns();
	__u64 debt = state->paid_until > now ? state->paid_until - now : 0;
	__u32 one_in = 1 + debt / LARGEST_BURST_NS;

	if (one_in > 1 && !may_skip) {
		end->was_cut = true;
		return true;
	}
	if (pages > CHEAP_PAGES) {
		if (bpf_get_prandom_u32() % one_in)
			return false;
		end->weight = one_in;
	} else if (one_in > 1) {
		return true; // Or the debt could grow without limit.
	}
	state->paid_until = now + debt + pages * NS_PER_PAGE_ALLOWED;
	return true;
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
	struct writer writer = { sample, state };

	read_user_registers(sample, task, finder);
	finder->root_slot = (__u32)bpf_get_current_pid_tgid() % CAPTURE_ROOT_SLOTS;
	finder->region_count = 0;

	struct capture_end end = { .header = { CAPTURE_END, ++state->serial },
				   .sp = finder->sp,
				   .weight = 1,
				   .root_slot = finder->root_slot };

	find_regions(&(struct search){ finder, task, settings });

	// With a period of 1, as for context switches, the user has asked for every event.
	bool may_skip = settings->may_skip_samples && sample->sample_period > 1;

	if (finder->region_count && !ration(state, count_pages(finder), may_skip, &end))
		return SKIP_SAMPLE;
	if (end.was_cut)
		finder->region_count = 0;
	add_region(finder, end.sp - RED_ZONE, end.sp);

	state->status = 0;
	bpf_loop(count_pages(finder), write_page, &writer, 0);
	if (state->status != -ENOSPC)
		write_record(&writer, &end, sizeof(end));
	// The kernel has counted the record that did not fit, so that stands for the sample.
	return state->status == -ENOSPC ? SKIP_SAMPLE : WRITE_SAMPLE;
}

// The kernel lets only programs with such a licence read memory.
char licence[] SEC("license") = "Dual MIT/GPL";
