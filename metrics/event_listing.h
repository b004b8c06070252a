// metrics/event_listing.h: this machine's events and metric groups, and why some are missing.
#pragma once

#include "metrics/group.h"

struct event_listing_entry {
	const char *kind; // hardware, cache, software, pmu, tracepoint or vendor
	char *name, *description;
};

// Why there are no events of one kind.
struct event_listing_gap {
	const char *kind;
	char *reason;
};

struct event_listing_group {
	char *name;
	struct metric_group group; // As far as it could be loaded.
	bool is_available; // At least one of its metrics can be measured.
	char *obstacle; // Why some or all cannot be, or NULL.
	bool is_undecided; // It is system-wide, so system_check_groups must decide.
};

struct event_listing {
	VECTOR(struct event_listing_entry) entries;
	VECTOR(struct event_listing_gap) gaps;
	VECTOR(struct event_listing_group) groups;
};

// The pattern is a kind or "groups", a glob for whole names, or a part of a name; "" is all.
void event_listing_take(const char *pattern, struct event_listing *out);
void event_listing_deinit(struct event_listing *listing);
