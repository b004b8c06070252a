#include "record/bpf/captures.h"

#include "base/units.h"

struct capture {
	uint32_t serial, tid;
	bool has_ended;
	struct capture_end end;
	VECTOR(struct memory_range) ranges; // Until the end, they have only their starts and sizes.
	uint64_t next_address; // After the last range.
	byte_buffer bytes; // Of all the ranges, in order.
};

void captures_deinit(struct captures *captures)
{
	vector_each (capture, &captures->by_cpu) {
		vector_free(&capture->ranges);
		vector_free(&capture->bytes);
	}
	vector_free(&captures->by_cpu);
}

// Records are aligned to only four bytes.
static bool read_struct(struct bytes record, void *out, size_t size)
{
	return record.size >= size && memcpy(out, record.data, size);
}

static void add_memory(struct capture *capture, struct bytes record)
{
	struct capture_memory memory;

	if (!read_struct(record, &memory, sizeof(memory)) ||
	    memory.size > record.size - sizeof(memory))
		return;
	if (!capture->ranges.count || memory.address != capture->next_address)
		vector_push(&capture->ranges, (struct memory_range){ .start = memory.address });
	vector_last(&capture->ranges)->bytes.size += memory.size;
	capture->next_address = memory.address + memory.size;
	buffer_append(&capture->bytes, record.data + sizeof(memory), memory.size);
}

static struct capture *capture_at(struct captures *captures, const struct observation *observed,
				  uint32_t slot)
{
	return vector_slot(&captures->by_cpu,
			   (size_t)observed->sample.cpu_plus_one * STATE_SLOTS + slot);
}

void captures_add(struct captures *captures, const struct observation *record)
{
	struct bytes fields = record->sample.fields;
	struct capture_header header;

	if (!read_struct(fields, &header, sizeof(header)))
		return;
	struct capture *capture = capture_at(captures, record, header.serial % STATE_SLOTS);

	if (header.serial != capture->serial) {
		capture->serial = header.serial;
		capture->tid = record->tid;
		capture->has_ended = false;
		capture->ranges.count = capture->bytes.count = 0;
	}
	if (header.kind == CAPTURE_MEMORY)
		add_memory(capture, fields);
	else if (header.kind == CAPTURE_END)
		capture->has_ended = read_struct(fields, &capture->end, sizeof(capture->end));
}

static void lend_ranges(struct capture *capture, struct stack_copy *copy)
{
	const uint8_t *data = capture->bytes.items;

	vector_each (range, &capture->ranges) {
		range->bytes.data = data;
		data += range->bytes.size;
	}
	copy->ranges = capture->ranges.items;
	copy->range_count = capture->ranges.count;
}

const struct capture_end *captures_complete(struct captures *captures, struct observation *observed,
					    enum state_slot slot)
{
	struct observed_sample *sample = &observed->sample;
	struct capture *capture = capture_at(captures, observed, slot);
	bool is_its_own = capture->has_ended && capture->tid == observed->tid;

	capture->has_ended = false;
	if (!is_its_own)
		return NULL;
	captures->cut += !capture->end.weight;
	if (capture->end.weight > 1) {
		sample->period *= capture->end.weight;
		captures->kept++;
		captures->skipped += capture->end.weight - 1;
	}
	if (sample->user.kind == USER_STACK_COPY &&
	    observed_registers(sample, &ARCH_NATIVE).value[ARCH_NATIVE.sp] == capture->end.sp)
		lend_ranges(capture, &sample->user.copy);
	return &capture->end;
}

void captures_note_limits(const struct captures *captures, const struct diagnostics *diagnostics)
{
	if (captures->cut)
		note(diagnostics, NOTE_WARNING,
		     "%s deep stacks were cut at 64 KiB, as they came too often to be copied "
		     "whole; --off-cpu, a period of 1 and :S need every sample, so record "
		     "without them",
		     units_count(captures->cut).text);
	if (captures->skipped)
		note(diagnostics, NOTE_INFO,
		     "very deep stacks are costly to copy, so %s samples of them stand for about "
		     "%s; times and shares allow for that, but counts of samples do not",
		     units_count(captures->kept).text,
		     units_count(captures->kept + captures->skipped).text);
}
