// metrics/inventory.h: the events and metric groups that this machine has, and why it lacks any.
#pragma once

#include "metrics/group.h"

struct inventory_entry {
	const char *kind; // hardware, cache, software, pmu, tracepoint or vendor
	char *name, *description;
};

struct inventory_gap {
	const char *kind;
	char *reason;
};

struct inventory_group {
	char *name;
	struct metric_group group; // As far as it could be loaded.
	bool is_available; // Some of its metrics can be had.
	char *obstacle; // Why not all can, or NULL.
	bool is_undecided; // It is system-wide, and so for stat/system/ to judge.
};

struct inventory {
	VECTOR(struct inventory_entry) entries;
	VECTOR(struct inventory_gap) gaps;
	VECTOR(struct inventory_group) groups;
};

// The pattern is a kind or "groups", a glob for whole names, or a part of a name; "" is all.
void inventory_take(const char *pattern, struct inventory *out);
void inventory_deinit(struct inventory *inventory);
