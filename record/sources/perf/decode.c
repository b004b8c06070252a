#include "record/sources/perf/decode.h"

#include <sys/param.h>
#include <sys/sysmacros.h>

#include "events/event.h"
#include "record/sources/perf/decode_sample.h"

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

enum {
	BUILD_ID_ROOM = 20
};

struct perf_event_header perf_record_header(struct cursor *cursor)
{
	struct perf_event_header header;

	header.type = cursor_le32(cursor);
	header.misc = cursor_le16(cursor);
	header.size = cursor_le16(cursor);
	return header;
}

enum trace_call_graph perf_call_graph(const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_STACK_USER && attr->sample_type & PERF_SAMPLE_REGS_USER)
		return CALL_GRAPH_UNWIND;
	return attr->sample_type & PERF_SAMPLE_CALLCHAIN ? CALL_GRAPH_FRAME_POINTERS
							 : CALL_GRAPH_NONE;
}

bool perf_has_branches(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

static uint32_t detail_flags(const struct perf_event_attr *attr)
{
	uint64_t access = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_TYPE;
	bool has_all = perf_has_branches(attr) && attr->branch_sample_type & PERF_SAMPLE_BRANCH_ANY;

	return (perf_has_branches(attr) ? EVENT_HAS_BRANCHES : 0) |
	       (has_all ? EVENT_HAS_ALL_BRANCHES : 0) |
	       (attr->sample_type & access ? EVENT_HAS_ACCESSES : 0);
}

struct trace_event perf_event_row(const struct perf_event_attr *attr)
{
	return (struct trace_event){
		.flags = (event_counts_nanoseconds(attr) ? EVENT_COUNTS_NANOSECONDS : 0) |
			 detail_flags(attr),
		.frequency = attr->freq ? attr->sample_freq : 0,
		.period = attr->freq ? 0 : attr->sample_period,
	};
}

static void read_file_identity(struct cursor *cursor, uint16_t misc,
			       struct observed_mapping *mapping)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_le32(cursor);

		mapping->build_id = cursor_bytes(cursor, BUILD_ID_ROOM);
		mapping->build_id.size = MIN(mapping->build_id.size, size);
	} else {
		uint32_t major = cursor_le32(cursor);

		mapping->device = makedev(major, cursor_le32(cursor));
		mapping->inode = cursor_le64(cursor);
		mapping->generation = cursor_le64(cursor);
	}
	cursor_le64(cursor); // The protection and the flags.
}

static bool read_mapping(struct cursor *cursor, struct perf_event_header header,
			 struct observation *out)
{
	struct observed_mapping *mapping = &out->mapping;
	unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;

	out->kind = mode == PERF_RECORD_MISC_KERNEL ? OBSERVED_KERNEL_MAPPING : OBSERVED_MAPPING;
	read_task(cursor, out);
	*mapping = (struct observed_mapping){ .fd = -1 };
	mapping->address = cursor_le64(cursor);
	mapping->size = cursor_le64(cursor);
	mapping->offset = cursor_le64(cursor);
	if (header.type == PERF_RECORD_MMAP2)
		read_file_identity(cursor, header.misc, mapping);
	mapping->path = cursor_string(cursor);
	if (!(header.misc & PERF_RECORD_MISC_MMAP_DATA))
		return mode <= PERF_RECORD_MISC_USER;
	out->kind = OBSERVED_DATA_MAPPING;
	return mode == PERF_RECORD_MISC_USER;
}

