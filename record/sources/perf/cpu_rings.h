// record/sources/perf/cpu_rings.h: gives each CPU its rings, and keeps them where the target runs.
//
// A command's events must all be opened before it starts, to be inherited, so they are on every
// CPU. But they are cheap, and rings are not. An event without a ring still counts, and can raise
// SIGIO where it would write a sample. That wakes the main thread, which gives the CPU its rings,
// if need be by taking those of the CPU that has been idle longest, and counts what was missed.
#pragma once

#include "base/diagnostics.h"
#include "record/sources/perf/channel.h"
#include "record/sources/perf/ring_layout.h"

enum channel_kind {
	SAMPLES,
	TRACKING,
	SWITCHES,
	CHANNEL_KINDS
};

struct watched_cpu {
	int cpu;
	bool has_rings;
	uint64_t running, used_at; // The target's time on it, and when that last grew.
	uint64_t samples; // Taken on it, when it was last without rings.
};

// All zeros to begin with. For the main thread.
struct cpu_rings {
	struct channel *channels;
	bool has_switches;
	struct ring_layout layout;
	VECTOR(struct watched_cpu) cpus; // Empty if all have rings.
	bool lacked_memory;
};

// Maps the largest rings that the kernel will lock. Borrows the channels, whose rings it creates.
MUST_USE struct error *cpu_rings_create(struct cpu_rings *rings, struct channel *channels,
					const cpu_list *online, const cpu_list *usable,
					struct ring_request request);
void cpu_rings_deinit(struct cpu_rings *rings);

// For a CPU that has come online. Does nothing if it has them.
MUST_USE struct error *cpu_rings_add(struct cpu_rings *rings, int cpu);

void cpu_rings_watch(const struct cpu_rings *rings); // Once the events are open.
// After SIGIO, and now and then. Returns false if a CPU has to go without for now.
bool cpu_rings_follow(struct cpu_rings *rings, uint64_t now);
void cpu_rings_count_missed(struct cpu_rings *rings); // Once the events are switched off.
