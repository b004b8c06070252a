// events/inventory.h: the events that this machine has, and why it lacks a kind of them.
#pragma once

#include "base/vector.h"

struct inventory_entry {
	const char *kind; // hardware, cache, software, pmu, tracepoint or vendor
	char *name, *description;
};

struct inventory_gap {
	const char *kind;
	char *reason;
};

struct inventory {
	VECTOR(struct inventory_entry) entries;
	VECTOR(struct inventory_gap) gaps;
};

// The pattern is a kind, a glob for whole names, or a part of a name; "" takes everything.
void inventory_take(const char *pattern, struct inventory *out);
void inventory_deinit(struct inventory *inventory);
