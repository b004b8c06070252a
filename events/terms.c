#include "events/terms.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/suggest.h"
#include "events/generic.h"

struct term {
	const char *key;
	const char *value; // NULL for a bare word.
	bool is_applied;
};

struct terms {
	char *text;
	VECTOR(struct term) list;
};

static const char *const common_terms[] = { "name", "period", "freq" };
static const char *const config_words[] = { "config", "config1", "config2" };

static struct terms terms_split(const char *text)
{
	struct terms terms = { .text = mem_strdup(text) };

	for (char *rest = *text ? terms.text : NULL; rest;) {
		char *value = strsep(&rest, ",");
		const char *key = strsep(&value, "=");

		vector_push(&terms.list, (struct term){ key + strspn(key, " "), value, false });
	}
	return terms;
}

static void terms_deinit(struct terms *terms)
{
	free(terms->text);
	vector_free(&terms->list);
}

static bool terms_have(const struct terms *terms, const char *key)
{
	vector_each (term, &terms->list) {
		if (strcmp(term->key, key) == 0)
			return true;
	}
	return false;
}

static struct error *parse_number(const char *text, uint64_t *out)
{
	char *end;

	errno = 0;
	*out = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	if (!isdigit((unsigned char)*text) || *end || errno)
		return error_usage("'%s' is not a 64-bit number such as 60 or 0x3c", text);
	return NULL;
}

static struct error *set_name(const char *value, struct event *event)
{
	size_t length = value ? strlen(value) : 0;
	size_t quotes = length >= 2 && value[0] == '\'' && value[length - 1] == '\'';

	if (length == 2 * quotes)
		return error_usage("it needs a value, as in name=misses");
	event_rename(event, mem_copy(value + quotes, length - 2 * quotes));
	event->has_chosen_name = true;
	return NULL;
}

static struct error *set_rate(const struct term *term, struct perf_event_attr *attr)
{
	uint64_t rate = 0;

	if (term->value)
		TRY(parse_number(term->value, &rate));
	if (!rate || rate > INT64_MAX)
		return error_usage("it needs a value from 1 to 2^63-1, as in %s=1000", term->key);
	attr->freq = strcmp(term->key, "freq") == 0;
	attr->sample_period = rate;
	return NULL;
}

static char *layout_of(const struct pmu *pmu, const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(config_words); i++) {
		if (strcmp(key, config_words[i]) == 0)
			return mem_printf("%s:0-63", key);
	}
	return pmu_field_layout(pmu, key);
}

static struct error *unknown_term(const char *key, const struct pmu *pmu)
{
	struct suggestion nearest = { .typed = key };
	SCOPED(names_free) name_list names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(common_terms); i++)
		suggestion_offer(&nearest, common_terms[i]);
	if (!pmu)
		return suggestion_error(&nearest, "term", "it takes name, period and freq");
	for (size_t i = 0; i < ARRAY_SIZE(config_words); i++)
		suggestion_offer(&nearest, config_words[i]);
	pmu_fields(pmu, &names);
	pmu_aliases(pmu, &names);
	vector_each (name, &names)
		suggestion_offer(&nearest, *name);
	AUTO(free)
	char *advice = mem_printf("see the fields in %s/format, and `hwprof list %s/`", pmu->folder,
				  pmu->name);

	return suggestion_error(&nearest, "term", advice);
}

static struct error *set_field(const struct term *term, const char *layout, struct event *event)
{
	uint64_t value = 1;

	if (term->value)
		TRY(parse_number(term->value, &value));
	return pmu_layout_store(layout, value, &event->attr);
}

static struct error *apply_term(const struct term *term, const struct pmu *pmu, struct event *event)
{
	if (strcmp(term->key, "name") == 0)
		return error_wrap(set_name(term->value, event), "name");
	if (strcmp(term->key, "period") == 0 || strcmp(term->key, "freq") == 0)
		return error_wrap(set_rate(term, &event->attr), "%s", term->key);
	AUTO(free) char *layout = pmu ? layout_of(pmu, term->key) : NULL;

	if (!layout)
		return unknown_term(term->key, pmu);
	return error_wrap(set_field(term, layout, event), "%s", term->key);
}

// An alias leaves some fields to the user, by giving them the value "?".
static struct error *apply_alias(const char *text, const struct terms *given, const struct pmu *pmu,
				 struct event *event)
{
	SCOPED(terms_deinit) struct terms terms = terms_split(text);

	vector_each (term, &terms.list) {
		if (!term->value || strcmp(term->value, "?") != 0)
			TRY(apply_term(term, pmu, event));
		else if (!terms_have(given, term->key))
			return error_usage("it needs a value for %s; add %s=N", term->key,
					   term->key);
	}
	return NULL;
}

// Applies a bare word if it is an alias, or a core PMU's generic or raw event.
static struct error *apply_if_event(struct term *term, const struct terms *given,
				    const struct pmu *pmu, struct event *event)
{
	AUTO(free)
	char *alias = pmu_alias_terms(pmu, term->key) ?: pmu_generic_terms(pmu, term->key);
	struct perf_event_attr named = { 0 };

	if (alias) {
		term->is_applied = true;
		TRY(apply_alias(alias, given, pmu, event));
		return event->unit ? NULL : pmu_alias_measure(pmu, term->key, event);
	}
	if (generic_find_raw(term->key, &named)) {
		term->is_applied = true;
		event->attr.config = named.config;
	} else if (pmu->is_core && generic_find(term->key, &named) &&
		   named.type != PERF_TYPE_SOFTWARE) {
		term->is_applied = true;
		if (pmu->is_hybrid)
			generic_pin(event->attr.type, &named);
		event->attr.type = named.type;
		event->attr.config = named.config;
	}
	return NULL;
}

// Terms that set a whole config word go first, so that fields can refine it in any order.
static struct error *apply_whole_words(struct terms *terms, const struct pmu *pmu,
				       struct event *event)
{
	const char *chosen = NULL;

	vector_each (term, &terms->list) {
		if (!term->value) {
			TRY(apply_if_event(term, terms, pmu, event));
			if (term->is_applied && chosen)
				return error_usage("%s and %s are two events; list them apart",
						   chosen, term->key);
			if (term->is_applied)
				chosen = term->key;
		} else if (strncmp(term->key, "config", strlen("config")) == 0) {
			TRY(apply_term(term, pmu, event));
			term->is_applied = true;
		}
	}
	return NULL;
}

struct error *terms_apply(const char *text, const struct pmu *pmu, struct event *event)
{
	SCOPED(terms_deinit) struct terms terms = terms_split(text);
	uint32_t type = event->attr.type;

	if (terms_have(&terms, "period") && terms_have(&terms, "freq"))
		return error_usage("period and freq exclude each other; keep one");
	if (pmu)
		TRY(apply_whole_words(&terms, pmu, event));
	// A generic event's config is the kernel's own number, which has no fields.
	if (event->attr.type != type)
		pmu = NULL;
	vector_each (term, &terms.list) {
		if (!term->is_applied)
			TRY(apply_term(term, pmu, event));
	}
	return NULL;
}
