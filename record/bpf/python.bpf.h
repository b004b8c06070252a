// record/bpf/python.bpf.h: the BPF program's side of the walk over Python frames.
#pragma once

#include "record/bpf/kernel.bpf.h"
#include "record/bpf/protocol.h"
#include "runtimes/python/walk.h"

enum {
	MAX_PYTHON_PROCESSES = 2048,
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_PYTHON_PROCESSES);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct capture_python));
} pythons SEC(".maps");

struct python_cpu {
	struct python_state state;
	struct python_memo memo;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, STATE_SLOTS);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct python_cpu));
} python_cpus SEC(".maps");

static bool python_read(const struct python_walk *walk __attribute__((unused)), void *out,
			uint32_t size, uint64_t address)
{
	return read_user(out, size, address);
}

static long take_python_step(__u32 index __attribute__((unused)), struct python_walk *walk)
{
	return !python_step(walk);
}

// Returns the number of frames. `writer` is for python_write.
static __u64 capture_python(const struct capture_control *control, __u32 slot, void *writer)
{
	if (!control->pid_namespace)
		return 0;
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 pid = tid_of(task->group_leader, control->pid_namespace);
	const struct capture_python *python = bpf_map_lookup_elem(&pythons, &pid);
	struct python_cpu *cpu = bpf_map_lookup_elem(&python_cpus, &slot);

	if (!python || !cpu)
		return 0;
	struct python_walk walk = { &python->target, &cpu->memo, &cpu->state, writer };

	python_begin(&walk, THREAD_POINTER(task),
		     python->since ^ python_salt(pid, bpf_ktime_get_ns()));
	bpf_loop(PYTHON_MAX_STEPS, take_python_step, &walk, 0);
	python_end(&walk);
	return cpu->state.frame_count;
}
