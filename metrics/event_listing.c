#include "metrics/event_listing.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "events/generic.h"
#include "events/lists.h"
#include "events/open.h"
#include "events/pmu.h"
#include "events/tracepoints.h"
#include "events/vendor.h"
#include "metrics/catalog.h"
#include "metrics/support.h"

struct listing_query {
	const char *pattern, *kind;
	pmu_list pmus;
	struct event_listing *listing;
};

static bool matches(const char *pattern, const char *name)
{
	if (strpbrk(pattern, "*?["))
		return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
	return strcasestr(name, pattern);
}

static void offer(struct listing_query *query, const char *name, const char *description)
{
	if (!matches(query->pattern, name))
		return;
	struct event_listing_entry entry = { query->kind, mem_strdup(name),
					     mem_strdup(description) };

	vector_push(&query->listing->entries, entry);
}

// 0 if some kind of core counts it, or else an errno.
static int probe(const char *name)
{
	SCOPED(events_free) event_list events = { 0 };
	AUTO(error_free) struct error *err = events_parse(name, &events);
	int code = EINVAL;

	vector_each (event, &events) {
		event->attr.exclude_kernel = true;
		event->attr.exclude_hv = true;
		code = event_probe(&event->attr);
		if (!code)
			break;
	}
	return code;
}

// Only the kernel knows which of its generic events a CPU has, so each is opened.
static struct error *list_generic(struct listing_query *query, uint32_t type)
{
	SCOPED(names_free) name_list names = { 0 };
	bool has_any = false;

	generic_names(&names);
	vector_each (name, &names) {
		struct perf_event_attr attr = { 0 };

		if (!generic_find(*name, &attr) || attr.type != type)
			continue;
		int code = probe(*name);
		const char *other = generic_other_name(*name);
		AUTO(free) char *description = other ? mem_printf("Also %s", other) : NULL;

		if (event_is_denied(code)) {
			attr.exclude_kernel = true;
			return event_refusal(code, *name, &attr, 0);
		}
		if (!code)
			offer(query, *name, description ? description : "");
		has_any |= !code;
	}
	return has_any ? NULL : error_new("the kernel has none of them for this CPU");
}

static struct error *list_hardware(struct listing_query *query)
{
	TRY(pmus_need_core(&query->pmus));
	return list_generic(query, PERF_TYPE_HARDWARE);
}

static struct error *list_caches(struct listing_query *query)
{
	TRY(pmus_need_core(&query->pmus));
	return list_generic(query, PERF_TYPE_HW_CACHE);
}

static struct error *list_software(struct listing_query *query)
{
	return list_generic(query, PERF_TYPE_SOFTWARE);
}

static struct error *list_aliases(struct listing_query *query)
{
	bool has_any = false;

	vector_each (pmu, &query->pmus) {
		SCOPED(names_free) name_list aliases = { 0 };

		pmu_aliases(pmu, &aliases);
		vector_each (alias, &aliases) {
			AUTO(free) char *name = mem_printf("%s/%s/", pmu->name, *alias);
			AUTO(free) char *terms = pmu_alias_terms(pmu, *alias);

			offer(query, name, terms ? terms : "");
			has_any = true;
		}
	}
	return has_any ? NULL : error_new("no PMU in /sys/bus/event_source names any");
}

static struct error *list_tracepoints(struct listing_query *query)
{
	SCOPED(names_free) name_list names = { 0 };

	TRY(tracepoints_match("*:*", &names));
	vector_each (name, &names)
		offer(query, *name, "");
	return NULL;
}

static struct error *list_vendor(struct listing_query *query)
{
	AUTO(vendor_close) struct vendor *vendor = NULL;
	SCOPED(vendor_events_free) vendor_event_list events = { 0 };
	SCOPED(listed_events_free) listed_event_list listed = { 0 };

