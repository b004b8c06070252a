// record/bpf/program.h: the recorder's side of the BPF program (capture.bpf.h): loads it, and
// attaches it to events.
#pragma once

#include <linux/perf_event.h>

#include "record/bpf/protocol.h"
#include "record/plan.h"

enum {
	CAPTURE_LEAST_RING = 4 << 20 // For stacks of 2 MiB.
};

struct capture_program {
	int fd, outputs, pythons;
	struct {
		int leave, wake, resume, map, outputs;
	} waits; // The programs and maps of waits.bpf.c; each -1 without --off-cpu.
	struct capture_control *control; // NULL unless the program is loaded.
};

// Loads the program, if it would help this recording. Otherwise returns why not. Loading is slow,
// so it takes over `probed` where that will do.
enum trace_bpf capture_program_load(struct capture_program *program, struct capture_program *probed,
				    const struct record_settings *settings,
				    const struct record_plan *plan);
void capture_program_unload(struct capture_program *program); // Accepts one of all zeros.
// Loads the program into `probed`, and returns NULL. Otherwise why not, as a clause that follows
// "BPF, ".
const char *bpf_obstacle(struct capture_program *probed);

// Says how much would be copied with each sample without the program, and how large a ring is.
void capture_program_set_sizes(struct capture_program *program, uint32_t stack_copy,
			       size_t ring_size);

// Whether the program is to be attached to this event.
bool capture_program_serves(const struct capture_program *program,
			    const struct perf_event_attr *attr);
// How much of `stack_copy` the kernel is to copy with this event's samples.
uint32_t capture_program_kernel_copy(const struct capture_program *program,
				     const struct perf_event_attr *attr, uint32_t stack_copy);
// These two set errno.
MUST_USE bool capture_program_attach(const struct capture_program *program, int event);
// `event` was opened on `cpu` with capture_output_attr, and writes to the ring of its samples.
MUST_USE bool capture_program_set_output(const struct capture_program *program, int cpu, int event);

struct perf_event_attr capture_output_attr(void);
