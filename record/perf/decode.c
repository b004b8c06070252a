#include "record/perf/decode.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "base/cursor.h"

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

enum {
	WORD = 8
};

static struct perf_event_header read_header(struct cursor *cursor)
{
	struct perf_event_header header;

	header.type = cursor_le32(cursor);
	header.misc = cursor_le16(cursor);
	header.size = cursor_le16(cursor);
	return header;
}

static size_t words_for(uint64_t flags)
{
	return __builtin_popcountll(flags);
}

static uint64_t word_if(struct cursor *cursor, uint64_t is_present)
{
	return is_present ? cursor_le64(cursor) : 0;
}

static void read_task(struct cursor *cursor, struct observation *out)
{
	out->pid = cursor_le32(cursor);
	out->tid = cursor_le32(cursor);
}

static void read_user_state(struct cursor *cursor, const struct perf_event_attr *attr,
			    struct observed_sample *sample)
{
	uint64_t abi = word_if(cursor, attr->sample_type & PERF_SAMPLE_REGS_USER);

	if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
		sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
		sample->register_mask = attr->sample_regs_user;
		sample->registers = cursor_array(cursor, words_for(attr->sample_regs_user), WORD);
	}
	sample->stack =
		cursor_bytes(cursor, word_if(cursor, attr->sample_type & PERF_SAMPLE_STACK_USER));

	uint64_t valid_size = word_if(cursor, sample->stack.size);

	sample->stack.size = MIN(sample->stack.size, valid_size);
}

static void read_sample(struct cursor *cursor, uint16_t misc, const struct perf_event_attr *attr,
			struct observation *out)
{
	struct observed_sample *sample = &out->sample;
	uint64_t type = attr->sample_type;
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	out->kind = OBSERVED_SAMPLE;
	*sample = (struct observed_sample){
		.mode = mode == PERF_RECORD_MISC_USER	  ? MODE_USER
			: mode == PERF_RECORD_MISC_KERNEL ? MODE_KERNEL
							  : MODE_OTHER,
	};
	word_if(cursor, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = word_if(cursor, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID)
		read_task(cursor, out);
	out->time = word_if(cursor, type & PERF_SAMPLE_TIME);
	cursor_array(cursor,
		     words_for(type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)),
		     WORD);
	if (type & PERF_SAMPLE_CPU)
		sample->cpu_plus_one = (uint32_t)cursor_le64(cursor) + 1;
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor_le64(cursor) : attr->sample_period;
	sample->callchain =
		cursor_array(cursor, word_if(cursor, type & PERF_SAMPLE_CALLCHAIN), WORD);
	read_user_state(cursor, attr, sample);
}

static bool read_mapping(struct cursor *cursor, struct observation *out)
{
	struct observed_mapping *mapping = &out->mapping;

	out->kind = OBSERVED_MAPPING;
	read_task(cursor, out);
	*mapping = (struct observed_mapping){ .fd = -1 };
	mapping->address = cursor_le64(cursor);
	mapping->size = cursor_le64(cursor);
	mapping->offset = cursor_le64(cursor);
	cursor_le64(cursor); // The device, which stat gives differently on btrfs and overlayfs.
	mapping->inode = cursor_le64(cursor);
	mapping->generation = cursor_le64(cursor);
	uint32_t protection = cursor_le64(cursor);

	mapping->path = cursor_string(cursor);
	return protection & PROT_EXEC;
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
	case PERF_RECORD_MMAP2:
		return read_mapping(cursor, out);
	case PERF_RECORD_COMM:
		out->kind = OBSERVED_NAME;
		read_task(cursor, out);
		out->name.text = cursor_string(cursor);
		out->name.is_exec = header.misc & PERF_RECORD_MISC_COMM_EXEC;
		return true;
	case PERF_RECORD_FORK:
		read_fork_or_exit(cursor, OBSERVED_FORK, out);
		return true;
	case PERF_RECORD_EXIT:
		read_fork_or_exit(cursor, OBSERVED_EXIT, out);
		return true;
	case PERF_RECORD_LOST:
		cursor_le64(cursor);
		set_loss(LOSS_SAMPLES, cursor_le64(cursor), out);
		return true;
	case PERF_RECORD_LOST_SAMPLES:
		set_loss(LOSS_SAMPLES, cursor_le64(cursor), out);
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
	struct perf_event_header header = read_header(&cursor);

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
	if (read_header(&cursor).type == PERF_RECORD_SAMPLE) {
		uint64_t before =
			PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;

		cursor_array(&cursor, is_at_edge ? 0 : words_for(type & before), WORD);
		return cursor_le64(&cursor);
	}
	size_t after = is_at_edge ? 0 : words_for(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));

	cursor_bytes(&cursor, cursor_left(&cursor) - (after + 1) * WORD);
	return attr->sample_id_all ? cursor_le64(&cursor) : 0;
}
