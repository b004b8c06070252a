#include "metrics/gauge.h"

#include <string.h>

#define BLANKS " \t"

static struct error *take_trait(const char *word, struct gauge_traits *traits)
{
	if (strcasecmp(word, "core") == 0)
		traits->granularity = GRANULARITY_CORE;
	else if (strcasecmp(word, "box") == 0)
		traits->granularity = GRANULARITY_PMU_INSTANCE;
	else if (strcasecmp(word, "mean") == 0)
		traits->pooling = POOL_MEAN;
	else if (strcasecmp(word, "max") == 0)
		traits->pooling = POOL_MAX;
	else if (strcasecmp(word, "vital") == 0)
		traits->is_vital = true;
	else
		return error_usage("expected core, box, mean, max, vital or '=' at '%.40s'", word);
	return NULL;
}

// "amd_df/event={0x07,0x47}/" is a series of two.
static struct error *take_sources(char *word, gauge_choice *choice)
{
	char *rest = word;
	const char *before = strsep(&rest, "{");

	if (!rest) {
		vector_push(choice, (struct gauge_source){ mem_strdup(word), -1 });
		return NULL;
	}
	char *values = strsep(&rest, "}");

	if (!rest)
		return error_usage("a series has no end; add a '}', and no blanks before it");
	for (int position = 0; values; position++) {
		char *spelling = mem_printf("%s%s%s", before, strsep(&values, ","), rest);

		vector_push(choice, (struct gauge_source){ spelling, position });
	}
	return NULL;
}

static struct error *take_choices(char *text, struct gauge_line *out)
{
	for (const char *joint = "or"; joint; joint = strtok_r(NULL, BLANKS, &text)) {
		if (strcasecmp(joint, "or") == 0)
			vector_push(&out->choices, (gauge_choice){ 0 });
		else if (strcmp(joint, "+") != 0)
			return error_usage("expected '+' or 'or' at '%.40s'", joint);

		char *word = strtok_r(text, BLANKS, &text);

		if (!word)
			return error_usage("expected a source at the end of the line");
		TRY(take_sources(word, vector_last(&out->choices)));
	}
	return NULL;
}

struct error *gauge_line_parse(const char *text, struct gauge_line *out)
{
	AUTO(free) char *copy = mem_strdup(text);
	char *sources = copy;
	char *head = strsep(&sources, "=");
	const char *name = strtok_r(head, BLANKS, &head);

	if (!name || !sources)
		return error_usage("expected `gauge NAME = SOURCE`");
	out->name = mem_strdup(name);
	for (const char *word; (word = strtok_r(NULL, BLANKS, &head));)
		TRY(take_trait(word, &out->traits));
	return take_choices(sources, out);
}

void gauge_line_deinit(struct gauge_line *line)
{
	vector_each (choice, &line->choices) {
		vector_each (source, choice)
			free(source->spelling);
		vector_free(choice);
	}
	vector_free(&line->choices);
	free(TAKE(line->name));
}
