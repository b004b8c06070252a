// unwind/go_thread.h: finds the goroutine that a thread of a Go program is working for.
//
// Go's runtime leaves a goroutine's stack for one that belongs to the thread, to grow the stack,
// collect garbage, call C or handle a signal. The callers are then in memory that a copy from sp
// lacks. A sampler uses this file to learn what else to copy, and the unwinder to follow the same
// pointers in that copy. It needs no library, so that BPF programs can include it.
//
// The runtime has a `g` for each stack, and an `m` for each thread. Go 1.18 and later.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define GO_INLINE static inline __attribute__((always_inline))

enum {
	GO_G_STACK_LOW = 0,
	GO_G_STACK_HIGH = 8,
	GO_G_M = 48,
	GO_G_SAVED_SP = 56,
	GO_G_SAVED_PC = 64,
	GO_G_SAVED_LINK = 88, // From Go 1.25.
	GO_G_OLD_SAVED_LINK = 96,
	GO_G_SIZE = 104, // As far as it is read.

	GO_M_G0 = 0,
	GO_M_GOROUTINE = 184, // From Go 1.25.
	GO_M_OLD_GOROUTINE = 192,
	GO_M_SIZE = 200,

	GO_SPAN_COUNT = 5,
	GO_MAX_SYSTEM_STACK = 32 << 10, // As far as it is copied for a signal handler.
};

struct go_thread {
	uint64_t m, g0; // g0 is the system stack's.
	uint64_t system_stack_low, system_stack_high;
	uint64_t goroutine; // Its g. If that is 0, the thread has none, and the rest is 0 too.
	uint64_t stack_low, stack_high;
	uint64_t saved_sp, saved_pc, saved_link; // Where it stopped. They are stale while it runs.
	bool is_stopped; // The runtime has made g0 the current g.
};

struct go_span {
	uint64_t start, size;
};

typedef bool go_word_reader(const void *context, uint64_t address, uint64_t *out);

GO_INLINE bool go_is_g_of(go_word_reader *read, const void *context, uint64_t g, uint64_t m)
{
	uint64_t owner;

	return g && read(context, g + GO_G_M, &owner) && owner == m;
}

// `g` is any of the thread's, or any other value: false unless it and its m point at each other.
GO_INLINE bool go_thread_find(go_word_reader *read, const void *context, uint64_t g,
			      struct go_thread *out)
{
	uint64_t goroutine, old_goroutine;

	*out = (struct go_thread){ 0 };
	if (!g || !read(context, g + GO_G_M, &out->m) ||
	    !read(context, out->m + GO_M_G0, &out->g0) ||
	    !go_is_g_of(read, context, out->g0, out->m) ||
	    !read(context, out->g0 + GO_G_STACK_LOW, &out->system_stack_low) ||
	    !read(context, out->g0 + GO_G_STACK_HIGH, &out->system_stack_high) ||
	    !read(context, out->m + GO_M_GOROUTINE, &goroutine) ||
	    !read(context, out->m + GO_M_OLD_GOROUTINE, &old_goroutine))
		return false;
	// In each layout the other word is no g of this thread.
	bool is_old = !go_is_g_of(read, context, goroutine, out->m);

	if (is_old && !go_is_g_of(read, context, old_goroutine, out->m))
		return true;
	goroutine = is_old ? old_goroutine : goroutine;
	out->goroutine = goroutine;
	out->is_stopped = g == out->g0;
	return read(context, goroutine + GO_G_STACK_LOW, &out->stack_low) &&
	       read(context, goroutine + GO_G_STACK_HIGH, &out->stack_high) &&
	       read(context, goroutine + GO_G_SAVED_SP, &out->saved_sp) &&
	       read(context, goroutine + GO_G_SAVED_PC, &out->saved_pc) &&
	       read(context, goroutine + (is_old ? GO_G_OLD_SAVED_LINK : GO_G_SAVED_LINK),
		    &out->saved_link) &&
	       out->stack_low < out->stack_high;
}

GO_INLINE bool go_stack_holds(const struct go_thread *thread, uint64_t sp)
{
	return sp >= thread->stack_low && sp < thread->stack_high;
}

// A signal may have interrupted work on the system stack. Empty if that is the current stack.
GO_INLINE struct go_span go_system_stack_span(const struct go_thread *thread, uint64_t sp)
{
	uint64_t high = thread->system_stack_high, size = high - thread->system_stack_low;

	if (sp >= thread->system_stack_low && sp < high)
		size = 0;
	if (size > GO_MAX_SYSTEM_STACK)
		size = GO_MAX_SYSTEM_STACK;
	return (struct go_span){ high - size, size };
}

// What to copy besides the stack at sp. Returns the number of spans: none, or all.
// The last is the goroutine's stack. It has from 0 to max_stack bytes.
GO_INLINE unsigned go_thread_spans(const struct go_thread *thread, uint64_t sp, uint64_t max_stack,
				   struct go_span out[GO_SPAN_COUNT])
{
	uint64_t start = thread->stack_low, size = thread->stack_high - start;

	if (go_stack_holds(thread, sp))
		return 0;
	if (thread->is_stopped && go_stack_holds(thread, thread->saved_sp)) {
		start = thread->saved_sp;
		size = thread->stack_high - start;
	} else if (size > max_stack) {
		start = thread->stack_high - max_stack; // The part in use is at this end.
	}
	out[0] = (struct go_span){ thread->g0, GO_G_SIZE };
	out[1] = (struct go_span){ thread->m, GO_M_SIZE };
	out[2] = (struct go_span){ thread->goroutine, thread->goroutine ? GO_G_SIZE : 0 };
	out[3] = go_system_stack_span(thread, sp);
	out[4] = (struct go_span){ start, size < max_stack ? size : max_stack };
	return GO_SPAN_COUNT;
}
