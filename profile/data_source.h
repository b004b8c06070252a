// profile/data_source.h: what Linux's union perf_mem_data_src says of a memory access.
#pragma once

#include "base/memory.h"

// Each is "N/A" if the CPU did not say.
char *data_source_level(uint64_t source); // Such as "L2 hit".
char *data_source_snoop(uint64_t source); // Whether another core had the line.
char *data_source_tlb(uint64_t source);

bool data_source_is_load(uint64_t source);
bool data_source_is_store(uint64_t source);
bool data_source_is_locked(uint64_t source); // It is atomic, so it also writes.
bool data_source_hit_modified(uint64_t source); // In another core's cache.