// Code that the kernel made at run time, such as a BPF program.
static bool read_kernel_symbol(struct cursor *cursor, struct observation *out)
{
	out->kind = OBSERVED_KERNEL_MAPPING;
	out->mapping = (struct observed_mapping){ .address = cursor_le64(cursor), .fd = -1 };
	out->mapping.size = cursor_le32(cursor);
	uint16_t flags = cursor_le32(cursor) >> 16;

	out->mapping.path = cursor_string(cursor);
	return !(flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
}

static void read_fork_or_exit(struct cursor *cursor, enum observation_kind kind,
			      struct observation *out)
{
	out->kind = kind;
	out->pid = cursor_le32(cursor);
	out->fork.parent_pid = cursor_le32(cursor);
	out->tid = cursor_le32(cursor);
	out->fork.parent_tid = cursor_le32(cursor);
}

static void set_loss(enum trace_loss_kind kind, uint64_t count, struct observation *out)
{
	out->kind = OBSERVED_LOSS;
	out->loss.kind = kind;
	out->loss.count = count;
	out->loss.is_summary = false;
}

// Records other than samples end with some of a sample's fields. Cuts them off the record.
static void take_trailer(struct cursor *record, const struct perf_event_attr *attr,
			 struct observation *out)
{
	size_t size =
		attr->sample_id_all ? words_for(attr->sample_type & TRAILER_FIELDS) * WORD : 0;

	if (!size || size > cursor_left(record))
		return;
	record->size -= size;
	struct cursor trailer = { .data = record->data + record->size, .size = size };

	if (attr->sample_type & PERF_SAMPLE_TID)
		read_task(&trailer, out);
	out->time = word_if(&trailer, attr->sample_type & PERF_SAMPLE_TIME);
}

static bool read_other(struct cursor *cursor, struct perf_event_header header,
		       struct observation *out)
{
	switch (header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return read_mapping(cursor, header, out);
	case PERF_RECORD_KSYMBOL:
		return read_kernel_symbol(cursor, out);
	case PERF_RECORD_COMM:
		out->kind = OBSERVED_NAME;
		read_task(cursor, out);
		out->name.text = cursor_string(cursor);
		out->name.is_exec = header.misc & PERF_RECORD_MISC_COMM_EXEC;
		return true;
	case PERF_RECORD_FORK:
		read_fork_or_exit(cursor, OBSERVED_FORK, out);
		// That is how perf describes a process that was there before it.
		if (header.misc & PERF_RECORD_MISC_FORK_EXEC && out->pid == out->tid)
			out->kind = OBSERVED_RUNNING;
		return true;
	case PERF_RECORD_EXIT:
		read_fork_or_exit(cursor, OBSERVED_EXIT, out);
		return true;
	case PERF_RECORD_CGROUP:
		out->kind = OBSERVED_CGROUP;
		out->cgroup.id = cursor_le64(cursor);
		out->cgroup.path = cursor_string(cursor);
		return true;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		out->kind = OBSERVED_SWITCH;
		out->context_switch.is_out = header.misc & PERF_RECORD_MISC_SWITCH_OUT;
		out->context_switch.is_preemption =
			header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
		return true;
	case PERF_RECORD_LOST:
		cursor_le64(cursor);
		set_loss(LOSS_SAMPLES, cursor_le64(cursor), out);
		return true;
	case PERF_RECORD_LOST_SAMPLES:
		set_loss(LOSS_SAMPLES, cursor_le64(cursor), out);
		out->loss.is_summary = !out->time;
		return true;
	case PERF_RECORD_THROTTLE:
		set_loss(LOSS_THROTTLES, 1, out);
		return true;
	default:
		return false;
	}
}

bool perf_record_decode(struct bytes record, const struct perf_event_attr *attr,
			struct observation *out)
{
	struct cursor cursor = cursor_over(record);
	struct perf_event_header header = perf_record_header(&cursor);

	*out = (struct observation){ .pid = UINT32_MAX, .tid = UINT32_MAX };
	if (header.type == PERF_RECORD_SAMPLE) {
		read_sample(&cursor, header.misc, attr, out);
		return !cursor.overrun;
	}
	take_trailer(&cursor, attr, out);
	return read_other(&cursor, header, out) && !cursor.overrun;
}

uint64_t perf_record_id(struct bytes record, const struct perf_event_attr *attr)
{
	struct cursor cursor = cursor_over(record);
	uint64_t type = attr->sample_type;
	bool is_at_edge = type & PERF_SAMPLE_IDENTIFIER;

	if (!is_at_edge && !(type & PERF_SAMPLE_ID))
		return 0;
	if (perf_record_header(&cursor).type == PERF_RECORD_SAMPLE) {
		uint64_t before =
			PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;

		cursor_array(&cursor, is_at_edge ? 0 : words_for(type & before), WORD);
		return cursor_le64(&cursor);
	}
	size_t after = is_at_edge ? 0 : words_for(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));

	cursor_bytes(&cursor, cursor_left(&cursor) - (after + 1) * WORD);
	return attr->sample_id_all ? cursor_le64(&cursor) : 0;
}
