// record/trace_file.h: the file that a recording goes to. An earlier recording stays where it is
// until the new one has really started, and one that is still being written is never touched.
#pragma once

#include "base/error.h"

struct trace_file {
	int fd;
	char *path; // With symlinks resolved. NULL for a pipe or a device.
	char *provisional; // The file to remove if the recording never starts.
	int earlier; // The locked recording at `path`, or -1.
};

// "-" is standard output. Call trace_file_close whether or not it fails.
MUST_USE struct error *trace_file_open(const char *name, struct trace_file *out);
// Renames an earlier recording to NAME.old, and gives the new one its name.
MUST_USE struct error *trace_file_commit(struct trace_file *file);
// After the last write. Some file systems say only now that they had no room.
MUST_USE struct error *trace_file_finish(struct trace_file *file);
void trace_file_close(struct trace_file *file);
