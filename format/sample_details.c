#include "format/sample_details.h"

void trace_branch_append(byte_buffer *branches, struct trace_branch branch)
{
	buffer_varint(branches, branch.from);
	buffer_varint(branches, branch.to);
	buffer_varint(branches, branch.flags);
	buffer_varint(branches, branch.cycles);
}

bool trace_branch_next(struct cursor *branches, struct trace_branch *out)
{
	out->from = cursor_varint(branches);
	out->to = cursor_varint(branches);
	out->flags = cursor_varint(branches);
	out->cycles = cursor_varint(branches);
	return !branches->overrun;
}

void trace_access_append(byte_buffer *column, const struct trace_access *access)
{
	buffer_varint(column, access->address);
	buffer_varint(column, access->source);
	buffer_varint(column, access->latency);
	buffer_append(column, access->mapping, strlen(access->mapping) + 1);
	buffer_append(column, access->variable, strlen(access->variable) + 1);
}

struct trace_access trace_access_read(struct bytes column)
{
	struct cursor cursor = cursor_over(column);
	struct trace_access access;

	access.address = cursor_varint(&cursor);
	access.source = cursor_varint(&cursor);
	access.latency = cursor_varint(&cursor);
	access.mapping = cursor_string(&cursor);
	access.variable = cursor_string(&cursor);
	return access;
}
