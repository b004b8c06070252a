#include "metrics/formula_set.h"

#include <string.h>

#include "base/suggest.h"

#define BLANKS " \t"

enum {
	ELAPSED_SLOT = 0
};

static const char *const reserved_words[] = { "and", "or", "min", "max", "if" };

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

// The name is not yet one of the set's, so that its own formula cannot use it.
static struct error *take_new_name(const struct formula_set *set, const char **at, char **out)
{
	size_t length = formula_name_length(*at);

	if (!length)
		return error_usage("expected a name of letters, digits and '_' at '%.40s'", *at);
	*out = mem_copy(*at, length);
	*at = skip_blanks(*at + length);
	vector_each (name, &set->names) {
		if (strcasecmp(*name, *out) == 0)
			return error_usage("'%s' is already defined; choose another name", *out);
	}
	for (size_t i = 0; i < ARRAY_SIZE(reserved_words); i++) {
		if (strcasecmp(reserved_words[i], *out) == 0)
			return error_usage("'%s' has a meaning in formulas; choose another name",
					   *out);
	}
	if (set->names.count == MAX_FORMULA_NAMES)
		return error_usage("a group has at most %d names; split it", MAX_FORMULA_NAMES);
	return NULL;
}

static size_t add_name(struct formula_set *set, char *name)
{
	vector_push(&set->names, name);
	return set->names.count - 1;
}

static struct error *take_quoted(const char **at, char **out)
{
	const char *end = **at == '"' ? strchr(*at + 1, '"') : NULL;

	if (!end || end == *at + 1)
		return error_usage("expected words between two \" at '%.40s'", *at);
	*out = mem_copy(*at + 1, end - *at - 1);
	*at = skip_blanks(end + 1);
	return NULL;
}

static struct error *take_equals(const char **at)
{
	if (**at != '=')
		return **at ? error_usage("expected '=' at '%.40s'", *at)
			    : error_usage("expected '=' at the end of the line");
	*at = skip_blanks(*at + 1);
	return NULL;
}

static struct error *take_formula(const struct formula_set *set, const char *at,
				  struct formula *out)
{
	TRY(take_equals(&at));
	return formula_parse(at, set->names.items, set->names.count, out);
}

static struct error *add_event(struct formula_set *set, const char *at)
{
	AUTO(free) char *name = NULL;

	TRY(take_new_name(set, &at, &name));
	TRY(take_equals(&at));
	if (!*at)
		return error_usage("expected an event after '='; see `hwprof list`");
	vector_push(&set->inputs,
		    (struct formula_input){ add_name(set, TAKE(name)), mem_strdup(at) });
	return NULL;
}

static struct error *add_let(struct formula_set *set, const char *at)
{
	AUTO(free) char *name = NULL;
	struct formula formula = { 0 };

	TRY(take_new_name(set, &at, &name));
	TRY(take_formula(set, at, &formula));
	vector_push(&set->definitions,
		    (struct formula_definition){ add_name(set, TAKE(name)), formula });
	return NULL;
}

static struct error *add_metric(struct formula_set *set, const char *at)
{
	AUTO(free) char *name = NULL;
	AUTO(free) char *label = NULL;
	struct formula formula = { 0 };

	TRY(take_new_name(set, &at, &name));
	TRY(take_quoted(&at, &label));
	AUTO(free) char *unit = mem_copy(at, strcspn(at, "=" BLANKS));

	TRY(take_formula(set, skip_blanks(at + strlen(unit)), &formula));
	size_t slot = add_name(set, TAKE(name));

	vector_push(&set->definitions, (struct formula_definition){ slot, formula });
	vector_push(&set->metrics,
		    (struct metric){ set->names.items[slot], TAKE(label), TAKE(unit), slot });
	return NULL;
}

static struct error *add_verdict(struct formula_set *set, const char *at)
{
	AUTO(free) char *words = NULL;
	struct formula condition = { 0 };

