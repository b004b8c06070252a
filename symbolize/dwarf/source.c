#include "symbolize/dwarf/source.h"

#include <dwarf.h>
#include <sys/param.h>

#include "base/text.h"
#include "symbolize/dwarf/sections.h"
#include "symbolize/dwarf/source_names.h"
#include "symbolize/folded_name.h"
#include "symbolize/folding.h"

enum {
	LAST_TOMBSTONE = 1, // Linkers move the ranges of code that they discard to 0 or 1.
	NO_SCOPE = 0,
};

// A function, or an inlined copy of one, that holds a wanted address.
struct scope {
	uint32_t parent, depth;
	uint32_t function, call_file, call_line;
};

struct progress {
	const Dwarf_CU *unit; // The latest that claimed the address.
	uint32_t scope; // The innermost so far.
};

struct resolver {
	struct source_batch *batch;
	struct source_names names;
	struct symbols symbols; // Those at the queries, at least.
	struct progress *progress; // By query.
	VECTOR(uint32_t) hits; // The queries that find_hits() found.

	// Of the current unit.
	Dwarf_Die unit; // The skeleton, if it is split: that has the line table.
	VECTOR(uint32_t) wanted;
	size_t unresolved; // Wanted addresses for which no function is known yet.
	VECTOR(struct scope) scopes;
	uint64_t discarded_end;
};

static void resolver_deinit(struct resolver *resolver)
{
	source_names_deinit(&resolver->names);
	symbols_free(&resolver->symbols);
	free(resolver->progress);
	vector_free(&resolver->hits);
	vector_free(&resolver->wanted);
	vector_free(&resolver->scopes);
}

// gold leaves a discarded function at its offset in the discarded section, where live code may be.
static bool is_stray_function(const struct resolver *resolver, Dwarf_Die *die, uint64_t start)
{
	if (start >= resolver->discarded_end || dwarf_tag(die) != DW_TAG_subprogram)
		return false;

	const struct symbol *symbol = symbols_find(&resolver->symbols, start);

	return resolver->symbols.has_locals && (!symbol || symbol->function.start != start);
}

static void find_hits(struct resolver *resolver, Dwarf_Die *die)
{
	const struct source_batch *batch = resolver->batch;
	Dwarf_Addr base, start, end;

	resolver->hits.count = 0;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (start <= LAST_TOMBSTONE)
			resolver->discarded_end = MAX(resolver->discarded_end, end);
		if (start <= LAST_TOMBSTONE || is_stray_function(resolver, die, start))
			continue;
		for (size_t i = vector_count_up_to(&batch->queries, address, start - 1);
		     i < batch->queries.count && batch->queries.items[i].address < end; i++) {
			if (resolver->hits.count == batch->queries.count)
				return; // Only ranges that overlap could give more.
			vector_push(&resolver->hits, i);
		}
	}
}

static bool read_number(Dwarf_Die *die, unsigned name, Dwarf_Word *out)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), out) == 0;
}

static void read_call_site(struct resolver *resolver, Dwarf_Die *die, struct scope *scope)
{
	Dwarf_Files *files;
	Dwarf_Word file, line;

	if (!read_number(die, DW_AT_call_file, &file) ||
	    dwarf_getsrcfiles(&resolver->unit, &files, NULL))
		return;
	scope->call_file = source_file_name(&resolver->names, &resolver->unit,
					    dwarf_filesrc(files, file, NULL, NULL));
	if (read_number(die, DW_AT_call_line, &line))
		scope->call_line = line;
}

