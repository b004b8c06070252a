// record/bpf/wait_programs.h: the recorder's side of the programs that follow waits (waits.bpf.c).
#pragma once

#include "base/intern.h"
#include "record/bpf/program.h"
#include "record/observation.h"

struct wait_programs {
	const struct capture_program *loaded; // NULL unless they are attached.
	int wake_link, resume_link;
};

// Attaches those that go on tracepoints, if they are loaded and the kernel allows it.
void wait_programs_attach(struct wait_programs *programs, const struct capture_program *loaded,
			  bool takes_every_stack);
void wait_programs_detach(struct wait_programs *programs); // Accepts one of all zeros.

// Whether they report whole waits, so that no switch records are needed.
static inline bool wait_programs_time_waits(const struct wait_programs *programs)
{
	return programs->loaded && programs->loaded->control->waits.sees_resumption;
}

// These two set errno. The first takes a context-switch event, and the second one that was opened
// on `cpu` with wait_output_attr.
MUST_USE bool wait_programs_attach_event(const struct wait_programs *programs, int event);
MUST_USE bool wait_programs_set_output(const struct wait_programs *programs, int cpu, int event);

// Samples like the context-switch event's, with a struct wait_record as their raw data.
struct perf_event_attr wait_output_attr(const struct perf_event_attr *switches);

enum state_slot wait_output_slot(const struct observed_sample *sample); // For one of those.

// Enters a thread that was blocked before the programs could see it.
void wait_programs_add(const struct wait_programs *programs, uint32_t tid, uint64_t since);
void wait_programs_remove(const struct wait_programs *programs, uint32_t tid);
// Whether the thread is still in the wait that began then, and nothing has woken it.
bool wait_programs_is_blocked(const struct wait_programs *programs, uint32_t tid, uint64_t since);

struct blocked_thread {
	uint32_t key; // Its tid.
	uint64_t since;
};

typedef INTERN(struct blocked_thread) blocked_thread_table;

// Fills an empty table with the threads that are off the CPU, and were not preempted.
void wait_programs_list(const struct wait_programs *programs, blocked_thread_table *out);
