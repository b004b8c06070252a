#include "compare/measures.h"

#include <math.h>

struct measure {
	const char *name, *unit;
	size_t offset; // In struct run_usage.
	double step; // It is given at least the error of counting in such steps.
};

static const struct measure measures[] = {
	{ ELAPSED_EVENT, "ns", offsetof(struct run_usage, elapsed), 0 },
	{ "peak-memory", "bytes", offsetof(struct run_usage, peak_memory), 4096 },
	{ "page-faults", "", offsetof(struct run_usage, page_faults), 1 },
	{ "instructions:u", "", offsetof(struct run_usage, instructions), 1 },
};

// False unless every run has it.
static bool gather(const struct pairs *pairs, const struct measure *measure, double *out)
{
	for (size_t side = 0; side < PAIR_SIDES; side++) {
		vector_each (usage, &pairs->usage[side]) {
			*out = *(const double *)((const char *)usage + measure->offset);
			if (isnan(*out++))
				return false;
		}
	}
	return true;
}

void measures_compare(const struct pairs *pairs, bool with_elapsed, count_change_list *out)
{
	AUTO(free) double *values = mem_array(PAIR_SIDES * pairs->count, sizeof(*values));
	bool has_enough = pairs->count >= RUNS_FOR_A_VERDICT;

	for (size_t i = !with_elapsed; i < ARRAY_SIZE(measures); i++) {
		const struct measure *measure = &measures[i];
		struct experiment experiment = { .runs = { pairs->count, pairs->count },
						 .period = { measure->step, measure->step },
						 .can_confirm = has_enough,
						 .is_paired = has_enough };

		if (gather(pairs, measure, values))
			vector_push(out, (struct count_change){ .name = measure->name,
								.unit = measure->unit,
								.is_known = true,
								.is_amount = measure->step > 0,
								.change = significance_of_measure(
									&experiment, values,
									ARRAY_SIZE(measures)) });
	}
}