// Moves the addresses that the DIE holds from the parent into a new scope, or returns NO_SCOPE.
static uint32_t enter_scope(struct resolver *resolver, Dwarf_Die *die, uint32_t parent)
{
	struct scope scope = { parent, resolver->scopes.items[parent].depth + 1, 0, 0, 0 };
	uint32_t id = resolver->scopes.count;
	size_t moved = 0;

	find_hits(resolver, die);
	vector_each (hit, &resolver->hits) {
		struct progress *progress = &resolver->progress[*hit];

		if (progress->unit == resolver->unit.cu && progress->scope == parent) {
			progress->scope = id;
			moved++;
		}
	}
	if (!moved)
		return NO_SCOPE;
	if (parent == NO_SCOPE)
		resolver->unresolved -= moved;
	else if (resolver->batch->with_lines)
		read_call_site(resolver, die, &scope);
	// The last level allowed stands for all deeper ones, so it gets no name.
	if (scope.depth < MAX_SOURCE_LEVELS)
		scope.function = source_function_name(&resolver->names, die);
	vector_push(&resolver->scopes, scope);
	return id;
}

static void find_inlined(struct resolver *resolver, Dwarf_Die *die, uint32_t scope, unsigned depth)
{
	Dwarf_Die child;

	if (resolver->scopes.items[scope].depth == MAX_SOURCE_LEVELS ||
	    depth == 4 * MAX_SOURCE_LEVELS || dwarf_child(die, &child))
		return;
	do {
		int tag = dwarf_tag(&child);
		uint32_t inner = NO_SCOPE;

		if (tag == DW_TAG_inlined_subroutine)
			inner = enter_scope(resolver, &child, scope);
		else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			 tag == DW_TAG_catch_block)
			inner = scope;
		if (inner != NO_SCOPE)
			find_inlined(resolver, &child, inner, depth + 1);
	} while (dwarf_siblingof(&child, &child) == 0);
}

static bool may_hold_functions(int tag, bool thorough)
{
	switch (tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
		return true;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_subprogram:
	case DW_TAG_lexical_block:
	case DW_TAG_inlined_subroutine:
		return thorough;
	default:
		return false;
	}
}

static void find_functions(struct resolver *resolver, Dwarf_Die *die, bool thorough, unsigned depth)
{
	Dwarf_Die child;

	if (depth == MAX_SOURCE_LEVELS || dwarf_child(die, &child))
		return;
	do {
		int tag = dwarf_tag(&child);
		uint32_t scope = tag == DW_TAG_subprogram ? enter_scope(resolver, &child, NO_SCOPE)
							  : NO_SCOPE;

		if (scope != NO_SCOPE)
			find_inlined(resolver, &child, scope, 0);
		if (may_hold_functions(tag, thorough))
			find_functions(resolver, &child, thorough, depth + 1);
	} while (resolver->unresolved && dwarf_siblingof(&child, &child) == 0);
}

static struct source_level line_at(struct resolver *resolver, uint64_t address)
{
	struct source_level level = { 0 };
	int number;

	if (!resolver->batch->with_lines)
		return level;

	Dwarf_Line *line = dwarf_getsrc_die(&resolver->unit, address);

	if (line && dwarf_lineno(line, &number) == 0) {
		level.file = source_file_name(&resolver->names, &resolver->unit,
					      dwarf_linesrc(line, NULL, NULL));
		level.line = number;
	}
	return level;
}

static void answer(struct resolver *resolver, uint32_t index)
{
	struct source_batch *batch = resolver->batch;
	struct source_query *query = &batch->queries.items[index];
	const struct scope *scope = &resolver->scopes.items[resolver->progress[index].scope];
	struct source_level level = line_at(resolver, query->address);

	if (!scope->depth && !level.file)
		return;
	query->first = batch->levels.count;
	query->count = MAX(scope->depth, 1); // Assembly has lines, but may have no functions.
	vector_resize(&batch->levels, query->first + query->count);
	for (uint32_t depth = query->count; depth--;) {
		level.function = scope->function;
		batch->levels.items[query->first + depth] = level;
		level = (struct source_level){ 0, scope->call_file, scope->call_line };
		scope = &resolver->scopes.items[scope->parent];
	}
}

