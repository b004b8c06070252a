#include "symbolize/folding.h"

#include <string.h>

#include "base/text.h"
#include "symbolize/demangle.h"
#include "symbolize/folded_name.h"

enum {
	MAX_LIST_SIZE = 1 << 18
};

// One of the functions that the symbols at an address may stand for.
struct candidate {
	uint32_t key; // What its symbols have in common.
	const struct symbol *symbol;
	bool is_alias;
};

typedef INTERN(struct candidate) candidate_table;
typedef VECTOR(const char *) name_vector;

void folding_deinit(struct folding *folding)
{
	intern_free(&folding->known);
	strings_free(&folding->texts);
	intern_free(&folding->defined);
	intern_free(&folding->old_versions);
	intern_free(&folding->sharers);
}

// C++ makes every inline function and template weak.
static bool looks_like_alias(const struct symbol *symbol)
{
	const char *name = symbol->function.name;

	return symbol->is_versioned ||
	       (!looks_mangled(name) && (symbol->is_weak || name_is_reserved(name)));
}

// The same for foo and foo.localalias, and for the variants of a constructor or destructor.
static uint32_t identity_of(struct folding *folding, const struct symbol *symbol)
{
	AUTO(free) char *stem = demangle_stem(symbol->function.name);
	bool may_have_variants = text_starts_with(stem, "_Z") && !looks_like_rust(stem);
	AUTO(free) char *spelled = may_have_variants ? demangle(stem, DEMANGLE_PARAMETERS) : NULL;

	return strings_add(&folding->texts, spelled ?: stem);
}

static void add_candidate(struct folding *folding, candidate_table *candidates,
			  const struct symbol *symbol)
{
	struct candidate *candidate = intern_item(candidates, identity_of(folding, symbol));

	candidate->is_alias |= looks_like_alias(symbol);
	if (!candidate->symbol || symbol_is_better_alias(symbol, candidate->symbol))
		candidate->symbol = symbol;
}

static bool is_c_function(const struct candidate *candidate)
{
	return !candidate->is_alias && !looks_mangled(candidate->symbol->function.name);
}

static size_t count_c_functions(const candidate_table *candidates)
{
	size_t count = 0;

	vector_each (candidate, candidates)
		count += is_c_function(candidate);
	return count;
}

static void note_old_version(struct folding *folding, const struct symbol *symbol)
{
	if (symbol->rank == RANK_OLD_VERSION)
		intern_id(&folding->old_versions,
			  strings_add(&folding->texts, symbol->function.name));
}

// A name with several versions is given to each by an alias. Only GNU ld marks the newest as one.
static void drop_newest_versions(struct folding *folding, candidate_table *candidates)
{
	if (count_c_functions(candidates) < 2)
		return;
	if (!folding->has_read_old_versions) {
		vector_each (symbol, &folding->symbols->list)
			note_old_version(folding, symbol);
		vector_each (symbol, &folding->symbols->others)
			note_old_version(folding, symbol);
	}
	folding->has_read_old_versions = true;
	vector_each (candidate, candidates)
		candidate->is_alias |=
			intern_find(&folding->old_versions, candidate->key) != INTERN_NONE;
}

static bool is_global(const struct symbol *symbol)
{
	return symbol->rank <= RANK_GLOBAL || symbol->was_global;
}

// A compiler keeps the addresses of global C functions apart, so only a linker can fold them.
static void keep_one_global(candidate_table *candidates)
{
	struct candidate *kept = NULL;

	vector_each (candidate, candidates) {
		if (!is_c_function(candidate) || !is_global(candidate->symbol))
			continue;
		if (kept && symbol_is_better_alias(candidate->symbol, kept->symbol)) {
			kept->is_alias = true;
			kept = NULL;
		}
		candidate->is_alias = kept;
		kept = kept ?: candidate;
	}
}

static void read_defined(struct folding *folding)
{
	size_t units = definitions_read(folding->debug, &folding->texts, &folding->defined);

	// A linker may have folded in a function of a file that was compiled without -g.
	if (folding->symbols->has_folding_linker && units < folding->symbols->source_count)
		intern_clear(&folding->defined);
}

static bool is_defined(struct folding *folding, const struct candidate *candidate)
{
	if (!folding->has_read_defined && folding->debug)
		read_defined(folding);
	folding->has_read_defined = true;
	return intern_find(&folding->defined, candidate->key) != INTERN_NONE;
}