	TRY(take_quoted(&at, &words));
	TRY(take_formula(set, at, &condition));
	vector_push(&set->verdicts, (struct formula_verdict){ TAKE(words), condition });
	return NULL;
}

static const struct statement {
	const char *keyword;
	struct error *(*add)(struct formula_set *set, const char *at);
} statements[] = {
	{ "event", add_event },
	{ "let", add_let },
	{ "metric", add_metric },
	{ "verdict", add_verdict },
};

struct error *formula_set_add(struct formula_set *set, const char *keyword, const char *rest)
{
	struct suggestion nearest = { .typed = keyword };

	if (!set->names.count)
		add_name(set, mem_strdup("elapsed"));
	for (size_t i = 0; i < ARRAY_SIZE(statements); i++) {
		if (strcasecmp(keyword, statements[i].keyword) == 0)
			return statements[i].add(set, skip_blanks(rest));
		suggestion_offer(&nearest, statements[i].keyword);
	}
	return suggestion_error(
		&nearest, "keyword",
		"a line starts with summary, about, for, set, event, let, metric, verdict, "
		"needs or gauge");
}

struct error *formula_set_parse(const char *text, struct formula_set *out)
{
	if (strlen(text) > MAX_FORMULA_TEXT)
		return error_new("they are longer than %d bytes", MAX_FORMULA_TEXT);
	AUTO(free) char *copy = mem_strdup(text);
	char *rest = copy;

	for (unsigned number = 1; rest; number++) {
		char *line = strsep(&rest, "\n");
		const char *keyword = strsep(&line, BLANKS);

		if (*keyword)
			TRY(error_wrap(formula_set_add(out, keyword, line ? line : ""), "line %u",
				       number));
	}
	return NULL;
}

void formula_set_deinit(struct formula_set *set)
{
	vector_each (name, &set->names)
		free(*name);
	vector_each (input, &set->inputs)
		free(input->event);
	vector_each (definition, &set->definitions)
		formula_deinit(&definition->formula);
	vector_each (metric, &set->metrics) {
		free(metric->label);
		free(metric->unit);
	}
	vector_each (verdict, &set->verdicts) {
		free(verdict->words);
		formula_deinit(&verdict->condition);
	}
	vector_free(&set->names);
	vector_free(&set->inputs);
	vector_free(&set->definitions);
	vector_free(&set->metrics);
	vector_free(&set->verdicts);
}

const char *formula_set_evaluate(const struct formula_set *set, const double *counts,
				 double elapsed_seconds, double *values)
{
	double slots[MAX_FORMULA_NAMES];

	slots[ELAPSED_SLOT] = elapsed_seconds;
	vector_each (input, &set->inputs)
		slots[input->slot] = *counts++;
	vector_each (definition, &set->definitions)
		slots[definition->slot] = formula_evaluate(&definition->formula, slots);
	for (size_t i = 0; i < set->metrics.count; i++)
		values[i] = slots[set->metrics.items[i].slot];
	vector_each (verdict, &set->verdicts) {
		if (formula_evaluate(&verdict->condition, slots) > 0)
			return verdict->words;
	}
	return NULL;
}

bool formula_set_can_derive(const struct formula_set *set, size_t metric, const bool *has_input,
			    bool has_elapsed)
{
	bool is_needed[MAX_FORMULA_NAMES] = { false };

	is_needed[set->metrics.items[metric].slot] = true;
	// A formula uses only earlier names, so one pass backwards reaches them all.
	for (size_t i = set->definitions.count; i--;) {
		const struct formula_definition *definition = &set->definitions.items[i];

		if (is_needed[definition->slot])
			formula_mark_names(&definition->formula, is_needed);
	}
	for (size_t i = 0; i < set->inputs.count; i++) {
		if (is_needed[set->inputs.items[i].slot] && !has_input[i])
			return false;
	}
	return has_elapsed || !is_needed[ELAPSED_SLOT];
}