// Finds the unanswered queries that lie in the unit's ranges. False if there are none.
static bool claim_queries(struct resolver *resolver)
{
	resolver->wanted.count = 0;
	resolver->discarded_end = 0;
	find_hits(resolver, &resolver->unit);
	vector_each (hit, &resolver->hits) {
		struct progress *progress = &resolver->progress[*hit];

		if (resolver->batch->queries.items[*hit].count ||
		    progress->unit == resolver->unit.cu)
			continue;
		*progress = (struct progress){ resolver->unit.cu, NO_SCOPE };
		vector_push(&resolver->wanted, *hit);
	}
	resolver->unresolved = resolver->wanted.count;
	resolver->scopes.count = 0;
	vector_push(&resolver->scopes, (struct scope){ 0 });
	return resolver->wanted.count;
}

// Types and function bodies are most of a unit, and contain functions only for lambdas and the
// like. So they are searched in a second pass, for the addresses that the first did not find.
static void search_unit(struct resolver *resolver, Dwarf_Die *root)
{
	find_functions(resolver, root, false, 0);
	if (resolver->unresolved)
		find_functions(resolver, root, true, 0);
}

static bool holds_query(const void *context, uint64_t start, uint64_t size)
{
	const struct source_batch *batch = context;
	size_t count = vector_count_up_to(&batch->queries, address, start + size - 1);

	return count && batch->queries.items[count - 1].address >= start;
}

// Reads only the symbols at the queries, unless one is a cold part: its function may be anywhere.
static void read_symbols(struct resolver *resolver, const struct elf_file *file)
{
	struct symbols *symbols = &resolver->symbols;
	bool has_cold_part = false;

	symbols_add_some(symbols, file, holds_query, resolver->batch);
	vector_each (symbol, &symbols->list)
		has_cold_part |= text_ends_with(symbol->function.name, COLD_SUFFIX);
	if (has_cold_part) {
		symbols->list.count = 0;
		symbols_add_file(symbols, file);
	}
	symbols_sort(symbols);
}

// DWARF describes folded code as that of one function, which may not be the one that ran. So its
// answer is one level of which nothing is known.
static void answer_folded(struct resolver *resolver, struct elf_file *file)
{
	struct source_batch *batch = resolver->batch;
	SCOPED(folding_deinit)
	struct folding folding = { .symbols = &resolver->symbols, .debug = file };

	vector_each (query, &batch->queries) {
		const struct symbol *symbol = symbols_find(&resolver->symbols, query->address);

		if (!symbol || !name_is_folded(folding_name(&folding, symbol)))
			continue;
		query->first = batch->levels.count;
		query->count = 1;
		vector_push(&batch->levels, (struct source_level){ 0 });
	}
}

void source_resolve(struct build_files *files, struct source_batch *batch)
{
	Dwarf *dwarf = batch->queries.count ? build_files_dwarf(files) : NULL;
	SCOPED(resolver_deinit)
	struct resolver resolver = {
		.batch = batch,
		.names.strings = batch->strings,
		.progress = mem_array(batch->queries.count, sizeof(*resolver.progress)),
	};
	Dwarf_CU *unit = NULL;
	uint8_t type;

	if (!dwarf)
		return;
	read_symbols(&resolver, build_files_debug_file(files));
	answer_folded(&resolver, build_files_debug_file(files));
	// Each unit states its own ranges; clang writes no .debug_aranges.
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, &type, &resolver.unit, NULL)) {
		Dwarf_Die root = resolver.unit;

		if ((type != DW_UT_compile && type != DW_UT_skeleton) || !claim_queries(&resolver))
			continue;
		if (batch->with_lines)
			dwarf_move_discarded_lines(&resolver.unit);
		if (type == DW_UT_compile || build_files_split_unit(files, unit, &root))
			search_unit(&resolver, &root);
		vector_each (index, &resolver.wanted)
			answer(&resolver, *index);
	}
}

void source_batch_deinit(struct source_batch *batch)
{
	vector_free(&batch->queries);
	vector_free(&batch->levels);
}
