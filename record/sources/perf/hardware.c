#include "record/sources/perf/hardware.h"

#include <string.h>

#include "base/suggest.h"
#include "base/text.h"
#include "events/pmu.h"

#define OTHER_ADDRESSES "`-d -e page-faults` and `-d -e mem:ADDRESS` give addresses on any machine"

static const struct branch_filter {
	const char *name;
	uint64_t bit;
} branch_filters[] = {
	{ "any", PERF_SAMPLE_BRANCH_ANY },
	{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
	{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ "call", PERF_SAMPLE_BRANCH_CALL },
	{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
	{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
	{ "cond", PERF_SAMPLE_BRANCH_COND },
	{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX },
	{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX },
	{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX },
	{ "u", PERF_SAMPLE_BRANCH_USER },
	{ "k", PERF_SAMPLE_BRANCH_KERNEL },
	{ "hv", PERF_SAMPLE_BRANCH_HV },
};

static struct error *add_branch_filter(const char *name, uint64_t *bits)
{
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(branch_filters); i++) {
		if (strcasecmp(name, branch_filters[i].name) == 0) {
			*bits |= branch_filters[i].bit;
			return NULL;
		}
		suggestion_offer(&nearest, branch_filters[i].name);
	}
	return suggestion_error(&nearest, "kind of branch",
				"there are any, any_call, any_ret, call, ind_call, ind_jmp, cond, "
				"abort_tx, in_tx and no_tx, and the levels u, k and hv");
}

struct error *branch_filter_parse(const char *list, uint64_t *out)
{
	AUTO(free) char *copy = mem_strdup(list);

	for (char *rest = copy; rest;)
		TRY(add_branch_filter(strsep(&rest, ","), out));
	if (!(*out & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		*out |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}

PRINTF_LIKE(2) static void add_to_list(char **list, const char *format, ...)
{
	AUTO(free) char *item = FORMATTED(format);

	text_append(list, ",", item);
}

struct error *memory_events_of_cpu(char **out)
{
	SCOPED(pmus_free) pmu_list pmus = { 0 };

	pmus_load(&pmus);
	vector_each (pmu, &pmus) {
		const char *name = pmu->name;

		// From Golden Cove on, the kernel takes mem-loads only in a group with this event.
		if (pmu_has_alias(pmu, "mem-loads-aux"))
			add_to_list(out, "{%s/mem-loads-aux/,%s/mem-loads/}:P", name, name);
		else if (pmu_has_alias(pmu, "mem-loads"))
			add_to_list(out, "%s/mem-loads/P", name);
		if (pmu_has_alias(pmu, "mem-stores"))
			add_to_list(out, "%s/mem-stores/P", name);
		if (strcmp(name, "ibs_op") == 0)
			add_to_list(out, "ibs_op//");
	}
	return *out ? NULL
		    : error_new("this machine cannot sample loads and stores, which takes Intel's "
				"PEBS or AMD's IBS; " OTHER_ADDRESSES);
}

static bool is_from_cpu(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
	       attr->type != PERF_TYPE_BREAKPOINT;
}

static bool is_precise(const struct event *event)
{
	return is_from_cpu(&event->attr) &&
	       (event->attr.precise_ip || (event->pmu && text_starts_with(event->pmu, "ibs_")));
}

static bool has_addresses(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type != PERF_TYPE_SOFTWARE)
		return attr->type == PERF_TYPE_BREAKPOINT || is_precise(event);
	return attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
	       attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
	       attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
}

void hardware_describe_samples(const struct record_settings *settings, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	// record/pipeline/precise.c needs the address at which the interrupt came.
	if (is_precise(event))
		attr->exclude_callchain_user = false;
	if (settings->branch_filter && is_from_cpu(attr)) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = settings->branch_filter;
	}
	if (settings->data_addresses && has_addresses(event))
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	if ((settings->latencies || settings->data_addresses) && is_precise(event))
		attr->sample_type |= PERF_SAMPLE_WEIGHT;
}

struct error *no_branch_records(void)
{
	return error_new("this machine cannot record such branches, which takes a hardware event "
			 "and Intel's LBR, AMD's from Zen 4 or Arm's BRBE; most virtual machines "
			 "hide them. Leave out -b and -j, or use -g for callers");
}

struct error *hardware_check_events(const struct record_settings *settings,
				    const event_list *events)
{
	bool branches = false, addresses = false, latencies = false;

	vector_each (event, events) {
		branches |= is_from_cpu(&event->attr);
		addresses |= has_addresses(event);
		latencies |= is_precise(event);
	}
	if (settings->branch_filter && !branches)
		return error_usage("only a hardware event comes with branches; leave out -e, or "
				   "name one such as cycles");
	if (settings->data_addresses && !addresses)
		return error_new("none of the events has data addresses, as a precise one such as "
				 "mem-loads:P does where the CPU offers it; " OTHER_ADDRESSES);
	if (settings->latencies && !latencies)
		return error_new("none of the events has latencies, as a precise one such as "
				 "mem-loads:P does where the CPU offers it; leave out -W");
	return NULL;
}
