#include "report/html/page_tasks.h"

#include <sys/param.h>

#include "base/elide_command.h"
#include "base/text.h"
#include "profile/process_tree.h"

enum {
	BRIEF_COMMAND_WIDTH = 48
};

struct process_index {
	struct {
		uint32_t run, serial;
	} key;
	uint32_t index; // In the page's list.
};

typedef INTERN(struct process_index) process_index_table;

struct track_owner {
	struct {
		uint32_t pid, tid, name;
	} key;
	uint32_t thread_plus_one;
};

static bool is_period(const struct run *run)
{
	return run->row.flags & RUN_ROTATED;
}

static void place_runs(struct page_tasks *tasks, const struct profile *profile)
{
	uint64_t earliest = UINT64_MAX;

	vector_each (run, &profile->runs) {
		if (is_period(run))
			earliest = MIN(earliest, run->row.wall_start);
	}
	vector_each (run, &profile->runs) {
		if (is_period(run))
			tasks->run_starts[run - profile->runs.items] =
				run->row.wall_start - earliest;
	}
}

void page_tasks_init(struct page_tasks *tasks, const struct view *view)
{
	const struct profile *profile = view->profile;
	SCOPED(intern_free) INTERN(struct track_owner) owners = { 0 };

	*tasks = (struct page_tasks){ view, mem_array(profile->runs.count, sizeof(uint64_t)),
				      mem_array(view->thread_count, sizeof(uint32_t)) };
	place_runs(tasks, profile);
	for (uint32_t id = 0; id < view->thread_count; id++) {
		const struct profile_thread *thread = &profile->threads.items[id];

		tasks->tracks[id] = id;
		if (!is_period(&profile->runs.items[thread->key.run]))
			continue;

		struct track_owner *owner = intern_item(
			&owners, { thread->key.pid, thread->key.tid, view->thread_names[id] });

		owner->thread_plus_one = owner->thread_plus_one ?: id + 1;
		tasks->tracks[id] = owner->thread_plus_one - 1;
	}
}

void page_tasks_deinit(struct page_tasks *tasks)
{
	free(tasks->run_starts);
	free(tasks->tracks);
}

uint64_t page_time(const struct page_tasks *tasks, uint32_t run, uint64_t sample_time)
{
	uint64_t start = tasks->view->profile->runs.items[run].row.start;

	return tasks->run_starts[run] + (sample_time - MIN(start, sample_time));
}

// A fork that only led to an exec has no entry of its own, and belongs to what it became.
static void index_process(process_index_table *indexes, const struct profile *profile, uint32_t run,
			  const struct trace_process *row, uint32_t index)
{
	while (intern_find(indexes, { run, row->serial }) == NO_ID) {
		const struct run *owner = &profile->runs.items[run];
		uint32_t parent = intern_find(&owner->processes, row->parent);

		intern_item(indexes, { run, row->serial })->index = index;
		if (parent != NO_ID && owner->processes.items[parent].row.pid == row->pid)
			row = &owner->processes.items[parent].row;
	}
}

// Each period lists the same processes again, so those get no times, and with that no chart.
static void write_time(struct json *json, const char *key, const struct run *run, uint64_t time)
{
	if (time && time >= run->row.start && !is_period(run))
		json_count(json, key, time - run->row.start);
}

// NULL unless arguments are known and may be shown.
static char *command_of(const struct document *document, const struct trace_process *row)
{
	return document->options->with_arguments && row->arguments.size
		       ? text_command_line(row->arguments)
		       : NULL;
}

static void count_words(const struct document *document, struct word_counts *words)
{
	vector_each (run, &document->view->profile->runs) {
		vector_each (process, &run->processes) {
			AUTO(free) char *line = command_of(document, &process->row);

			if (line)
				word_counts_add_line(words, line);
		}
	}
}

static void write_process(struct document *document, struct word_counts *words,
			  const struct run *run, const struct process_tree_entry *entry)
{
	AUTO(free) char *line = command_of(document, entry->row);
	AUTO(free) char *brief = line ? elide_command(words, line, BRIEF_COMMAND_WIDTH) : NULL;
	struct json *json = &document->json;

	json_begin_object(json, NULL);
	document_text(document, "name", entry->row->name);
	if (line) {
		document_text(document, "command", line);
		document_text(document, "brief", brief);
	}
	json_count(json, "pid", entry->row->pid);
	json_count(json, "depth", entry->depth);
	write_time(json, "start", run, entry->start);
	write_time(json, "end", run, entry->end);
	json_bool(json, "isCritical", entry->is_critical);
	json_end_object(json);
}

static void write_processes(struct document *document, process_index_table *indexes)
{
	const struct profile *profile = document->view->profile;
	struct process_tree *trees = process_trees_build(profile);
	SCOPED(word_counts_free) struct word_counts words = { 0 };
	uint32_t count = 0;

	count_words(document, &words);
	document_begin_packed(document);
	for (uint32_t run = 0; run < profile->runs.count; run++) {
		vector_each (entry, &trees[run].entries) {
			write_process(document, &words, &profile->runs.items[run], entry);
			index_process(indexes, profile, run, entry->row, count++);
		}
	}
	document_end_packed(document, "processes");
	process_trees_destroy(profile, trees);
}

static void write_threads(struct document *document, const process_index_table *indexes)
{
	const struct view *view = document->view;
	struct json *json = &document->json;

	document_begin_packed(document);
	for (uint32_t id = 0; id < view->thread_count; id++) {
		const struct profile_thread *thread = &view->profile->threads.items[id];
		uint32_t process =
			indexes->count
				? intern_find(indexes, { thread->key.run, thread->key.process })
				: NO_ID;

		json_begin_object(json, NULL);
		document_text(document, "name", view_text(view, view->thread_names[id]));
		json_count(json, "tid", thread->key.tid);
		json_count(json, "run",
			   is_period(&view->profile->runs.items[thread->key.run])
				   ? 0
				   : thread->key.run);
		if (process != NO_ID)
			json_count(json, "process", indexes->items[process].index);
		json_end_object(json);
	}
	document_end_packed(document, "threads");
}

void page_tasks_write(struct document *document)
{
	SCOPED(intern_free) process_index_table indexes = { 0 };

	write_processes(document, &indexes);
	write_threads(document, &indexes);
}
