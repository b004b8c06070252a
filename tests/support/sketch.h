// tests/support/sketch.h: writes traces whose shares are known, and reads hwprof's answers.
#pragma once

#include <jansson.h>

#include "format/writer.h"
#include "tests/support/harness.h"

#define SKETCH_START UINT64_C(5000000000)
#define SKETCH_PERIOD 1000000

// It starts with one run of `./app`, the event cpu-clock and the thread "app".
struct sketch {
	int fd;
	struct trace_run run;
	struct writer *writer;
	struct trace_sample next; // The model for the samples to come; time advances by itself.
	uint32_t root;
	unsigned busy_neighbours;
};

struct sketch sketch_begin(const char *path);
// For a run of another kind. Its id, start, command and host are filled in, and its stacks are
// unwound ones.
struct sketch sketch_begin_run(const char *path, struct trace_run run);
void sketch_segment(struct sketch *sketch); // Another one of the same run.
void sketch_thread(struct sketch *sketch, const char *name, uint32_t pid, uint32_t tid);

// A stack is written as "main;libc.so!qsort;a.c!!compare": a frame is FUNCTION, OBJECT!FUNCTION or
// FILE!!FUNCTION, and the object is `app` unless given. Each name has one address.
void sketch_samples(struct sketch *sketch, const char *stack, unsigned count);
void sketch_samples_at(struct sketch *sketch, uint32_t stack, unsigned count);
uint32_t sketch_frame(struct sketch *sketch, uint32_t parent, struct trace_function function);

void sketch_finish(struct sketch *sketch);
void sketch_abandon(struct sketch *sketch); // As a killed recorder would.

// Runs hwprof with `--format json`. The answer lasts until the next call.
json_t *hwprof_json(const char *arguments);
// The first event's rows, as "KEY=FIELD KEY=FIELD".
const char *report_rows(const char *arguments, const char *key, const char *field);
long long json_member(const json_t *object, const char *key);
