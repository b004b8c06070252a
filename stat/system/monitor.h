// stat/system/monitor.h: measures one system-wide group.
//
// Each `gauge` line of the group is an input of its formulas, and is fed by sensors: one for each
// CPU, channel or socket. At the end of an interval every sensor is read. The formulas are then
// evaluated for each scope (a part of the machine, a socket, or the whole), from the pooled
// readings of the sensors within it.
#pragma once

#include "stat/aggregation.h"
#include "stat/system/sensor.h"

#define NO_PART SIZE_MAX
#define ANY_SOCKET (-1)

// A core, a channel, a link or a cache.
struct part {
	int socket;
	char *name;
	bool is_hidden; // It is a PMU instance, and none of its vital gauges has moved.
	bool has_moved;
};

// Where figures are from: one part, one socket (NO_PART), or all (also ANY_SOCKET).
struct scope {
	int socket;
	size_t part;
};

struct monitor_sensor {
	struct sensor sensor;
	struct scope scope;
	size_t input;
	double value; // In the last interval.
	bool has_moved;
};

struct monitor {
	const char *name;
	const struct metric_file *file;
	struct formula_set formulas; // The file's, and those that cpuidle adds.
	struct gauge_traits traits[MAX_FORMULA_NAMES]; // By input.

	cpu_list cpus; // Those that were asked for.
	bool has_all_cpus, parts_are_cpus;
	bool follows_target; // It counts only the target, which only resctrl can do.
	struct aggregation cores; // Of all CPUs.

	VECTOR(struct part) parts;
	VECTOR(struct monitor_sensor) sensors;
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
// The input's index, or the number of inputs if there is none of that name.
size_t monitor_find_input(const struct monitor *monitor, const char *name);

// Adds the part if it is new.
struct scope monitor_part(struct monitor *monitor, int socket, const char *name);
struct scope monitor_core(struct monitor *monitor, int cpu);
int monitor_socket(struct monitor *monitor, int cpu);
bool monitor_has_socket(const struct monitor *monitor, int socket);

void monitor_add_sensor(struct monitor *monitor, size_t input, struct scope scope,
			struct sensor sensor);
// Drops the sensors from index `first` on.
void monitor_drop_sensors(struct monitor *monitor, size_t first);

void monitor_poll(struct monitor *monitor); // Keeps up with files that wrap.
void monitor_start(struct monitor *monitor);
void monitor_read(struct monitor *monitor, uint64_t elapsed); // Ends an interval.

// Sets each metric's value, or NAN, and whether the scope has sensors for that metric at all.
void monitor_evaluate(const struct monitor *monitor, struct scope scope, double *values,
		      bool *applies);
