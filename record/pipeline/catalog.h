// record/pipeline/catalog.h: gives each thing its id in the trace, and writes its definition the
// first time that a segment needs it.
#pragma once

#include "format/writer.h"
#include "record/pipeline/objects.h"
#include "record/pipeline/processes.h"

// Where a frame is.
struct place {
	struct object *object; // Loaded.
	uint64_t offset;
	bool is_return;
	// For objects that have no binary to ask. `load` tells apart what shares an address.
	const struct function *function;
	uint32_t load;
};

struct catalog;

struct catalog *catalog_create(struct writer *writer);
void catalog_destroy(struct catalog *catalog);

void catalog_start_segment(struct catalog *catalog);
size_t catalog_size(const struct catalog *catalog); // Definitions in this segment.

void catalog_process(struct catalog *catalog, struct process *process);
void catalog_mapping(struct catalog *catalog, const struct process *process,
		     struct mapping *mapping);
uint32_t catalog_thread(struct catalog *catalog, struct process *process, struct thread *thread);
// After a thread that has been written without a name is given its first one.
void catalog_name_earlier(struct catalog *catalog, const struct thread *thread, const char *name);
uint32_t catalog_location(struct catalog *catalog, const struct place *place);
// Gives the place's function to the nameless locations that were written there.
void catalog_late_name(struct catalog *catalog, const struct place *place);
uint32_t catalog_stack(struct catalog *catalog, uint32_t parent, uint32_t location);
