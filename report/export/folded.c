#include "report/export/folded.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

// Like a node of the view, but frames that print alike are one.
struct path {
	uint32_t parent, word;
};

struct line {
	struct {
		uint32_t comm, path;
	} key;
	struct weight weight;
};

struct folder {
	const struct view *view;
	struct strings words;
	VECTOR(struct path) paths; // ROOT_NODE is the empty one.
	struct child_index child_index;
	INTERN(struct line) lines;
};

static uint32_t add_word(struct folder *folder, uint32_t name, const char *mark)
{
	AUTO(free) char *printable = text_printable(view_text(folder->view, name));
	AUTO(free) char *word = mem_printf("%s%s", printable, mark);

	for (char *at = strchr(word, ';'); at; at = strchr(at, ';'))
		*at = ':';
	return strings_add(&folder->words, word);
}

static const char *mark_of(const struct frame *frame)
{
	if (frame->key.kind == FRAME_KERNEL)
		return "_[k]";
	if (frame->key.kind == FRAME_INLINED)
		return "_[i]";
	return frame->key.kind == FRAME_JIT || frame->key.kind == FRAME_SCRIPT ? "_[j]" : "";
}

// Returns each node's path.
static uint32_t *add_paths(struct folder *folder)
{
	const struct view *view = folder->view;
	AUTO(free) uint32_t *words = mem_array(view->frames.count, sizeof(*words));
	uint32_t *paths = mem_array(view->nodes.count, sizeof(*paths));

	for (size_t i = 0; i < view->frames.count; i++) {
		const struct frame *frame = &view->frames.items[i];

		words[i] = add_word(folder, frame->plain_name, mark_of(frame));
	}
	vector_resize(&folder->paths, 1);
	for (size_t i = ROOT_NODE + 1; i < view->nodes.count; i++) {
		const struct view_node *node = &view->nodes.items[i];
		struct path path = { paths[node->parent], words[node->frame] };

		paths[i] = child_index_child(&folder->child_index, path.parent, path.word,
					     folder->paths.count);
		if (paths[i] == folder->paths.count)
			vector_push(&folder->paths, path);
	}
	return paths;
}

static void add_lines(struct folder *folder, const struct view_event *event)
{
	const struct view *view = folder->view;
	size_t thread_count = view->profile->threads.count;
	AUTO(free) uint32_t *paths = add_paths(folder);
	AUTO(free) uint32_t *comms = mem_array(thread_count, sizeof(*comms));

	for (size_t i = 0; i < thread_count; i++)
		comms[i] = add_word(folder, view->thread_names[i], "");
	vector_each (shown, &event->buckets) {
		const struct profile_bucket *bucket = view_bucket_of(view, shown);

		if (!export_keeps(view, shown))
			continue;
		struct line *line = intern_item(&folder->lines,
						{ comms[bucket->key.thread], paths[shown->node] });

		weight_add(&line->weight, bucket->weight);
	}
}

static void write_lines(const struct folder *folder, const struct export_options *options,
			FILE *out)
{
	SCOPED(vector_free) VECTOR(uint32_t) words = { 0 };

	vector_each (line, &folder->lines) {
		for (uint32_t at = line->key.path; at != ROOT_NODE;
		     at = folder->paths.items[at].parent)
			vector_push(&words, folder->paths.items[at].word);
		fputs(strings_text(&folder->words, line->key.comm), out);
		while (words.count) {
			putc(';', out);
			fputs(strings_text(&folder->words, words.items[--words.count]), out);
		}
		fprintf(out, " %" PRIu64 "\n",
			options->weigh_by_samples ? line->weight.samples : line->weight.period);
	}
}

void export_folded(const struct view *view, const struct export_options *options, FILE *out)
{
	struct folder folder = { .view = view };

	if (view->first_event == view->end_event)
		return;
	add_lines(&folder, &view->events[view->first_event]);
	write_lines(&folder, options, out);
	strings_free(&folder.words);
	vector_free(&folder.paths);
	child_index_free(&folder.child_index);
	intern_free(&folder.lines);
}
