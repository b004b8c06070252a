#include "profile/filter.h"

#include <string.h>

bool filter_looks_at_paths(const struct filter *filter)
{
	const pattern_list *patterns = filter->patterns;

	return patterns[FILTER_FOCUS].count || patterns[FILTER_IGNORE].count ||
	       patterns[FILTER_CHARGE_TO].count;
}

bool filter_names_functions(const struct filter *filter)
{
	return filter_looks_at_paths(filter) || filter->patterns[FILTER_SYMBOLS].count;
}

void filter_use_fields(struct filter *filter, unsigned fields)
{
	// The loader keeps processes apart in any case, which is enough for --pid.
	if (filter->tids.count)
		fields |= FIELD_THREAD;
	if (fields & FIELDS_OF_BOTH_SIDES) {
		filter->detail = VIEW_STACKS;
		filter->query.keep_waits = true;
	}
	filter->query.unused_fields = ~fields;
	filter_use_details(filter, fields);
}

void filter_use_details(struct filter *filter, unsigned fields)
{
	filter->query.details |= fields & FIELDS_OF_DETAIL;
	if (filter->query.details && filter->detail == VIEW_FLAT_INCLUSIVE)
		filter->detail = VIEW_CALL_PATHS;
}

void filter_deinit(struct filter *filter)
{
	for (size_t kind = 0; kind < FILTER_KIND_LIMIT; kind++) {
		vector_each (pattern, &filter->patterns[kind]) {
			if (pattern->regex)
				regfree(pattern->regex);
			free(pattern->regex);
			free(pattern->text);
		}
		vector_free(&filter->patterns[kind]);
	}
	vector_free(&filter->query.cpus);
	vector_free(&filter->pids);
	vector_free(&filter->tids);
}

static size_t first_name_length(const char *names)
{
	size_t length = 0;

	for (int depth = 0; names[length] && (names[length] != ',' || depth > 0); length++) {
		if (strchr("<([{", names[length]))
			depth++;
		else if (strchr(">)]}", names[length]))
			depth--;
	}
	return length;
}

void patterns_add_names(pattern_list *patterns, const char *names)
{
	do {
		size_t length = first_name_length(names);

		vector_push(patterns, (struct pattern){ .text = mem_copy(names, length) });
		names += length;
	} while (*names++);
}

struct error *patterns_add_regex(pattern_list *patterns, const char *expression)
{
	AUTO(free) regex_t *regex = mem_zalloc(sizeof(*regex));
	int code = regcomp(regex, expression, REG_EXTENDED | REG_NOSUB);

	if (code) {
		char reason[128];

		regerror(code, regex, reason, sizeof(reason));
		return error_usage("'%s' is not a regular expression: %s; put \\ before a "
				   "character that is meant literally",
				   expression, reason);
	}
	vector_push(patterns,
		    (struct pattern){ .text = mem_strdup(expression), .regex = TAKE(regex) });
	return NULL;
}

bool patterns_match(pattern_list *patterns, const char *name)
{
	bool any = false;

	vector_each (pattern, patterns) {
		// A name pasted from a report matches itself, whatever it means as an expression.
		if (strcmp(pattern->text, name) == 0 ||
		    (pattern->regex && regexec(pattern->regex, name, 0, NULL, 0) == 0))
			any = pattern->has_matched = true;
	}
	return any;
}
