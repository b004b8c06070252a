// profile/keys.h: the sort keys. Samples share a row when every key gives them the same text.
#pragma once

#include "profile/waits.h"

enum {
	MAX_SORT_KEYS = 22
};

// Where a sample was taken, apart from its code.
struct sample_context {
	uint32_t thread, cpu_plus_one, wait;
	uint32_t detail_plus_one;
	uint32_t syscall, caller, waker, waker_thread, futex; // Names; each 0 unless it is a key.
};

// It has one of the two functions. Each returns an id in the profile's strings.
struct sort_key {
	const char *name, *alias, *title;
	bool is_number, is_command;
	unsigned fields; // Those of enum sample_field that it reads.
	uint32_t (*of_context)(const struct view *view, struct sample_context context);
	uint32_t (*of_frame)(const struct frame *frame);
};

struct sort_order {
	const struct sort_key *keys[MAX_SORT_KEYS];
	size_t count;
	bool gathers_idle; // The threads of profile/idle_threads.h share one row. Needs two keys.
};

const struct sort_key *sort_key_named(const char *name); // NULL if there is none.
MUST_USE struct error *sort_order_parse(const char *names, struct sort_order *out);
bool sort_order_has(const struct sort_order *order, const char *name);
bool sort_order_uses_frames(const struct sort_order *order);
enum line_detail sort_order_line_detail(const struct sort_order *order);
unsigned sort_order_fields(const struct sort_order *order);
