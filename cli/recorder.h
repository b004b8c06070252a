// cli/recorder.h: a recording in a child process, whose trace comes through a pipe.
#pragma once

#include "base/bytes.h"
#include "cli/options.h"

struct recorder;

struct recorder *recorder_create(void);
void recorder_destroy(struct recorder *recorder);
DEFINE_AUTO(struct recorder *, recorder_destroy);

void recorder_add_options(struct recorder *recorder, struct options *options);

// With neither a command nor a target, it records the whole machine. If the terminal is in use, the
// command gets no input, and what it and the recorder print is kept rather than shown.
MUST_USE struct error *recorder_start(struct recorder *recorder, char *const *command,
				      bool terminal_is_in_use);
bool recorder_has_waits(const struct recorder *recorder);
bool recorder_has_heap(const struct recorder *recorder);
int recorder_trace_fd(const struct recorder *recorder);
int recorder_output_fd(const struct recorder *recorder); // Or -1.
// Reads any pending output of the command and the recorder, and lends the latest part.
const byte_buffer *recorder_read_output(struct recorder *recorder);

// Asks the recording and its command to end or, if `insists`, kills them.
void recorder_stop(const struct recorder *recorder, bool insists);
// Waits for the end, prints the output that was kept, and gives an exit status.
int recorder_finish(struct recorder *recorder);
