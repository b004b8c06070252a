// profile/waits.h: what is particular to waits: their kinds, the program's own function that waited
// or woke, and how long single waits were. Most of it needs a query with `keep_waits`, and a view
// with VIEW_STACKS.
#pragma once

#include "profile/view.h"

const char *wait_name(uint32_t wait); // Of an enum trace_wait.
// Adds a bit to *bits for each in a list such as "lock,disk".
MUST_USE struct error *wait_kinds_parse(const char *names, unsigned *bits);

// Returns an array that gives, for each node, the innermost real function on its path that is
// outside the kernel and the C library. If there is none, it is the innermost one in user space,
// or [truncated], or else ROOT_NODE.
uint32_t *view_own_nodes(const struct view *view);
uint32_t own_function_name(const struct view *view, uint32_t own_node);

// The innermost frame of the thread that ended a bucket's waits, or ROOT_NODE if there is none.
uint32_t waker_node(const struct view *view, const struct sample_key *key);
// That thread's own function, or a word in brackets.
uint32_t waker_name(const struct view *view, const uint32_t *own_nodes,
		    const struct sample_key *key);
// That thread's name, or the same word.
uint32_t waker_thread_name(const struct view *view, const struct sample_key *key);
uint32_t futex_name(const struct view *view, const struct sample_key *key);
