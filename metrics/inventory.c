#include "metrics/inventory.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "events/generic.h"
#include "events/open.h"
#include "events/pmu.h"
#include "events/tracepoints.h"
#include "events/vendor.h"
#include "metrics/catalog.h"
#include "metrics/support.h"

struct survey {
	const char *pattern, *kind;
	pmu_list pmus;
	struct inventory *inventory;
};

static bool matches(const char *pattern, const char *name)
{
	if (strpbrk(pattern, "*?["))
		return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
	return strcasestr(name, pattern);
}

static void offer(struct survey *survey, const char *name, const char *description)
{
	if (!matches(survey->pattern, name))
		return;
	struct inventory_entry entry = { survey->kind, mem_strdup(name), mem_strdup(description) };

	vector_push(&survey->inventory->entries, entry);
}

static struct error *need_core_pmu(const struct survey *survey)
{
	return pmus_need_core(&survey->pmus);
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
static struct error *survey_generic(struct survey *survey, uint32_t type)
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

		if (code == EACCES || code == EPERM || code == ENOSYS) {
			attr.exclude_kernel = true;
			return event_refusal(code, *name, &attr, 0);
		}
		if (!code)
			offer(survey, *name, description ? description : "");
		has_any |= !code;
	}
	return has_any ? NULL : error_new("the kernel has none of them for this CPU");
}

static struct error *survey_hardware(struct survey *survey)
{
	TRY(need_core_pmu(survey));
	return survey_generic(survey, PERF_TYPE_HARDWARE);
}

static struct error *survey_caches(struct survey *survey)
{
	TRY(need_core_pmu(survey));
	return survey_generic(survey, PERF_TYPE_HW_CACHE);
}

static struct error *survey_software(struct survey *survey)
{
	return survey_generic(survey, PERF_TYPE_SOFTWARE);
}

static struct error *survey_aliases(struct survey *survey)
{
	bool has_any = false;

	vector_each (pmu, &survey->pmus) {
		SCOPED(names_free) name_list aliases = { 0 };

		pmu_aliases(pmu, &aliases);
		vector_each (alias, &aliases) {
			AUTO(free) char *name = mem_printf("%s/%s/", pmu->name, *alias);
			AUTO(free) char *terms = pmu_alias_terms(pmu, *alias);

			offer(survey, name, terms ? terms : "");
			has_any = true;
		}
	}
	return has_any ? NULL : error_new("no PMU in /sys/bus/event_source names any");
}

static struct error *survey_tracepoints(struct survey *survey)
{
	SCOPED(names_free) name_list names = { 0 };

	TRY(tracepoints_match("*:*", &names));
	vector_each (name, &names)
		offer(survey, *name, "");
	return NULL;
}

static struct error *survey_vendor(struct survey *survey)
{
	AUTO(vendor_close) struct vendor *vendor = NULL;
	SCOPED(vendor_events_free) vendor_event_list events = { 0 };

	// libpfm4 goes by the CPU's model, even where a hypervisor hides the counters.
	TRY(need_core_pmu(survey));
	TRY(vendor_open(&vendor));
	vendor_events(vendor, &events);
	vector_each (event, &events) {
		struct perf_event_attr attr;
		AUTO(error_free) struct error *unusable = vendor_encode(vendor, event->name, &attr);

		if (!unusable)
			offer(survey, event->name, event->description ? event->description : "");
	}
	return events.count ? NULL : error_new("libpfm4 does not know this CPU; a newer one may");
}

static const struct kind {
	const char *name, *short_name; // The latter as in `perf list`.
	struct error *(*survey)(struct survey *survey);
} kinds[] = {
	{ "hardware", "hw", survey_hardware },
	{ "cache", "hwcache", survey_caches },
	{ "software", "sw", survey_software },
	{ "pmu", "pmu", survey_aliases },
	{ "tracepoint", "tracepoint", survey_tracepoints },
	{ "vendor", "pfm", survey_vendor },
};

static const struct kind *kind_named(const char *name)
{
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (strcmp(name, kind->name) == 0 || strcmp(name, kind->short_name) == 0)
			return kind;
	}
	return NULL;
}

static void survey_group(struct inventory_group *entry)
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

static void survey_groups(const char *pattern, struct inventory *out)
{
	SCOPED(names_free) name_list names = { 0 };
	bool is_file = metric_catalog_has_suffix(pattern);

	if (is_file)
		vector_push(&names, mem_strdup(pattern));
	else
		metric_catalog_names(&names);
	vector_each (name, &names) {
		if (is_file || matches(pattern, *name))
			survey_group(vector_push(&out->groups,
						 (struct inventory_group){ .name = TAKE(*name) }));
	}
}

void inventory_take(const char *pattern, struct inventory *out)
{
	const struct kind *only = kind_named(pattern);
	struct survey survey = { .pattern = only ? "" : pattern, .inventory = out };

	if (strcmp(pattern, "groups") == 0 || strcmp(pattern, "metricgroup") == 0) {
		survey_groups("", out);
		return;
	}
	if (!only)
		survey_groups(pattern, out);
	if (metric_catalog_has_suffix(pattern))
		return;
	pmus_load(&survey.pmus);
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (only && kind != only)
			continue;
		survey.kind = kind->name;
		AUTO(error_free) struct error *err = kind->survey(&survey);

		if (err)
			vector_push(&out->gaps,
				    (struct inventory_gap){ kind->name, TAKE(err->message) });
	}
	pmus_free(&survey.pmus);
}

void inventory_deinit(struct inventory *inventory)
{
	vector_each (entry, &inventory->entries) {
		free(entry->name);
		free(entry->description);
	}
	vector_each (gap, &inventory->gaps)
		free(gap->reason);
	vector_each (entry, &inventory->groups) {
		free(entry->name);
		metric_group_deinit(&entry->group);
		free(entry->obstacle);
	}
	vector_free(&inventory->groups);
	vector_free(&inventory->entries);
	vector_free(&inventory->gaps);
}
