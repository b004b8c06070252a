// record/sources/perf/ring_sizes.h: sizes the ring buffers: as large as is useful, within this
// recorder's share of the memory that its user may lock.
#pragma once

#include "record/bpf/program.h"
#include "record/sources/perf/cpu_rings.h"

// Shrinks *stack_copy if the rings are too small for it. There is a SWITCHES channel only if the
// settings ask for time off the CPU.
MUST_USE struct error *create_rings(struct cpu_rings *rings, struct channel *channels,
				    const cpu_list *online, const struct record_settings *settings,
				    const struct record_plan *plan,
				    const struct capture_program *program, uint32_t *stack_copy,
				    const struct diagnostics *diagnostics);
// Afterwards: says so if the target ran on CPUs for which no rings could be had.
void warn_of_missing_rings(const struct cpu_rings *rings, const struct diagnostics *diagnostics);
