// record/sources/perf/ring_sizes.h: sizes the ring buffers: as large as is useful, within this
// user's limit on locked memory.
#pragma once

#include "base/diagnostics.h"
#include "record/bpf/program.h"
#include "record/sources/perf/channel.h"

enum channel_kind {
	SAMPLES,
	TRACKING,
	SWITCHES,
	CHANNEL_KINDS
};

// Halves the rings until they fit, and shrinks *stack_copy with them. There is a SWITCHES channel
// only if the settings ask for time off the CPU.
MUST_USE struct error *create_rings(struct channel *channels, const cpu_list *cpus,
				    const struct record_settings *settings,
				    const struct record_plan *plan,
				    const struct capture_program *program, uint32_t *stack_copy,
				    const struct diagnostics *diagnostics);
