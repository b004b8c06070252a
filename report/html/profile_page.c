#include "report/html/profile_page.h"

#include "profile/waits.h"
#include "report/diagnostics/wakers.h"
#include "report/html/facts.h"
#include "report/html/page_samples.h"
#include "report/html/page_source.h"
#include "report/html/page_tasks.h"
#include "report/opening_event.h"
#include "report/table/heap_columns.h"

enum {
	MAX_SAMPLES = 600000 // Of all events. Each takes about ten bytes.
};

static struct page_event page_event_of(const struct profile *profile, uint32_t id)
{
	bool is_live = profile->events.items[id].flags & EVENT_LIVE;

	return (struct page_event){
		{ id }, 1, is_live ? profile_event_with_flag(profile, EVENT_ALLOCATED) : NO_ID
	};
}

static void use_nodes_of(struct page_tree *tree, uint32_t event)
{
	const struct view *view = tree->view;

	vector_each (shown, &view->events[event].buckets) {
		if (!export_keeps(view, shown))
			continue;
		page_tree_use(tree, shown->node);
		page_tree_use(tree, waker_node(view, &view_bucket_of(view, shown)->key));
	}
}

static void use_nodes(struct page_tree *tree, const struct view *view)
{
	for (uint32_t id = view->first_event; id < view->end_event; id++) {
		uint32_t allocated = page_event_of(view->profile, id).allocated;

		use_nodes_of(tree, id);
		if (allocated != NO_ID)
			use_nodes_of(tree, allocated);
	}
}

static void write_wait_names(struct json *json)
{
	json_begin_array(json, "waits");
	for (uint32_t wait = 0; wait <= WAIT_LIMIT; wait++)
		json_text(json, NULL, wait_name(wait));
	json_end_array(json);
}

static void write_heaps(struct document *document)
{
	struct json *json = &document->json;

	json_begin_array(json, "heaps");
	vector_each (history, &document->view->profile->heaps) {
		byte_buffer heap = { 0 }, resident = { 0 };

		vector_each (point, &history->points) {
			buffer_varint(&heap, point->heap);
			buffer_varint(&resident, point->resident);
		}
		json_begin_object(json, NULL);
		json_count(json, "run", history->run);
		json_count(json, "step", history->step);
		json_begin_object(json, "sizes");
		document_numbers(document, "heap", &heap);
		document_numbers(document, "resident", &resident);
		json_end_object(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static bool is_in_every_run(const struct profile *profile, uint32_t event)
{
	vector_each (run, &profile->runs) {
		if (intern_find(&run->events, event) == NO_ID)
			return false;
	}
	return true;
}

// Wall time is the first clock and the waits. False unless the view has both.
static bool find_wall(const struct view *view, struct page_event *out)
{
	uint32_t clock = NO_ID, waits = NO_ID;

	for (uint32_t id = view->end_event; id-- > view->first_event;) {
		const struct profile_event *event = &view->profile->events.items[id];

		if (event_is_cpu_time(event) && is_in_every_run(view->profile, id))
			clock = id;
		else if (event->flags & EVENT_OFF_CPU && is_in_every_run(view->profile, id))
			waits = id;
	}
	*out = (struct page_event){ { clock, waits }, 2, NO_ID };
	return clock != NO_ID && waits != NO_ID;
}

static void write_heap_total(struct document *document, uint32_t event)
{
	const struct view *view = document->view;
	AUTO(free)
	char *text =
		heap_describe_total(&view->profile->events.items[event], view->events[event].total);

	json_text(&document->json, "heapTotal", text);
}

static void write_event(struct document *document, const struct page_tree *tree,
			const struct page_tasks *tasks, struct page_event event,
			size_t most_samples)
{
	const struct profile *profile = document->view->profile;
	bool is_wall = event.part_count > 1, by_samples = document->options->weigh_by_samples;
	struct json *json = &document->json;
	uint32_t flags = profile->events.items[event.parts[0]].flags;
	uint64_t recorded = 0;

	for (size_t part = 0; part < event.part_count; part++)
		recorded += profile->events.items[event.parts[part]].total.samples;
	json_begin_object(json, NULL);
	document_text(document, "name",
		      is_wall ? WALL_EVENT : profile_event_name(profile, event.parts[0]));
	json_text(json, "unit", by_samples ? "count" : profile_event_unit(profile, event.parts[0]));
	json_count(json, "recorded", recorded);
	json_bool(json, "isLive", flags & EVENT_LIVE);
	json_bool(json, "isPeak", flags & EVENT_PEAK);
	if (flags & EVENTS_OF_HEAP)
		write_heap_total(document, event.parts[0]);
	page_samples_write(document, tree, tasks, event, most_samples);
	if (document->options->with_source && !is_wall)
		page_source_write(document, tree, event.parts[0]);
	json_end_object(json);
}

static void write_events(struct document *document, const struct page_tree *tree,
			 const struct page_tasks *tasks)
{
	const struct view *view = document->view;
	struct page_event wall;
	bool has_wall = !document->options->weigh_by_samples && find_wall(view, &wall);
	size_t count = view->end_event - view->first_event + has_wall;
	struct json *json = &document->json;

	json_bool(json, "hasSource", document->options->with_source);
	json_count(json, "openingEvent", opening_event(view) - view->first_event);
	json_begin_array(json, "events");
	for (uint32_t id = view->first_event; id < view->end_event; id++)
		write_event(document, tree, tasks, page_event_of(view->profile, id),
			    MAX_SAMPLES / count);
	if (has_wall)
		write_event(document, tree, tasks, wall, MAX_SAMPLES / count);
	json_end_array(json);
}

static void write_warnings(struct document *document)
{
	SCOPED(note_log_deinit) struct note_log log = { 0 };
	struct diagnostics diagnostics = note_log_diagnostics(&log);

	if (profile_event_with_waits(document->view->profile) != NO_ID)
		warn_of_unknown_wakers(document->view->profile, &diagnostics);
	document_warnings(document, &log);
}

void export_html(const struct view *view, const struct export_options *options, FILE *out)
{
	const struct profile *profile = view->profile;
	SCOPED(page_tree_deinit) struct page_tree tree;
	SCOPED(page_tasks_deinit) struct page_tasks tasks;
	struct document document;

	page_tasks_init(&tasks, view);
	page_tree_init(&tree, view);
	use_nodes(&tree, view);
	document_begin(&document, view, options, out);
	json_begin_array(&document.json, "sections");
	if (profile->runs.count)
		facts_of_run(&document, profile->runs.count > 1 ? "First run" : "Run",
			     profile->runs.items);
	facts_of_quality(&document);
	json_end_array(&document.json);
	write_warnings(&document);
	page_tree_write(&tree, &document);
	json_begin_object(&document.json, "profile");
	page_tasks_write(&document);
	write_wait_names(&document.json);
	write_heaps(&document);
	write_events(&document, &tree, &tasks);
	json_end_object(&document.json);
	document_end(&document);
}
