// record/proc_maps.h: reads the mappings of a live process from /proc.
#pragma once

#include "record/observation.h"

char *proc_maps_read(uint32_t tid); // The text of its `maps`; "" if it is gone.

bool proc_maps_is_executable(const char *line);
// The result borrows the line, and has no descriptor.
bool proc_maps_parse(const char *line, struct observed_mapping *out);

// The mapping that holds an address, without its path. Reads no further than it must.
bool proc_maps_find(const char *maps_path, uint64_t address, struct observed_mapping *out);

// The length of a mapping's path, without the mark that the kernel adds once the file is deleted.
size_t proc_maps_path_length(const char *path);
// Whether a link such as /proc/PID/exe leads to that path, under whatever root.
bool proc_maps_link_names(const char *link, const char *path);
char *proc_maps_file_link(uint32_t tid, uint64_t start, uint64_t end); // Its path in map_files.
