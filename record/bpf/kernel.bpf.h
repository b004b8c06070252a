// record/bpf/kernel.bpf.h: what the BPF program knows of the kernel and of the instruction set.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

// Only the fields that are used. The kernel fills in their offsets when it loads the program.
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct mm_struct {
	unsigned long start_stack;
};

struct vm_area_struct {
	unsigned long vm_start;
};

struct thread_struct {
	unsigned long fsbase; // On x86-64.
	struct {
		unsigned long tp_value; // On aarch64.
	} uw;
};

struct ns_common {
	unsigned inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned level;
	struct upid numbers[1]; // One for each level of namespace.
};

struct task_struct {
	struct task_struct *group_leader;
	unsigned __state; // NOLINT(bugprone-reserved-identifier)
	int pid;
	struct pid *thread_pid;
	struct mm_struct *mm;
	unsigned long min_flt, maj_flt;
	unsigned long sas_ss_sp, sas_ss_size; // From sigaltstack.
	struct thread_struct thread;
};
#pragma clang attribute pop

// The start of a ucontext.
struct signal_context {
	__u64 flags, link;
	__u64 stack_start, stack_flags, stack_size;
};

// CONTEXT_SP and CONTEXT_G are offsets in a ucontext. Go keeps its current g in REGISTER_G.
#if defined(__x86_64__)
enum {
	IS_X86_64 = true,
	RED_ZONE = 128,
	CONTEXT_SP = 160,
	CONTEXT_G = 88,
};
#define REGISTER_SP rsp
#define REGISTER_G r14
#define IS_IN_USER_SPACE(registers) ((registers)->cs & 3)
#define THREAD_POINTER(task) ((task)->thread.fsbase)
#elif defined(__aarch64__)
enum {
	IS_X86_64 = false,
	RED_ZONE = 0,
	CONTEXT_SP = 432,
	CONTEXT_G = 408,
};
#define REGISTER_SP sp
#define REGISTER_G regs[28]
#define IS_IN_USER_SPACE(registers) (((registers)->pstate & PSR_MODE_MASK) == PSR_MODE_EL0t)
#define THREAD_POINTER(task) ((task)->thread.uw.tp_value)
#endif

// False if the memory is not there, or is paged out.
static bool read_user(void *out, __u32 size, __u64 address)
{
	return bpf_probe_read_user(out, size, (const void *)address) == 0;
}

// 0 if it cannot be read.
static __u64 read_user_word(__u64 address)
{
	__u64 word;

	read_user(&word, sizeof(word), address);
	return word;
}

enum {
	DEEPEST_NAMESPACE = 8
};

// In the pid namespace with this inode, or 0 for a thread outside it. The inode may be 0 for the
// machine's first.
static __u32 tid_of(struct task_struct *task, __u32 namespace)
{
	if (!namespace)
		return BPF_CORE_READ(task, pid);

	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *number = pid->numbers;
	__u32 levels = BPF_CORE_READ(pid, level) + 1;

	for (__u32 i = 0; i < levels && i < DEEPEST_NAMESPACE; i++) {
		if (BPF_CORE_READ(number, ns, ns.inum) == namespace)
			return BPF_CORE_READ(number, nr);
		number = (void *)number + bpf_core_type_size(struct upid);
	}
	return 0;
}
