// record/pipeline/kernel_space.h: what is at each of the kernel's addresses. The running kernel
// says that itself; a recording from the past describes its kernel with mappings.
#pragma once

#include "record/pipeline/trace_tables.h"
#include "symbolize/kernel.h"

struct kernel_space {
	// The owner sets these.
	const struct capture_host *capture;
	struct objects *objects;
	const struct diagnostics *diagnostics;

	struct address_space core, modules;
	struct object *kernel;
	struct kernel_symbols *symbols;
	char *anchor; // A symbol whose address the recording gives, to show where the kernel was.
	uint64_t anchor_address, shift;
};

void kernel_space_deinit(struct kernel_space *space);
void kernel_space_map(struct kernel_space *space, const struct observed_mapping *mapping);

// The result borrows `function`, which this fills in.
struct code_location kernel_space_locate(struct kernel_space *space, uint64_t address,
					 bool is_return, struct function *function);