// DWARF describes each function of the source, folded or not, but no alias.
static void keep_defined(struct folding *folding, candidate_table *candidates)
{
	bool has_defined = false;

	if (count_c_functions(candidates) < 2)
		return;
	vector_each (candidate, candidates)
		has_defined |= is_c_function(candidate) && is_defined(folding, candidate);
	vector_each (candidate, candidates) {
		if (has_defined && is_c_function(candidate))
			candidate->is_alias = !is_defined(folding, candidate);
	}
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static const char *keep_text(struct folding *folding, const char *text)
{
	return strings_text(&folding->texts, strings_add(&folding->texts, text));
}

// Sorted, so that the name does not depend on which copy was kept.
static const char *join(struct folding *folding, name_vector *names)
{
	SCOPED(vector_free) byte_buffer list = { 0 };

	vector_sort(names, compare_names);
	vector_each (name, names) {
		if (list.count < MAX_LIST_SIZE)
			folded_name_append(&list, *name);
	}
	return keep_text(folding, (const char *)list.items);
}

static const char *name_shared_address(struct folding *folding, const struct symbol *symbol)
{
	SCOPED(intern_free) candidate_table candidates = { 0 };
	SCOPED(vector_free) name_vector names = { 0 };

	// The symbol of an ifunc lies at its resolver.
	if (!symbol->is_sized || symbols_ifunc_at(folding->symbols, symbol))
		return symbol->function.name;
	add_candidate(folding, &candidates, symbol);
	for (uint32_t i = 0; i < symbol->other_count; i++) {
		const struct symbol *other =
			&folding->symbols->others.items[symbol->first_other + i];

		if (other->is_sized && other->function.size == symbol->function.size)
			add_candidate(folding, &candidates, other);
	}
	if (!folding->symbols->has_folding_linker)
		keep_one_global(&candidates);
	drop_newest_versions(folding, &candidates);
	keep_defined(folding, &candidates);
	vector_each (candidate, &candidates) {
		if (!candidate->is_alias)
			vector_push(&names, candidate->symbol->function.name);
	}
	return names.count > 1 ? join(folding, &names) : symbol->function.name;
}

static const char *name_whole(struct folding *folding, const struct symbol *symbol)
{
	if (!symbol->other_count)
		return symbol->function.name;

	__auto_type known = intern_item(&folding->known, symbol->function.start);

	if (!known->name)
		known->name = name_shared_address(folding, symbol);
	return known->name;
}

static const struct symbol **sharer_slot(struct folding *folding, const char *name,
					 const char *file)
{
	return &intern_item(&folding->sharers, { strings_add(&folding->texts, name),
						 strings_add(&folding->texts, file ?: "") })
			->symbol;
}

static void read_sharers(struct folding *folding)
{
	const struct symbols *symbols = folding->symbols;

	folding->has_read_sharers = true;
	vector_each (symbol, &symbols->list) {
		for (uint32_t i = 0; i < symbol->other_count; i++) {
			const struct function *other =
				&symbols->others.items[symbol->first_other + i].function;

			if (strcmp(other->name, symbol->function.name) == 0)
				continue;
			*sharer_slot(folding, other->name, other->file) = symbol;
			*sharer_slot(folding, symbol->function.name, symbol->function.file) =
				symbol;
		}
	}
}

// A compiler splits off the cold part after folding, and names it for the copy that it kept.
static const char *name_cold_part(struct folding *folding, const struct function *part)
{
	AUTO(free) char *whole = mem_copy(part->name, strlen(part->name) - strlen(COLD_SUFFIX));

	if (!folding->has_read_sharers)
		read_sharers(folding);

	const struct symbol *owner =
		*sharer_slot(folding, whole, part->file) ?: *sharer_slot(folding, whole, NULL);
	const char *list = owner ? name_whole(folding, owner) : "";
	AUTO(free) char *name = name_is_folded(list) ? mem_printf("%s" COLD_SUFFIX, list) : NULL;

	return name ? keep_text(folding, name) : part->name;
}

const char *folding_name(struct folding *folding, const struct symbol *symbol)
{
	const char *name = name_whole(folding, symbol);

	if (name_is_folded(name) || !text_ends_with(name, COLD_SUFFIX))
		return name;
	return name_cold_part(folding, &symbol->function);
}
