// record/pipeline/details.h: fills a sample's columns of branches and of its memory access.
#pragma once

#include "record/pipeline/stacks.h"

// What the columns lie in. All zeros to begin with.
struct detail_buffers {
	byte_buffer branches, access;
};

void detail_buffers_free(struct detail_buffers *buffers);

// The row borrows from the buffers until the next call.
void details_describe(struct detail_buffers *buffers, struct stack_builder *builder,
		      struct process *process, const struct observation *observed,
		      struct trace_sample *row);
