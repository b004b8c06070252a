#include "report/table/metrics.h"

#include <math.h>
#include <string.h>

#include "profile/core_kinds.h"

static const char *formulas_of(const struct run *run)
{
	return run->row.metrics ? run->row.metrics : "";
}

struct error *profile_formulas(const struct profile *profile, struct formula_set *out)
{
	if (!profile->runs.count)
		return NULL;
	const char *text = formulas_of(profile->runs.items);

	vector_each (run, &profile->runs) {
		if (strcmp(formulas_of(run), text) != 0)
			return error_new("the runs were recorded with different metric groups");
	}
	struct error *err = formula_set_parse(text, out);

	if (err)
		formula_set_deinit(out);
	return error_wrap(err, "the trace's formulas cannot be read");
}

static bool lists_event(const char *list, const char *name)
{
	AUTO(free) char *words = mem_strdup(list);

	for (char *rest = words, *word; (word = strsep(&rest, " "));) {
		SCOPED(core_event_deinit) struct core_event event = core_event_of(word);

		if (strcmp(word, name) == 0 ||
		    (event.common_name && strcmp(event.common_name, name) == 0))
			return true;
	}
	return false;
}

static bool is_sampled(const struct profile *profile, uint32_t event)
{
	vector_each (run, &profile->runs) {
		uint32_t id = intern_find(&run->events, event);

		if (id != NO_ID &&
		    (run->events.items[id].frequency || run->events.items[id].period))
			return true;
	}
	return false;
}

static bool add_sources(struct table_metrics *metrics, size_t input)
{
	const struct group_rows *group = metrics->group;
	const struct profile *profile = group->histograms.items->view->profile;
	size_t before = metrics->sources.count;

	for (size_t column = 0; column < group->events.count; column++) {
		uint32_t event = group->events.items[column];

		if (lists_event(metrics->formulas->inputs.items[input].event,
				profile_event_name(profile, event)))
			vector_push(&metrics->sources,
				    (struct metric_source){ input, column,
							    is_sampled(profile, event) });
	}
	return metrics->sources.count > before;
}

void table_metrics_init(struct table_metrics *metrics, const struct formula_set *formulas,
			const struct group_rows *group)
{
	bool has_input[MAX_FORMULA_NAMES];

	*metrics = (struct table_metrics){ .formulas = formulas, .group = group };
	for (size_t input = 0; input < formulas->inputs.count; input++)
		has_input[input] = add_sources(metrics, input);
	for (size_t i = 0; i < formulas->metrics.count && metrics->sources.count; i++) {
		if (formula_set_can_derive(formulas, i, has_input, false))
			vector_push(&metrics->shown, i);
	}
}

void table_metrics_deinit(struct table_metrics *metrics)
{
	vector_free(&metrics->sources);
	vector_free(&metrics->shown);
}

void table_metrics_of_row(const struct table_metrics *metrics, size_t row, struct row_metrics *out)
{
	const struct group_rows *group = metrics->group;
	double counts[MAX_FORMULA_NAMES];

	for (size_t input = 0; input < metrics->formulas->inputs.count; input++)
		counts[input] = NAN;
	vector_each (source, &metrics->sources)
		counts[source->input] = 0;
	vector_each (source, &metrics->sources) {
		struct weight own = group_rows_cell(group, row, source->column)->own;
		struct weight evidence =
			source->is_sampled ? own : group_rows_cell(group, row, 0)->own;

		counts[source->input] +=
			evidence.samples < FEWEST_METRIC_SAMPLES ? NAN : (double)own.period;
	}
	out->verdict = formula_set_evaluate(metrics->formulas, counts, NAN, out->values);
}
