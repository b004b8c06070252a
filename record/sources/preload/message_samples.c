#include "record/sources/preload/message_samples.h"

#include <sys/param.h>
#include <unistd.h>

#define MAX_BLOCK_SIZE (UINT64_C(1) << 56)

static struct stack_copy stack_of(memory_range_list *ranges,
				  const struct received_message *received, uint64_t sp)
{
	struct stack_copy copy = { 0 };

	ranges->count = 0;
	for (size_t i = 0; i < received->range_count; i++) {
		struct memory_range range = received->ranges[i];
		uint64_t below = sp - range.start;

		if (!copy.from_sp.size && below < range.bytes.size) {
			copy.from_sp = (struct bytes){ range.bytes.data + below,
						       range.bytes.size - below };
			range.bytes.size = below;
		}
		vector_push(ranges, range);
	}
	copy.ranges = ranges->items;
	copy.range_count = ranges->count;
	copy.was_cut = received->message.is_cut;
	return copy;
}

struct observed_sample message_sample(const struct received_message *received, bool with_stack,
				      memory_range_list *ranges)
{
	const struct arch *arch = &ARCH_NATIVE;
	const struct message *message = &received->message;
	struct observed_sample sample = {
		.registers = { arch->perf_mask,
			       { (const uint8_t *)message->registers,
				 __builtin_popcountll(arch->perf_mask) * sizeof(uint64_t) } },
	};
	struct registers registers = observed_registers(&sample, arch);

	sample.ip = registers.pc;
	if (with_stack)
		sample.user = (struct user_stack){ USER_STACK_COPY,
						   .copy = stack_of(ranges, received,
								    registers.value[arch->sp]) };
	return sample;
}

static bool is_possible(struct heap_range range)
{
	return range.size < MAX_BLOCK_SIZE && range.address < UINT64_MAX - 2 * MAX_BLOCK_SIZE;
}

bool message_heap_change(const struct received_message *received, memory_range_list *ranges,
			 struct observed_heap *change, struct observation *out)
{
	const struct message *message = &received->message;
	const struct heap_change *sent = &message->heap;

	if (!is_possible(sent->block) || !is_possible(sent->old))
		return false;
	*change = (struct observed_heap){
		.address = sent->block.address,
		.size = sent->block.size,
		.old_address = sent->old.address,
		.old_size = roundup(sent->old.size, getpagesize()),
		.sequence = message->sequence,
		.began = sent->began,
		.thinning = sent->thinning,
		.is_mapping = message->kind == MESSAGE_MAPPED || message->kind == MESSAGE_UNMAPPED,
	};
	*out = (struct observation){ .kind = sent->thinning ? OBSERVED_SAMPLE : OBSERVED_HEAP };
	if (sent->thinning)
		out->sample = message_sample(received, true, ranges);
	out->sample.heap = change;
	return true;
}
