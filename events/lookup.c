#include "events/lookup.h"

#include <errno.h>
#include <string.h>

#include "base/suggest.h"
#include "events/breakpoint.h"
#include "events/generic.h"
#include "events/modifiers.h"
#include "events/terms.h"
#include "events/tracepoints.h"

// An entry without its modifiers.
struct request {
	const char *name;
	const char *terms; // NULL if it has no slashes.
};

void lookup_deinit(struct event_lookup *lookup)
{
	pmus_free(&lookup->pmus);
	listed_events_free(&lookup->listed);
	vendor_close(lookup->vendor);
}

static const pmu_list *pmus_of(struct event_lookup *lookup)
{
	if (!lookup->has_pmus)
		pmus_load(&lookup->pmus);
	lookup->has_pmus = true;
	return &lookup->pmus;
}

static struct error *need_vendor(struct event_lookup *lookup)
{
	return lookup->vendor ? NULL : vendor_open(&lookup->vendor);
}

static struct event *add_as_typed(event_list *out, struct request request)
{
	struct event *event = events_add(out, request.name);

	if (request.terms)
		event_rename(event, mem_printf("%s/%s/", request.name, request.terms));
	return event;
}

// "NAME,TERMS", as it would stand between a PMU's slashes.
static char *as_terms(struct request request)
{
	bool has_terms = request.terms && *request.terms;

	return has_terms ? mem_printf("%s,%s", request.name, request.terms)
			 : mem_strdup(request.name);
}

static struct error *add_in_pmu(const struct pmu *pmu, const char *terms, event_list *out)
{
	struct event *event = add_as_typed(out, (struct request){ pmu->name, terms });

	TRY(pmu_adopt(pmu, event));
	return terms_apply(terms, pmu, event);
}

// Adds an event whose type and config are known. With a PMU, it is for that kind of core only.
static struct error *add_encoded(struct request request, const struct perf_event_attr *encoded,
				 const struct pmu *pmu, event_list *out)
{
	AUTO(free) char *terms = as_terms(request);
	struct event *event =
		add_as_typed(out, pmu ? (struct request){ pmu->name, terms } : request);

	if (pmu)
		TRY(pmu_adopt(pmu, event));
	event->attr.type = encoded->type;
	event->attr.config = encoded->config;
	event->attr.config1 = encoded->config1;
	event->attr.config2 = encoded->config2;
	return request.terms ? terms_apply(request.terms, NULL, event) : NULL;
}

// With two kinds of core, a hardware event becomes one for each.
static struct error *add_generic(struct event_lookup *lookup, struct request request,
				 struct perf_event_attr attr, event_list *out)
{
	if (attr.type == PERF_TYPE_SOFTWARE)
		return add_encoded(request, &attr, NULL, out);
	const pmu_list *pmus = pmus_of(lookup);

	vector_each (pmu, pmus) {
		struct perf_event_attr pinned = attr;

		if (!pmu->is_hybrid)
			continue;
		AUTO(free) char *alias = pmu_generic_terms(pmu, request.name);
		AUTO(free) char *terms = as_terms(request);

		generic_pin(pmu_type(pmu), &pinned);
		TRY(alias ? add_in_pmu(pmu, terms, out) : add_encoded(request, &pinned, pmu, out));
	}
	return out->count ? NULL : add_encoded(request, &attr, NULL, out);
}

// Adds PMU/NAME,TERMS/ if the user's lists have that name for that PMU.
static struct error *find_listed_on(struct event_lookup *lookup, const struct pmu *pmu,
				    const char *terms, event_list *out)
{
	size_t length = strcspn(terms, ",");

	if (!lookup->has_listed)
		TRY(event_lists_load(&lookup->listed));
	lookup->has_listed = true;
	vector_each (listed, &lookup->listed) {
		if (strncasecmp(listed->name, terms, length) != 0 || listed->name[length] ||
		    !listed_event_is_on(listed, pmu))
			continue;
		if (!listed->terms)
			return error_new("it needs a register that hwprof cannot set");
		AUTO(free) char *all = mem_printf("%s%s", listed->terms, terms + length);
		struct event *event = add_as_typed(out, (struct request){ pmu->name, terms });

		TRY(pmu_adopt(pmu, event));
		return terms_apply(all, pmu, event);
	}
	return NULL;
}

