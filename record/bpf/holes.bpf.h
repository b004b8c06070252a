// record/bpf/holes.bpf.h: remembers which pages of a thread's stack are absent.
//
// A function with a large buffer leaves hundreds of pages untouched, and to try one costs a page
// fault. A page stays absent until the thread has a fault of its own. Should another thread touch
// it first, stacks that need it are truncated, for a second at most.
#pragma once

#include "record/bpf/kernel.bpf.h"
#include "record/bpf/protocol.h"

enum {
	STACK_PAGES = CAPTURE_DEEPEST_STACK / CAPTURE_PAGE,
	NS_PER_EPOCH_LOG2 = 30,
};

struct holes {
	__u64 task, top, version;
	__u64 is_absent[STACK_PAGES / 64]; // A bit for each page, from the top down.
};

// Forgets the holes, unless they are still those of the current thread's stack.
static void holes_refresh(struct holes *holes, const struct task_struct *task, __u64 top)
{
	__u64 id = bpf_get_current_pid_tgid();
	__u64 version = task->min_flt + task->maj_flt + (bpf_ktime_get_ns() >> NS_PER_EPOCH_LOG2);

	if (holes->task != id || holes->top != top || holes->version != version)
		*holes = (struct holes){ .task = id, .top = top, .version = version };
}

static __u64 page_number(const struct holes *holes, __u64 address)
{
	return holes->top / CAPTURE_PAGE - address / CAPTURE_PAGE;
}

// How many pages from this one upwards can be passed over: 0 unless it is known to be absent.
static __u64 holes_pages_at(const struct holes *holes, __u64 address)
{
	__u64 page = page_number(holes, address);
	__u64 bits = page < STACK_PAGES ? holes->is_absent[page / 64] : 0;

	return bits == ~0ULL ? page % 64 + 1 : bits >> page % 64 & 1;
}

static void holes_add(struct holes *holes, __u64 address)
{
	__u64 page = page_number(holes, address);

	if (page < STACK_PAGES)
		holes->is_absent[page / 64] |= 1ULL << page % 64;
}