	// libpfm4 goes by the CPU's model, even where a hypervisor hides the counters.
	TRY(pmus_need_core(&query->pmus));
	TRY(event_lists_load(&listed));
	vector_each (event, &listed) {
		bool is_here = false;

		vector_each (pmu, &query->pmus)
			is_here |= event->terms && listed_event_is_on(event, pmu);
		if (is_here)
			offer(query, event->name, event->description);
	}
	if (listed.count)
		return NULL;
	TRY(vendor_open(&vendor));
	vendor_events(vendor, &events);
	vector_each (event, &events) {
		struct perf_event_attr attr;
		AUTO(error_free) struct error *unusable = vendor_encode(vendor, event->name, &attr);

		if (!unusable)
			offer(query, event->name, event->description ? event->description : "");
	}
	return events.count ? NULL
			    : error_new("libpfm4 does not know this CPU; set " EVENT_LISTS_VARIABLE
					" to a folder of perf's or the vendor's JSON event lists");
}

static const struct kind {
	const char *name, *short_name; // The latter as in `perf list`.
	struct error *(*list)(struct listing_query *query);
} kinds[] = {
	{ "hardware", "hw", list_hardware },
	{ "cache", "hwcache", list_caches },
	{ "software", "sw", list_software },
	{ "pmu", "pmu", list_aliases },
	{ "tracepoint", "tracepoint", list_tracepoints },
	{ "vendor", "pfm", list_vendor },
};

static const struct kind *kind_named(const char *name)
{
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (strcmp(name, kind->name) == 0 || strcmp(name, kind->short_name) == 0)
			return kind;
	}
	return NULL;
}

static void list_group(struct event_listing_group *entry)
{
	bool is_known[MAX_FORMULA_NAMES] = { false };
	AUTO(error_free) struct error *err = metric_group_load(entry->name, &entry->group);

	entry->is_undecided = !err && metric_group_is_system_wide(&entry->group);
	if (entry->is_undecided)
		return;
	if (!err)
		err = metric_group_probe(&entry->group, is_known);
	entry->is_available = !err || memchr(is_known, true, sizeof(is_known));
	entry->obstacle = err ? TAKE(err->message) : NULL;
}

static void list_groups(const char *pattern, struct event_listing *out)
{
	SCOPED(names_free) name_list names = { 0 };
	bool is_file = metric_catalog_has_suffix(pattern);

	if (is_file)
		vector_push(&names, mem_strdup(pattern));
	else
		metric_catalog_names(&names);
	vector_each (name, &names) {
		if (is_file || matches(pattern, *name))
			list_group(vector_push(
				&out->groups, (struct event_listing_group){ .name = TAKE(*name) }));
	}
}

void event_listing_take(const char *pattern, struct event_listing *out)
{
	const struct kind *only = kind_named(pattern);
	struct listing_query query = { .pattern = only ? "" : pattern, .listing = out };

	if (strcmp(pattern, "groups") == 0 || strcmp(pattern, "metricgroup") == 0) {
		list_groups("", out);
		return;
	}
	if (!only)
		list_groups(pattern, out);
	if (metric_catalog_has_suffix(pattern))
		return;
	pmus_load(&query.pmus);
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (only && kind != only)
			continue;
		query.kind = kind->name;
		AUTO(error_free) struct error *err = kind->list(&query);

		if (err)
			vector_push(&out->gaps,
				    (struct event_listing_gap){ kind->name, TAKE(err->message) });
	}
	pmus_free(&query.pmus);
}

void event_listing_deinit(struct event_listing *listing)
{
	vector_each (entry, &listing->entries) {
		free(entry->name);
		free(entry->description);
	}
	vector_each (gap, &listing->gaps)
		free(gap->reason);
	vector_each (entry, &listing->groups) {
		free(entry->name);
		metric_group_deinit(&entry->group);
		free(entry->obstacle);
	}
	vector_free(&listing->groups);
	vector_free(&listing->entries);
	vector_free(&listing->gaps);
}