static struct error *find_listed(struct event_lookup *lookup, struct request request,
				 event_list *out)
{
	const pmu_list *pmus = pmus_of(lookup);
	AUTO(free) char *terms = as_terms(request);

	vector_each (pmu, pmus)
		TRY(find_listed_on(lookup, pmu, terms, out));
	if (out->count == 1 && !out->items->cpus.count && !request.terms)
		event_rename(out->items, mem_strdup(request.name));
	return NULL;
}

// Whether the first term is a bare word that names no alias and no generic event.
static bool may_be_listed_name(const struct pmu *pmu, const char *terms)
{
	AUTO(free) char *first = mem_copy(terms, strcspn(terms, ","));

	return *first && !strchr(first, '=') && !pmu_has_alias(pmu, first) &&
	       !generic_find(first, &(struct perf_event_attr){ 0 });
}

static struct error *find_pmu(struct event_lookup *lookup, struct request request, event_list *out)
{
	const pmu_list *pmus = pmus_of(lookup);

	vector_each (pmu, pmus) {
		size_t before = out->count;

		if (!request.terms || !pmu_answers_to(pmu, request.name))
			continue;
		if (may_be_listed_name(pmu, request.terms))
			TRY(find_listed_on(lookup, pmu, request.terms, out));
		if (out->count == before)
			TRY(add_in_pmu(pmu, request.terms, out));
	}
	return NULL;
}

static struct error *find_alias(struct event_lookup *lookup, struct request request,
				event_list *out)
{
	const pmu_list *pmus = pmus_of(lookup);
	AUTO(free) char *terms = as_terms(request);
	bool is_hybrid = false;

	vector_each (pmu, pmus) {
		AUTO(free) char *alias = pmu_alias_terms(pmu, request.name);

		if (!alias)
			continue;
		TRY(add_in_pmu(pmu, terms, out));
		is_hybrid |= pmu->is_hybrid;
	}
	if (out->count == 1 && !is_hybrid && !request.terms)
		event_rename(out->items, mem_strdup(request.name));
	return NULL;
}

// The kinds of event whose names have no colon.
static struct error *find_plain(struct event_lookup *lookup, struct request request,
				event_list *out)
{
	struct perf_event_attr attr = { 0 };

	if (generic_find(request.name, &attr))
		return add_generic(lookup, request, attr, out);
	TRY(find_pmu(lookup, request, out));
	if (!out->count)
		TRY(find_alias(lookup, request, out));
	// Raw events come last, because an alias such as `read` also looks like one: r, 0xead.
	if (!out->count && generic_find_raw(request.name, &attr))
		return add_generic(lookup, request, attr, out);
	return NULL;
}

static bool may_be_tracepoint(const char *name)
{
	return strchr(name, ':') && strchr(name, ':') == strrchr(name, ':');
}

static struct error *find_tracepoints(struct request request, event_list *out)
{
	SCOPED(names_free) name_list names = { 0 };

	if (may_be_tracepoint(request.name))
		TRY(tracepoints_match(request.name, &names));
	vector_each (name, &names) {
		struct event *event = events_add(out, *name);

		TRY(tracepoint_describe(event));
		if (request.terms)
			TRY(terms_apply(request.terms, NULL, event));
	}
	return NULL;
}

static void gather_names(struct event_lookup *lookup, struct request request, name_list *out)
{
	const pmu_list *pmus = pmus_of(lookup);
	SCOPED(vendor_events_free) vendor_event_list vendors = { 0 };

	generic_names(out);
	vector_each (pmu, pmus) {
		if (request.terms)
			vector_push(out, mem_strdup(pmu->name));
		pmu_aliases(pmu, out);
	}
	if (may_be_tracepoint(request.name))
		error_free(tracepoints_match("*:*", out));
	vector_each (listed, &lookup->listed)
		vector_push(out, mem_strdup(listed->name));
	if (lookup->vendor)
		vendor_events(lookup->vendor, &vendors);
	vector_each (event, &vendors)
		vector_push(out, TAKE(event->name));
}

