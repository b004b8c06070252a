// demo/wordfreq.c: something to profile. It makes up a text, counts its words, ranks them, and
// finds the likely misspellings of the commonest ones.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Keeps each step under its own name in the profile.
#define STEP __attribute__((noinline))

enum {
	TEXT_WORDS = 3000000,
	MAX_WORD = 16,
	TABLE_SLOTS = 1 << 19,
	COMMON_WORDS = 40,
};

struct word {
	const char *text;
	unsigned count;
};

static uint32_t random_below(uint64_t *seed, uint32_t limit)
{
	*seed = *seed * 6364136223846793005 + 1442695040888963407;
	return (*seed >> 33) % limit;
}

STEP void generate_text(char *text)
{
	static const char *const syllables[] = {
		"a",  "be", "con", "de", "er", "for", "gi",  "ho",
		"in", "ka", "ly",  "mo", "ne", "out", "pre", "re"
	};
	uint64_t seed = 1;

	for (unsigned i = 0; i < TEXT_WORDS; i++) {
		for (unsigned left = 2 + random_below(&seed, 3); left; left--)
			text = stpcpy(text, syllables[random_below(&seed, 16)]);
		*text++ = ' ';
	}
	*text = '\0';
}

STEP struct word *find_slot(struct word *table, const char *text)
{
	uint32_t hash = 2166136261;

	for (const char *letter = text; *letter; letter++)
		hash = (hash ^ (uint8_t)*letter) * 16777619;
	for (;; hash++) {
		struct word *slot = &table[hash % TABLE_SLOTS];

		if (!slot->text || strcmp(slot->text, text) == 0)
			return slot;
	}
}

STEP void count_words(char *text, struct word *table)
{
	for (char *word = strtok(text, " "); word; word = strtok(NULL, " ")) {
		struct word *slot = find_slot(table, word);

		if (!slot->count++)
			slot->text = word;
	}
}

static int compare_words(const void *left, const void *right)
{
	const struct word *a = left, *b = right;

	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	return strcmp(a->text, b->text);
}

// Moves the words to the front of the table, commonest first, and returns how many there are.
STEP size_t rank_words(struct word *table)
{
	size_t count = 0;

	for (size_t i = 0; i < TABLE_SLOTS; i++) {
		if (table[i].count)
			table[count++] = table[i];
	}
	qsort(table, count, sizeof(*table), compare_words);
	return count;
}

static unsigned least(unsigned a, unsigned b)
{
	return a < b ? a : b;
}

STEP unsigned edit_distance(const char *a, const char *b)
{
	unsigned row[MAX_WORD], length = strlen(b);

	for (unsigned j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		unsigned diagonal = row[0]++;

		for (unsigned j = 1; j <= length; j++) {
			unsigned replace = diagonal + (*a != b[j - 1]);

			diagonal = row[j];
			row[j] = least(replace, least(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

STEP size_t count_misspellings(const struct word *words, size_t count)
{
	size_t found = 0;

	for (size_t i = COMMON_WORDS; i < count; i++) {
		for (size_t common = 0; common < COMMON_WORDS; common++)
			found += edit_distance(words[i].text, words[common].text) == 1;
	}
	return found;
}

int main(void)
{
	char *text = calloc(TEXT_WORDS, MAX_WORD);
	struct word *table = calloc(TABLE_SLOTS, sizeof(*table));

	if (!text || !table)
		abort();
	generate_text(text);
	count_words(text, table);
	size_t count = rank_words(table);

	printf("%zu distinct words, %zu likely misspellings\n", count,
	       count_misspellings(table, count));
	free(table);
	free(text);
	return 0;
}
