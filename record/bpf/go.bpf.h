// record/bpf/go.bpf.h: finds the stacks of Go's runtime. A g describes a stack: a goroutine's, or
// the system stack (g0) of a thread (m), to which the runtime switches for work of its own.
//
// A wrong answer only copies memory in vain: it is the unwinder that decides what to believe.
#pragma once

#include "record/bpf/kernel.bpf.h"

enum {
	GO_SIGNAL_STACK = 32 << 10,
	GO_G_COPIED = 128,
	GO_M_COPIED = 256,
	// m.curg has moved between versions.
	GO_CURG_FIRST = 176,
	GO_CURG_LAST = 208,
};

// The start of a g, which has not changed since Go 1.4.
struct go_g {
	__u64 stack_low, stack_high;
	__u64 guards[2], panic, defer;
	__u64 m;
	__u64 saved_sp;
};

// Go gives each of its threads a signal stack of this size. In other programs a register might
// point anywhere, such as at a device, and is not followed.
static bool may_be_go(const struct task_struct *task)
{
	return task->sas_ss_size == GO_SIGNAL_STACK;
}

static bool is_g_of(__u64 address, __u64 sp, struct go_g *g)
{
	return address >= 4096 && address % 8 == 0 && read_user(g, sizeof(*g), address) &&
	       g->stack_low <= sp && sp < g->stack_high;
}

// Returns the address of the g whose stack holds sp, or 0. C and assembly code use g's register
// for other things, but on x86-64 the word below the thread pointer has it too.
static __u64 go_find_g(const struct task_struct *task, __u64 sp, __u64 in_register, struct go_g *g)
{
	if (is_g_of(in_register, sp, g))
		return in_register;
	__u64 in_tls = IS_X86_64 ? read_user_word(THREAD_POINTER(task) - 8) : 0;

	return is_g_of(in_tls, sp, g) ? in_tls : 0;
}

// Returns the address of the goroutine that a thread is working for, or 0.
static __u64 go_find_goroutine(__u64 m, struct go_g *g)
{
	for (__u64 at = GO_CURG_FIRST; at <= GO_CURG_LAST; at += 8) {
		__u64 address = read_user_word(m + at);

		if (address >= 4096 && read_user(g, sizeof(*g), address) && g->m == m)
			return address;
	}
	return 0;
}