static struct error *unknown_event(struct event_lookup *lookup, struct request request,
				   const char *otherwise)
{
	struct suggestion nearest = { .typed = request.name };
	SCOPED(names_free) name_list names = { 0 };

	if (strcmp(request.name, "cpu") == 0)
		TRY(error_advise(pmus_need_core(pmus_of(lookup)),
				 "use a software event such as cpu-clock"));
	gather_names(lookup, request, &names);
	vector_each (name, &names)
		suggestion_offer(&nearest, *name);

	struct error *err =
		suggestion_error(&nearest, request.terms ? "PMU or event" : "event", otherwise);

	err->code = ENOENT;
	return err;
}

static struct error *add_vendor_event(struct event_lookup *lookup, struct request request,
				      event_list *out)
{
	const pmu_list *pmus = pmus_of(lookup);
	struct perf_event_attr attr = { 0 };
	AUTO(error_free) struct error *err = vendor_encode(lookup->vendor, request.name, &attr);

	if (err)
		return err->code == ENOENT ? unknown_event(lookup, request, err->message)
					   : TAKE(err);
	vector_each (pmu, pmus) {
		if ((pmu->is_hybrid || !pmu->is_core) && pmu_type(pmu) == attr.type)
			return add_encoded(request, &attr, pmu, out);
	}
	return add_encoded(request, &attr, NULL, out);
}

// SYSTEM:EVENT and EVENT:MASK look alike. So an unreadable tracefs is reported only if libpfm4 does
// not know the name either.
static struct error *find_qualified(struct event_lookup *lookup, struct request request,
				    event_list *out)
{
	AUTO(error_free) struct error *tracefs_failure = find_tracepoints(request, out);

	if (out->count)
		return TAKE(tracefs_failure);
	TRY(find_listed(lookup, request, out));
	if (out->count)
		return NULL;
	AUTO(error_free) struct error *vendor_failure = need_vendor(lookup);

	if (!vendor_failure && vendor_knows(lookup->vendor, request.name))
		return add_vendor_event(lookup, request, out);
	if (tracefs_failure)
		return TAKE(tracefs_failure);
	return unknown_event(lookup, request,
			     vendor_failure ? vendor_failure->message : "see `hwprof list`");
}

// Some of Intel's masks are spelt like a modifier, as in L2_LINES_IN:S.
static bool is_vendor_mask(struct event_lookup *lookup, const char *name, const char *word)
{
	SCOPED(events_free) event_list tracepoints = { 0 };
	AUTO(free) char *before = mem_copy(name, word - 1 - name);

	if (strpbrk(word, "ukhp"))
		return false;
	error_free(find_tracepoints((struct request){ before, NULL }, &tracepoints));
	if (tracepoints.count)
		return false;
	AUTO(error_free) struct error *unavailable = need_vendor(lookup);

	return !unavailable && vendor_has_mask(lookup->vendor, name, word);
}

static struct error *find_unslashed(struct event_lookup *lookup, const char *entry, event_list *out,
				    const char **modifiers)
{
	const char *first = strchrnul(entry, ':'), *last = strrchr(entry, ':');
	AUTO(free) char *word = mem_copy(entry, first - entry);

	*modifiers = *first ? first + 1 : first;
	TRY(find_plain(lookup, (struct request){ word, NULL }, out));
	if (out->count)
		return NULL;
	bool has_modifiers =
		last && modifiers_are_known(last + 1) && !is_vendor_mask(lookup, entry, last + 1);
	AUTO(free) char *name = has_modifiers ? mem_copy(entry, last - entry) : mem_strdup(entry);

	*modifiers = has_modifiers ? last + 1 : "";
	return find_qualified(lookup, (struct request){ name, NULL }, out);
}

struct error *lookup_entry(struct event_lookup *lookup, const char *entry, event_list *out,
			   const char **modifiers)
{
	const char *open = strchr(entry, '/');

	if (breakpoint_address_length(entry))
		return breakpoint_add(entry, out, modifiers);
	if (!open)
		return find_unslashed(lookup, entry, out, modifiers);
	const char *close = strchr(open + 1, '/');

	if (!close)
		return error_usage("its terms have no end; add a '/'");
	AUTO(free) char *name = mem_copy(entry, open - entry);
	AUTO(free) char *terms = mem_copy(open + 1, close - open - 1);
	struct request request = { name, terms };

	*modifiers = close + (close[1] == ':' ? 2 : 1);
	TRY(find_plain(lookup, request, out));
	return out->count ? NULL : find_qualified(lookup, request, out);
}
