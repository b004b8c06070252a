#include "base/elide_command.h"

#include <string.h>

#include "base/elide.h"
#include "base/file.h"
#include "base/text.h"

#define ELLIPSIS "…"

struct word {
	const char *text; // NULL once it is left out.
	uint32_t count;
	bool is_temporary;
};

typedef VECTOR(struct word) word_list;

void word_counts_add_line(struct word_counts *counts, const char *line)
{
	SCOPED(intern_free) INTERN(struct { uint32_t key; }) seen = { 0 };
	AUTO(free) char *copy = mem_strdup(line);

	for (char *rest = copy, *word; (word = strsep(&rest, " "));)
		intern_id(&seen, strings_add(&counts->words, word));
	vector_each (word, &seen)
		++*vector_slot(&counts->counts, word->key);
}

void word_counts_free(struct word_counts *counts)
{
	strings_free(&counts->words);
	vector_free(&counts->counts);
}

static uint32_t count_of(struct word_counts *counts, const char *word)
{
	uint32_t id = strings_add(&counts->words, word);

	return id < counts->counts.count ? counts->counts.items[id] : 0;
}

// A temporary file's name is in one line only, but says nothing about it.
static int compare_needlessness(const void *left, const void *right)
{
	const struct word *const *a = left, *const *b = right;

	return COMPARE((*b)->is_temporary, (*a)->is_temporary)
		       ?: COMPARE((*b)->count, (*a)->count) ?: COMPARE(*b, *a);
}

static bool is_left_out(const word_list *words, const struct word *word)
{
	return word < words->items + words->count && !word->text;
}

// Returns the width that is saved. Words in a row share one ellipsis.
static size_t leave_out(word_list *words, struct word *word)
{
	size_t neighbours = is_left_out(words, word - 1) + is_left_out(words, word + 1);

	return width_of(TAKE(word->text)) + 2 * neighbours - 1;
}

static size_t drop_folders(struct word *word)
{
	size_t before = width_of(word->text);

	if (*path_base(word->text) && *word->text != '-')
		word->text = path_base(word->text);
	return before - width_of(word->text);
}

static void shorten(word_list *words, size_t excess)
{
	SCOPED(vector_free) VECTOR(struct word *) order = { 0 };
	size_t saved = drop_folders(words->items);

	for (size_t i = 1; i < words->count; i++)
		vector_push(&order, &words->items[i]);
	vector_sort(&order, compare_needlessness);

	// Words that other lines share go first, then the folders of the rest, and then those too.
	size_t next = 0;

	for (; next + 1 < order.count && saved < excess &&
	       (order.items[next]->count > 1 || order.items[next]->is_temporary);
	     next++)
		saved += leave_out(words, order.items[next]);
	for (size_t i = next; i < order.count && saved < excess; i++)
		saved += drop_folders(order.items[i]);
	for (; next + 1 < order.count && saved < excess; next++)
		saved += leave_out(words, order.items[next]);
}

char *elide_command(struct word_counts *counts, const char *line, size_t width)
{
	size_t whole = width_of(line), indent = strspn(line, " ");
	AUTO(free) char *copy = mem_strdup(line + indent);
	SCOPED(vector_free) word_list words = { 0 };
	SCOPED(vector_free) byte_buffer out = { 0 };

	if (whole <= width)
		return mem_strdup(line);
	char *rest = copy;

	vector_push(&words, (struct word){ .text = strsep(&rest, " ") }); // The program stays.
	for (char *word; (word = strsep(&rest, " "));) {
		if (*word)
			vector_push(&words, (struct word){ word, count_of(counts, word),
							   text_starts_with(word, "/tmp/cc") });
	}
	shorten(&words, whole - width);
	buffer_append(&out, line, indent);
	vector_each (word, &words) {
		const char *text = word->text ?: ELLIPSIS;

		if (!word->text && !word[-1].text)
			continue;
		if (word != words.items)
			vector_push(&out, ' ');
		buffer_append(&out, text, strlen(text));
	}
	return mem_copy(out.items, out.count);
}
