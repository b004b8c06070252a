// record/sources/preload/heap_source.h: samples the heap beside perf events. Those tell of mappings
// and processes, so only the library's messages about the heap are used.
//
// All of it accepts the NULL that heap_source_create gives if the heap is not to be sampled.
#pragma once

#include "record/queue.h"
#include "record/recording.h"

struct heap_source;

// Before the command's process is made, as it sets the command's environment.
struct heap_source *heap_source_create(struct recording *recording, struct queue *queue);
void heap_source_destroy(struct heap_source *source);

// The steps of a measurer. The first needs the recording's pipeline.
MUST_USE struct error *heap_source_open(struct heap_source *source, const struct launch *command);
void heap_source_enable(struct heap_source *source);
void heap_source_stop(struct heap_source *source);
