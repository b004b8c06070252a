// record/pipeline/data_names.h: finds the mapping and the variable that hold a data address.
#pragma once

#include "format/sample_details.h"
#include "record/pipeline/objects.h"
#include "record/pipeline/processes.h"

void data_names_add_mapping(struct objects *objects, struct process *process,
			    const struct observation *observed);
// Sets the two names for the access's address. They last until the next observation.
void data_names_find(struct objects *objects, struct process *process, struct trace_access *access);
