// runtimes/python/codes.h: reads captures, and remembers the code objects that they describe.
#pragma once

#include "runtimes/python/capture.h"
#include "runtimes/python/lines.h"
#include "runtimes/python/remote.h"

typedef VECTOR(struct python_frame) python_frame_list;

struct python_code {
	uint64_t key; // Its fingerprint.
	const struct script_function *function;
	python_line_list lines;
};

// Of one process. The owner sets the first three, and the rest starts as zero.
struct python_codes {
	struct python_target target;
	struct runtime_memory memory;
	struct script_functions *functions;

	INTERN(struct python_code) known;
	size_t line_count;
};

void python_codes_deinit(struct python_codes *codes);

// Takes in a capture's descriptions, and gives its frames. It may hold any bytes.
void python_codes_read(struct python_codes *codes, struct bytes capture, python_frame_list *out);
// For a frame that has code. Its function is the unknown one if the code is gone undescribed.
struct stack_frame python_codes_name(struct python_codes *codes, const struct python_frame *frame);
