#include "record/pipeline/sample_registers.h"

#include "base/cursor.h"

struct registers sample_registers(const struct arch *arch, const struct observed_sample *sample)
{
	struct cursor words = cursor_over(sample->registers);
	struct registers registers = { 0 };

	if (sample->stopped)
		return *sample->stopped;
	for (unsigned bit = 0; bit < MAX_REGISTERS; bit++) {
		if (!(sample->register_mask >> bit & 1))
			continue;
		uint64_t value = cursor_le64(&words);

		if (bit == arch->perf_pc)
			registers.pc = value;
		else if (arch->from_perf[bit] >= 0)
			registers_set(&registers, arch->from_perf[bit], value);
	}
	return registers;
}
