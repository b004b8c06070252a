// unwind/unwinder.h: from a thread's registers and stack to its callers.
// Every frame is checked to be a real return address. Where the way on is not known, it stops.
#pragma once

#include "format/rows.h"
#include "unwind/target.h"

struct user_frame {
	uint64_t address; // 0 stands for frames that are missing.
	bool is_return;
};

typedef VECTOR(struct user_frame) user_frame_list;

// Each appends the frames, innermost first, and says why they end.
enum trace_root unwind_stack(const struct unwind_target *target, struct registers registers,
			     user_frame_list *out);
// Takes the chain that the kernel found by frame pointers, and keeps what unwind data bears out.
enum trace_root unwind_check_chain(const struct unwind_target *target, const uint64_t *chain,
				   size_t count, user_frame_list *out);
