#include "record/pipeline/details.h"

#include "record/pipeline/data_names.h"

// In the third word of Linux's struct perf_branch_entry.
enum {
	ENTRY_MISPREDICTED = 1 << 0,
	ENTRY_PREDICTED = 1 << 1,
	ENTRY_CYCLES_SHIFT = 4,
};

void detail_buffers_free(struct detail_buffers *buffers)
{
	vector_free(&buffers->branches);
	vector_free(&buffers->access);
}

static void add_branches(struct stack_builder *builder, struct process *process,
			 const struct observation *observed, byte_buffer *out)
{
	for (struct cursor words = cursor_over(observed->sample.branches); cursor_left(&words);) {
		uint32_t from =
			stack_builder_locate(builder, process, observed->time, cursor_le64(&words));
		uint32_t to =
			stack_builder_locate(builder, process, observed->time, cursor_le64(&words));
		uint64_t bits = cursor_le64(&words);
		struct trace_branch branch = {
			.from = trace_tables_stack(builder->tables, ROOT_NOT_ASKED, from),
			.to = to,
			.flags = (bits & ENTRY_MISPREDICTED ? BRANCH_MISPREDICTED : 0) |
				 (bits & ENTRY_PREDICTED ? BRANCH_PREDICTED : 0),
			.cycles = (uint16_t)(bits >> ENTRY_CYCLES_SHIFT),
		};

		trace_branch_append(out, branch);
	}
}

void details_describe(struct detail_buffers *buffers, struct stack_builder *builder,
		      struct process *process, const struct observation *observed,
		      struct trace_sample *row)
{
	const struct observed_access *seen = &observed->sample.access;
	struct trace_access access = { seen->address, seen->source, seen->latency, "", "" };

	buffers->branches.count = buffers->access.count = 0;
	add_branches(builder, process, observed, &buffers->branches);
	if (access.address)
		data_names_find(builder->code.objects, process, &access);
	if (access.address || access.source || access.latency)
		trace_access_append(&buffers->access, &access);
	row->branches = buffer_bytes(&buffers->branches);
	row->access = buffer_bytes(&buffers->access);
}
