// stat/system/monitor.h: a system-wide group at work. Its gauges feed the inputs of its formulas,
// which are evaluated for each part of the machine, for each socket, and for the whole.
#pragma once

#include "stat/aggregation.h"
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

struct input_gauge {
	struct gauge gauge;
	struct scope scope;
	size_t input;
	double value; // In the last interval.
	bool has_moved;
};

struct monitor {
	const char *name;
	const struct metric_file *file;
	struct formula_set formulas; // The file's, and those that sources add.
	struct gauge_traits traits[MAX_FORMULA_NAMES]; // By input.

	cpu_list cpus; // Those that were asked for.
	bool has_all_cpus, parts_are_cpus;
	bool follows_target; // As only resctrl can.
	struct aggregation cores; // Of all CPUs.

	VECTOR(struct part) parts;
	VECTOR(struct input_gauge) input_gauges;
	name_list gaps; // What is missing, and why.
	uint64_t elapsed; // The last interval.
};

// Borrows the name and the file. No CPUs stands for all. `out` must be all zeros, and needs
// monitor_deinit even after a failure.
MUST_USE struct error *monitor_init(const char *name, const struct metric_file *file,
				    const cpu_list *cpus, struct monitor *out);
void monitor_deinit(struct monitor *monitor);

MUST_USE struct error *monitor_add_input(struct monitor *monitor, const char *name,
					 struct gauge_traits traits);
size_t monitor_find_input(const struct monitor *monitor, const char *name); // Or their number.

struct scope monitor_part(struct monitor *monitor, int socket,
			  const char *name); // Adds it if it is new.
struct scope monitor_core(struct monitor *monitor, int cpu);
int monitor_socket(struct monitor *monitor, int cpu);
bool monitor_has_socket(const struct monitor *monitor, int socket);

void monitor_add_input_gauge(struct monitor *monitor, size_t input, struct scope scope,
			     struct gauge gauge);
void monitor_drop_input_gauges(struct monitor *monitor,
			       size_t first); // That one, and all after it.

void monitor_poll(struct monitor *monitor); // Keeps up with files that wrap.
void monitor_start(struct monitor *monitor);
void monitor_read(struct monitor *monitor, uint64_t elapsed); // Ends an interval.

// Fills in a value for each metric, or NAN, and whether the scope has gauges for it at all.
void monitor_evaluate(const struct monitor *monitor, struct scope scope, double *values,
		      bool *applies);
