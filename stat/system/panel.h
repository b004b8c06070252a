// stat/system/panel.h: a system-wide group at work. Its gauges feed the inputs of its formulas,
// which are evaluated for each part of the machine, for each socket, and for the whole.
#pragma once

#include "stat/places.h"
#include "stat/system/gauge.h"

#define NO_PART SIZE_MAX
#define ANY_SOCKET (-1)

// A core, a channel, a link or a cache.
struct part {
	int socket;
	char *name;
	bool is_hidden; // It is a box, and none of its vital gauges has moved.
	bool has_shown_life;
};

// Where figures are from: one part, one socket (NO_PART), or all (also ANY_SOCKET).
struct scope {
	int socket;
	size_t part;
};

struct feed {
	struct gauge gauge;
	struct scope scope;
	size_t input;
	double value; // In the last interval.
	bool has_moved;
};

struct panel {
	const char *name;
	const struct metric_file *file;
	struct formula_set formulas; // The file's, and those that sources add.
	struct gauge_traits traits[MAX_FORMULA_NAMES]; // By input.

	cpu_list cpus; // Those that were asked for.
	bool has_all_cpus, parts_are_cpus;
	bool follows_target; // As only resctrl can.
	struct places cores; // Of all CPUs.

	VECTOR(struct part) parts;
	VECTOR(struct feed) feeds;
	name_list gaps; // What is missing, and why.
	uint64_t elapsed; // The last interval.
};

// Borrows the name and the file. No CPUs stands for all. `out` must be all zeros, and needs
// panel_deinit even after a failure.
MUST_USE struct error *panel_init(const char *name, const struct metric_file *file,
				  const cpu_list *cpus, struct panel *out);
void panel_deinit(struct panel *panel);

MUST_USE struct error *panel_add_input(struct panel *panel, const char *name,
				       struct gauge_traits traits);
size_t panel_find_input(const struct panel *panel, const char *name); // Or their number.

struct scope panel_part(struct panel *panel, int socket, const char *name); // Adds it if it is new.
struct scope panel_core(struct panel *panel, int cpu);
int panel_socket(struct panel *panel, int cpu);
bool panel_has_socket(const struct panel *panel, int socket);

void panel_feed(struct panel *panel, size_t input, struct scope scope, struct gauge gauge);
void panel_drop_feeds(struct panel *panel, size_t first); // That one, and all after it.

void panel_poll(struct panel *panel); // Keeps up with files that wrap.
void panel_start(struct panel *panel);
void panel_read(struct panel *panel, uint64_t elapsed); // Ends an interval.

// Fills in a value for each metric, or NAN, and whether the scope has gauges for it at all.
void panel_evaluate(const struct panel *panel, struct scope scope, double *values, bool *applies);
