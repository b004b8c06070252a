// runtimes/v8/tables.h: decodes the tables that say what each stretch of V8's code stands for.
#pragma once

#include "runtimes/v8/layout.h"

// A place in the source. Each member is -1 if there is none.
struct v8_position {
	int32_t character; // From the start of the script.
	int32_t inlined; // The inlined call that it lies in.
};

struct v8_position v8_position_unpack(uint64_t packed);

struct v8_position_row {
	uint32_t offset; // The position holds from here on.
	struct v8_position position;
};

struct v8_offset_row {
	uint32_t offset, value;
};

// When V8 gives up optimized code, it points the return addresses on the stack at exits.
struct v8_exit {
	uint32_t offset;
	uint32_t return_offset; // The one that it replaces.
	uint32_t index; // In the code's data.
};

typedef VECTOR(struct v8_exit) v8_exit_list;
typedef VECTOR(struct v8_position_row) v8_position_list;
typedef VECTOR(struct v8_offset_row) v8_offset_list;

// Each appends rows in order of offset, and returns false if the table is malformed.

// For bytecode and for optimized code.
bool v8_decode_positions(struct bytes table, v8_position_list *out);
// For baseline code: from each offset on, the offset of the bytecode that it was compiled from.
bool v8_decode_baseline(const struct v8_layout *layout, struct bytes table, struct bytes bytecode,
			v8_offset_list *out);
uint32_t v8_baseline_prologue_size(struct bytes table);

enum {
	V8_SAFEPOINT_HEADER = 16 // At most.
};

// The size of a safepoint table, from its header; or 0 if it has no exits.
uint64_t v8_safepoints_size(const struct v8_layout *layout, bool is_maglev, struct bytes header);
bool v8_decode_exits(const struct v8_layout *layout, bool is_maglev, struct bytes safepoints,
		     v8_exit_list *out);
