#include "report/html/profile_page.h"

#include <sys/param.h>

#include "report/html/facts.h"

enum sample_column {
	TIMES,
	THREADS,
	NODES,
	PERIODS,
	COLUMNS
};

static void write_threads(struct document *document)
{
	const struct view *view = document->view;
	struct json *json = &document->json;

	json_begin_array(json, "threads");
	for (uint32_t id = 0; id < view->profile->threads.count; id++) {
		const struct profile_thread *thread = &view->profile->threads.items[id];
		AUTO(free) char *process = export_process_name(view, document->options, id);

		json_begin_object(json, NULL);
		document_text(document, "name", view_text(view, view->thread_names[id]));
		json_text(json, "process", process);
		json_count(json, "tid", thread->key.tid);
		json_count(json, "run", thread->key.run);
		json_end_object(json);
	}
	json_end_array(json);
}

// Column after column, which deflates best.
static void write_samples(struct document *document, uint32_t event, const timeline *samples)
{
	const struct view *view = document->view;
	byte_buffer columns[COLUMNS] = { 0 };
	SCOPED(vector_free) byte_buffer all = { 0 };

	vector_each (sample, samples) {
		const struct sample_key *key = &view_bucket_of(view, sample->bucket)->key;
		uint64_t start = view->profile->runs.items[key->run].row.start;

		if (key->event != event)
			continue;
		buffer_varint(&columns[TIMES], sample->time - MIN(start, sample->time));
		buffer_varint(&columns[THREADS], key->thread);
		buffer_varint(&columns[NODES], sample->bucket->node);
		buffer_varint(&columns[PERIODS],
			      document->options->weigh_by_samples ? 1 : sample->period);
	}
	for (enum sample_column column = 0; column < COLUMNS; column++) {
		buffer_append(&all, columns[column].items, columns[column].count);
		vector_free(&columns[column]);
	}
	document_numbers(document, "samples", &all);
}

static void write_events(struct document *document)
{
	const struct view *view = document->view;
	SCOPED(vector_free) timeline samples = export_timeline(view, view->end_event);
	bool by_samples = document->options->weigh_by_samples;
	struct json *json = &document->json;

	json_begin_array(json, "events");
	for (uint32_t id = view->first_event; id < view->end_event; id++) {
		const struct profile_event *event = &view->profile->events.items[id];

		json_begin_object(json, NULL);
		document_text(document, "name", profile_event_name(view->profile, id));
		json_text(json, "unit", by_samples ? "" : profile_event_unit(view->profile, id));
		json_bool(json, "isWaiting", event->flags & EVENT_OFF_CPU && !by_samples);
		json_count(json, "recorded", event->total.samples);
		write_samples(document, id, &samples);
		json_end_object(json);
	}
	json_end_array(json);
}

void export_html(const struct view *view, const struct export_options *options, FILE *out)
{
	const struct profile *profile = view->profile;
	struct document document;

	document_begin(&document, view, options, out);
	json_begin_array(&document.json, "sections");
	if (profile->runs.count)
		facts_of_run(&document, profile->runs.count > 1 ? "First run" : "Run",
			     profile->runs.items);
	facts_of_quality(&document);
	json_end_array(&document.json);
	document_warnings(&document, &(struct note_log){ 0 });
	write_threads(&document);
	write_events(&document);
	document_end(&document);
}
