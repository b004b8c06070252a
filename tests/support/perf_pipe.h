// tests/support/perf_pipe.h: writes what perf would write to a pipe on hardware that we lack.
// Every record is of process 7.
#pragma once

#include <linux/perf_event.h>
#include <stdio.h>

#include "tests/support/harness.h"

// Each sample starts with these: its event's id, its address, PIPE_TASK and its time.
#define PIPE_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define PIPE_TASK(tid) ((uint64_t)(tid) << 32 | 7)

#define WORDS(...)                                                     \
	((struct bytes){ (const uint8_t *)(uint64_t[]){ __VA_ARGS__ }, \
			 sizeof((uint64_t[]){ __VA_ARGS__ }) })

FILE *perf_pipe_open(const char *path);
void perf_pipe_event(FILE *pipe, uint64_t id, const char *name, struct perf_event_attr attr);
void perf_pipe_record(FILE *pipe, uint32_t type, uint16_t misc, struct bytes body);
// Of a file on this machine, or of what has such a name as "[heap]".
void perf_pipe_mapping(FILE *pipe, const char *path, uint64_t address, uint64_t size,
		       uint64_t offset, bool is_code);

// Maps a program that was built with -no-pie, and gives the address of one of its symbols.
void perf_pipe_program(FILE *pipe, const char *name);
uint64_t address_in(const char *program, const char *symbol);
