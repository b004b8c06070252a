#include "stat/save.h"

#include <math.h>

struct error *saver_open(struct stat_saver *saver, const char *path)
{
	TRY(atomic_file_open_private(&saver->atomic_file, path)); // Arguments can hold secrets.
	saver->writer = writer_create(fileno(saver->atomic_file.file));
	host_describe(&saver->host);
	return NULL;
}

static void add_count(struct writer *writer, struct trace_count row, double value)
{
	if (isfinite(value)) {
		row.flags |= COUNT_IS_KNOWN;
		row.value = trace_bits_of(value);
	}
	writer_add(writer, &row);
}

static void add_counts(struct writer *writer, const struct results *results)
{
	for (size_t i = 0; i < results->plan->events.count; i++) {
		const struct event *event = &results->plan->events.items[i];
		const struct result *result = results_at(results, 0, i);
		struct trace_count row = {
			.name = event->name,
			.unit = event_counts_nanoseconds(&event->attr) ? "ns" : event->unit,
			.flags = event->is_level ? COUNT_IS_METRIC : 0,
			.enabled = result->enabled,
			.running = result->running,
		};

		add_count(writer, row, result->value.mean);
	}
	for (size_t i = 0; i < results->plan->metrics.count; i++) {
		const struct planned_metric *metric = &results->plan->metrics.items[i];
		struct trace_count row = { .name = metric->name,
					   .unit = metric->definition->unit,
					   .flags = COUNT_IS_METRIC };

		add_count(writer, row, results_metric(results, 0, i)->mean);
	}
}

void saver_add_run(struct stat_saver *saver, const struct stat_settings *settings,
		   struct bytes command, const struct results *results, const struct trace_end *end)
{
	struct trace_run run = host_begin_run(&saver->host);

	run.start -= end->elapsed;
	run.wall_start -= end->elapsed;
	run.index = saver->runs++;
	run.planned = settings->repeat;
	run.flags = (results->plan->is_user_only ? RUN_USER_ONLY : 0) |
		    (target_is_attached(&settings->target) ? RUN_ATTACHED : 0) |
		    (target_is_cpus(&settings->target) ? RUN_SYSTEM_WIDE : 0);
	run.command = command;
	run.sampler = COUNTING_SAMPLER;

	if (run.index)
		writer_start_segment(saver->writer);
	writer_add(saver->writer, &run);
	add_counts(saver->writer, results);
	// The counts are written before the end row, so a run that has that row is complete. If
	// this write fails, saver_commit reports it.
	error_free(writer_flush(saver->writer));
	writer_add(saver->writer, end);
}

struct error *saver_commit(struct stat_saver *saver)
{
	if (!saver->writer)
		return NULL;
	TRY(error_wrap(writer_flush(saver->writer), "cannot save %s", saver->atomic_file.path));
	return atomic_file_commit(&saver->atomic_file);
}

void saver_deinit(struct stat_saver *saver)
{
	writer_destroy(saver->writer);
	atomic_file_deinit(&saver->atomic_file);
}
