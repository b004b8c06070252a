// A metric group's file, and then its formulas as a trace would store them.
#include <math.h>

#include "base/file.h"
#include "metrics/group.h"
#include "tests/fuzz/support.h"

static void evaluate(const struct formula_set *formulas)
{
	double counts[MAX_FORMULA_NAMES], values[MAX_FORMULA_NAMES];
	bool has_input[MAX_FORMULA_NAMES] = { true };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		counts[i] = i == 3 ? NAN : i * 1000.0;
	formula_set_evaluate(formulas, counts, 1.5, values);
	for (size_t i = 0; i < formulas->metrics.count; i++) {
		REQUIRE(!isinf(values[i]));
		formula_set_can_derive(formulas, i, has_input, false);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(fd_close) int fd = fd_with((struct bytes){ data, size });
	AUTO(free) char *path = path_of(fd);
	SCOPED(metric_group_deinit) struct metric_group group = { 0 };
	AUTO(error_free) struct error *err = metric_group_load(path, &group);

	if (err)
		return 0;
	evaluate(&group.file.formulas);
	if (metric_group_is_system_wide(&group))
		return 0;
	AUTO(free) char *text = metric_group_formulas(&group);
	SCOPED(formula_set_deinit) struct formula_set stored = { 0 };

	err = formula_set_parse(text, &stored);
	REQUIRE(!err && stored.metrics.count == metric_group_size(&group));
	return 0;
}
