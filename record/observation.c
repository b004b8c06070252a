#include "record/observation.h"

#include <stdalign.h>
#include <sys/param.h>

#include "base/cursor.h"

struct registers observed_registers(const struct observed_sample *sample, const struct arch *arch)
{
	struct cursor words = cursor_over(sample->registers.words);
	struct registers registers = { 0 };

	for (unsigned bit = 0; bit < MAX_REGISTERS; bit++) {
		if (!(sample->registers.mask >> bit & 1))
			continue;
		uint64_t value = cursor_le64(&words);

		if (bit == arch->perf_pc)
			registers.pc = value;
		else if (arch->from_perf[bit] >= 0)
			registers_set(&registers, arch->from_perf[bit], value);
	}
	return registers;
}

// Lays data end to end. With no memory it only adds up the sizes.
struct packer {
	uint8_t *memory;
	size_t size;
};

// Returns where the data now is.
static const void *pack(struct packer *packer, const void *data, size_t size)
{
	size_t at = packer->size;

	packer->size += roundup(size, alignof(uint64_t));
	return packer->memory && size ? memcpy(packer->memory + at, data, size) : data;
}

static void pack_bytes(struct packer *packer, struct bytes *bytes)
{
	bytes->data = pack(packer, bytes->data, bytes->size);
}

static void pack_text(struct packer *packer, const char **text)
{
	*text = pack(packer, *text, strlen(*text) + 1);
}

static void pack_stack_copy(struct packer *packer, struct stack_copy *copy)
{
	pack_bytes(packer, &copy->from_sp);
	copy->ranges = pack(packer, copy->ranges, copy->range_count * sizeof(*copy->ranges));
	for (size_t i = 0; i < copy->range_count; i++) {
		struct memory_range range = copy->ranges[i];

		pack_bytes(packer, &range.bytes);
		if (packer->memory)
			((struct memory_range *)copy->ranges)[i] = range;
	}
}

static void pack_sample(struct packer *packer, struct observed_sample *sample)
{
	pack_bytes(packer, &sample->fields);
	pack_bytes(packer, &sample->members);
	pack_bytes(packer, &sample->branches);
	sample->heap = pack(packer, sample->heap, sample->heap ? sizeof(*sample->heap) : 0);
	pack_bytes(packer, &sample->kernel_chain);
	pack_bytes(packer, &sample->registers.words);
	if (sample->user.kind == USER_STACK_COPY)
		pack_stack_copy(packer, &sample->user.copy);
	else if (sample->user.kind == USER_STACK_CHAIN)
		pack_bytes(packer, &sample->user.chain);
	else if (sample->user.kind == USER_STACK_FRAMES)
		pack_bytes(packer, &sample->user.frames);
}

static const struct observation *pack_observation(struct packer *packer, struct observation copy)
{
	if (copy.kind == OBSERVED_SAMPLE || copy.kind == OBSERVED_HEAP) {
		pack_sample(packer, &copy.sample);
	} else if (copy.kind == OBSERVED_MAPPING || copy.kind == OBSERVED_KERNEL_MAPPING ||
		   copy.kind == OBSERVED_DATA_MAPPING) {
		pack_text(packer, &copy.mapping.path);
		pack_bytes(packer, &copy.mapping.build_id);
	} else if (copy.kind == OBSERVED_NAME) {
		pack_text(packer, &copy.name.text);
	} else if (copy.kind == OBSERVED_ARGUMENTS) {
		pack_bytes(packer, &copy.arguments.words);
	} else if (copy.kind == OBSERVED_CGROUP) {
		pack_text(packer, &copy.cgroup.path);
	} else if (copy.kind == OBSERVED_WARNING) {
		pack_text(packer, &copy.warning);
	}
	size_t at = packer->size;

	packer->size += sizeof(copy);
	return packer->memory ? memcpy(packer->memory + at, &copy, sizeof(copy)) : NULL;
}

size_t observation_size(const struct observation *observed)
{
	struct packer packer = { 0 };

	pack_observation(&packer, *observed);
	return packer.size;
}

const struct observation *observation_copy(const struct observation *observed, void *memory)
{
	return pack_observation(&(struct packer){ .memory = memory }, *observed);
}
