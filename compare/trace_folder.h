// compare/trace_folder.h: where the traces of a comparison go: a folder that the user has named, or
// a temporary one.
#pragma once

#include "base/error.h"

struct trace_folder {
	char *path;
	bool is_temporary;
};

// `path` may be NULL. A folder that holds an earlier comparison is refused.
MUST_USE struct error *trace_folder_open(struct trace_folder *folder, const char *path);
void trace_folder_close(struct trace_folder *folder); // Removes a temporary one.

// `side` is "before" or "after". Pairs count from 1.
char *trace_folder_path(const struct trace_folder *folder, const char *side, size_t pair);
void trace_folder_remove(const struct trace_folder *folder, const char *side, size_t pair);
