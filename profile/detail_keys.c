#include "profile/detail_keys.h"

#include <inttypes.h>

#include "base/file.h"
#include "format/sample_details.h"
#include "profile/data_source.h"

static struct sample_detail detail_of(const struct view *view, struct sample_context context)
{
	return profile_detail(view->profile, context.detail_plus_one);
}

static uint32_t unknown(const struct view *view)
{
	return strings_add(&view->profile->strings, UNKNOWN_NAME);
}

static uint32_t core_of(const struct view *view, struct sample_context context)
{
	return detail_of(view, context).core ?: unknown(view);
}

static uint32_t dso_from_of(const struct frame *frame)
{
	return frame->key.object_name;
}

static uint32_t symbol_from_of(const struct frame *frame)
{
	return frame->key.label;
}

// Or NO_ID.
static uint32_t target_function(const struct view *view, struct sample_context context)
{
	uint32_t target = detail_of(view, context).target;

	return target == NO_ID ? NO_ID : view->profile->locations.items[target].function;
}

static uint32_t dso_to_of(const struct view *view, struct sample_context context)
{
	uint32_t function = target_function(view, context);

	if (function == NO_ID)
		return unknown(view);
	return name_object(view->profile, view->profile->functions.items[function].key.object);
}

static uint32_t symbol_to_of(const struct view *view, struct sample_context context)
{
	uint32_t function = target_function(view, context);

	return function == NO_ID ? unknown(view) : view->function_names[function].label;
}

static uint32_t mispredict_of(const struct view *view, struct sample_context context)
{
	uint32_t prediction = detail_of(view, context).prediction;

	return strings_add(&view->profile->strings, prediction & BRANCH_MISPREDICTED ? "Y"
						    : prediction		     ? "N"
										     : "N/A");
}

static uint32_t cycles_of(const struct view *view, struct sample_context context)
{
	uint32_t cycles = detail_of(view, context).latency;

	return cycles ? profile_add_text(view->profile, "%" PRIu32, cycles) : unknown(view);
}

static uint32_t part_of_source(const struct view *view, struct sample_context context,
			       char *(*describe)(uint64_t source))
{
	AUTO(free) char *text = describe(detail_of(view, context).source);

	return strings_add(&view->profile->strings, text);
}

static uint32_t mem_of(const struct view *view, struct sample_context context)
{
	return part_of_source(view, context, data_source_level);
}

static uint32_t snoop_of(const struct view *view, struct sample_context context)
{
	return part_of_source(view, context, data_source_snoop);
}

static uint32_t tlb_of(const struct view *view, struct sample_context context)
{
	return part_of_source(view, context, data_source_tlb);
}

// From one power of two to the next.
static uint32_t latency_of(const struct view *view, struct sample_context context)
{
	uint32_t latency = detail_of(view, context).latency;

	if (!latency)
		return unknown(view);
	uint64_t least = UINT32_C(1) << (31 - __builtin_clz(latency));

	return profile_add_text(view->profile, "%" PRIu64 "-%" PRIu64, least, 2 * least - 1);
}

uint32_t name_variable(const struct view *view, const struct sample_detail *detail)
{
	if (!detail->variable)
		return unknown(view);
	return name_symbol(view->profile, view_text(view, detail->variable), view->keeps_mangled);
}

uint32_t name_data_mapping(const struct view *view, const struct sample_detail *detail)
{
	const char *path = view_text(view, detail->mapping);

	return strings_add(&view->profile->strings, *path == '[' ? path : path_base(path))
		       ?: unknown(view);
}

static uint32_t symbol_daddr_of(const struct view *view, struct sample_context context)
{
	struct sample_detail detail = detail_of(view, context);

	return name_variable(view, &detail);
}

static uint32_t dso_daddr_of(const struct view *view, struct sample_context context)
{
	struct sample_detail detail = detail_of(view, context);

	return name_data_mapping(view, &detail);
}

static uint32_t dcacheline_of(const struct view *view, struct sample_context context)
{
	uint64_t line = detail_of(view, context).address;

	return line ? profile_add_text(view->profile, "%#" PRIx64, line) : unknown(view);
}

static const struct sort_key detail_keys[] = {
	{ .name = "core", .title = "Core", .of_context = core_of, .fields = FIELD_CORE },
	{ .name = "dso_from",
	  .title = "From Object",
	  .of_frame = dso_from_of,
	  .fields = FIELD_BRANCH | FIELD_OBJECT },
	{ .name = "symbol_from",
	  .title = "From Symbol",
	  .of_frame = symbol_from_of,
	  .fields = FIELD_BRANCH | FIELD_FUNCTION },
	{ .name = "dso_to", .title = "To Object", .of_context = dso_to_of, .fields = FIELD_BRANCH },
	{ .name = "symbol_to",
	  .title = "To Symbol",
	  .of_context = symbol_to_of,
	  .fields = FIELD_BRANCH },
	{ .name = "mispredict",
	  .title = "Mispredicted",
	  .of_context = mispredict_of,
	  .fields = FIELD_BRANCH },
	{ .name = "cycles",
	  .title = "Cycles",
	  .is_number = true,
	  .of_context = cycles_of,
	  .fields = FIELD_BRANCH | FIELD_BRANCH_CYCLES },
	{ .name = "mem",
	  .title = "Memory Access",
	  .of_context = mem_of,
	  .fields = FIELD_DATA_SOURCE },
	{ .name = "snoop", .title = "Snoop", .of_context = snoop_of, .fields = FIELD_DATA_SOURCE },
	{ .name = "tlb", .title = "TLB Access", .of_context = tlb_of, .fields = FIELD_DATA_SOURCE },
	{ .name = "latency",
	  .title = "Cycles",
	  .is_number = true,
	  .of_context = latency_of,
	  .fields = FIELD_DATA_SOURCE },
	{ .name = "symbol_daddr",
	  .title = "Variable",
	  .of_context = symbol_daddr_of,
	  .fields = FIELD_DATA_NAMES },
	{ .name = "dso_daddr",
	  .title = "Mapping",
	  .of_context = dso_daddr_of,
	  .fields = FIELD_DATA_NAMES },
	{ .name = "dcacheline",
	  .title = "Cache Line",
	  .is_number = true,
	  .of_context = dcacheline_of,
	  .fields = FIELD_CACHE_LINE },
};

const struct sort_key *detail_key_at(size_t index)
{
	return index < ARRAY_SIZE(detail_keys) ? &detail_keys[index] : NULL;
}
