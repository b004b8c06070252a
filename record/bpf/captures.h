// record/bpf/captures.h: gathers the BPF program's records, and adds them to the sample that
// follows them. For the thread that drains samples.
#pragma once

#include "base/diagnostics.h"
#include "record/bpf/protocol.h"
#include "record/stack_tops.h"

struct capture;

// All zeros to begin with.
struct captures {
	VECTOR(struct capture) by_cpu; // And by slot. A pass over a ring may end before the sample.
	uint64_t kept, skipped; // Samples whose weight is more than 1, and those they stand for.
	uint64_t cut; // Samples whose weight is 0.
};

void captures_deinit(struct captures *captures);

// Takes a record of the program, which is the `fields` of a sample of its output event.
void captures_add(struct captures *captures, const struct observation *record);
// Gives a sample what was captured for it, which it borrows until the next captures_add. Returns
// the record that ended the capture, or NULL if there was none.
const struct capture_end *captures_complete(struct captures *captures, struct observation *observed,
					    enum state_slot slot);
// Afterwards: says so if the limit on the cost has skipped samples or cut stacks.
void captures_note_limits(const struct captures *captures, const struct diagnostics *diagnostics);
