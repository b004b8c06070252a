#include "report/diff/counts.h"

#include <math.h>
#include <string.h>

#include "base/suggest.h"

// A count's value in each run, or NAN.
struct series {
	struct count_key key;
	uint32_t unit;
	double *values;
	size_t runs_known;
};

typedef INTERN(struct series) series_table;

static void series_free(series_table *table)
{
	vector_each (series, table)
		free(series->values);
	intern_free(table);
}

static void gather(const struct run_sets *run_sets, series_table *out)
{
	size_t run_count = run_sets->runs.count;

	for (size_t run = 0; run < run_count; run++) {
		vector_each (count, &run_sets->runs.items[run]->runs.items[0]->counts) {
			struct series *series = intern_item(out, count->key);

			// What the first run lacks is unknown, whatever the others hold.
			if (!run)
				series->values = mem_array(run_count, sizeof(double));
			if (!series->values)
				continue;
			series->unit = count->unit;
			series->values[run] = count->value;
			series->runs_known += !isnan(count->value);
		}
	}
}

static struct experiment experiment_of(const struct count_diff *diff, double period)
{
	const size_t *runs = diff->run_sets->run_count;

	return (struct experiment){ { runs[BEFORE], runs[AFTER] },
				    { period, period },
				    diff->run_sets->can_confirm,
				    diff->run_sets->is_paired };
}

static void add_elapsed(struct count_diff *diff, size_t tested)
{
	const struct run_sets *run_sets = diff->run_sets;
	struct experiment experiment = experiment_of(diff, 0);
	AUTO(free) double *times = mem_array(run_sets->runs.count, sizeof(*times));

	for (size_t run = 0; run < run_sets->runs.count; run++)
		times[run] = run_sets->runs.items[run]->end.elapsed;
	vector_push(&diff->rows, (struct count_change){ .name = ELAPSED_EVENT,
							.unit = "ns",
							.is_known = true,
							.change = significance_of_measure(
								&experiment, times, tested) });
}

static void add_series(struct count_diff *diff, const struct series *series, size_t tested)
{
	const struct profile *profile = diff->run_sets->profile;
	struct count_change row = {
		.name = profile_text(profile, series->key.name),
		.unit = profile_text(profile, series->unit),
		.is_metric = series->key.is_metric,
		.is_known = series->runs_known == diff->run_sets->runs.count,
		.change = { NAN, NAN, NAN, NAN, NAN, VERDICT_NOISE, NAN },
	};
	// A few runs can agree on a small count by luck, so it is given at least Poisson's error.
	struct experiment experiment = experiment_of(diff, !row.is_metric && !*row.unit);

	if (row.is_known)
		row.change = significance_of_measure(&experiment, series->values, tested);
	vector_push(&diff->rows, row);
}

static struct error *check_kinds(const struct profile *profile)
{
	vector_each (run, &profile->runs) {
		if (run->described && !run_was_counted(run))
			return error_new(
				"%s holds samples, which cannot be compared with counts; make both "
				"sides with `hwprof record`, or both with `hwprof stat --save`",
				profile_text(profile, profile->inputs.items[run->input].name));
	}
	return NULL;
}

struct error *count_diff_make(const struct run_sets *run_sets, const char *only,
			      struct count_diff *out)
{
	SCOPED(series_free) series_table table = { 0 };
	struct suggestion nearest = { .typed = only };
	size_t tested = 1;

	TRY(check_kinds(run_sets->profile));
	out->run_sets = run_sets;
	gather(run_sets, &table);
	vector_each (series, &table)
		tested += !only && series->runs_known == run_sets->runs.count;

	if (!only || strcmp(only, ELAPSED_EVENT) == 0)
		add_elapsed(out, tested);
	vector_each (series, &table) {
		const char *name = profile_text(run_sets->profile, series->key.name);

		if (!only || strcmp(only, name) == 0)
			add_series(out, series, tested);
		else
			suggestion_offer(&nearest, name);
	}
	if (!out->rows.count)
		return suggestion_error(&nearest, "count", "without --event, all are shown");
	return NULL;
}

void count_diff_deinit(struct count_diff *diff)
{
	vector_free(&diff->rows);
}
