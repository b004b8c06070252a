// How functions are named. The parts into which a compiler split a function (foo.cold, foo.part.0)
// are first joined into one symbol, which is demangled. Symbols of one object that then print alike
// get longer labels until they differ: with parameters, then with their file, then with a number.
// Those of scripts get their file's name, then their first line, then the whole path.
#include "profile/names.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "symbolize/demangle.h"
#include "symbolize/folded_name.h"

// A function as its author sees it, which the compiler may have split into several.
struct source_symbol {
	struct {
		uint64_t start; // 0 where the address does not tell two of one name apart.
		uint32_t object, stem, file, padding;
	} key;
	struct function_name name;
	bool is_literal; // The stem is not to be demangled.
};

// The symbols that a part, such as foo.cold, may belong to.
struct owner {
	struct {
		uint32_t object, stem, file;
	} key;
	uint32_t symbol, count;
};

struct label_use {
	struct {
		uint32_t object, label;
	} key;
	uint32_t count, numbered;
};

typedef VECTOR(struct source_symbol *) symbol_list;

struct namer {
	struct profile *profile;
	bool keep_mangled;
	INTERN(struct source_symbol) symbols;
	INTERN(struct owner) owners;
	INTERN(struct label_use) uses;
};

static uint32_t shorten(struct profile *profile, uint32_t name)
{
	const char *text = profile_text(profile, name);
	AUTO(free) char *shown = name_is_folded(text) ? folded_name_shorten(text) : NULL;

	return shown ? strings_add(&profile->strings, shown) : name;
}

uint32_t name_symbol(struct profile *profile, const char *symbol, bool keep_mangled)
{
	if (keep_mangled)
		return shorten(profile, strings_add(&profile->strings, symbol));

	AUTO(free) char *stem = demangle_stem(symbol);
	AUTO(free) char *name = demangle(stem, DEMANGLE_NAME);

	return shorten(profile, strings_add(&profile->strings, name));
}

uint32_t name_object(struct profile *profile, uint32_t object)
{
	const struct profile_object *row = &profile->objects.items[object];
	const char *path = profile_text(profile, row->key.path);
	const char *name = row->key.kind == OBJECT_FILE ? path_base(path) : path;

	return row->shown_as ?: strings_add(&profile->strings, *name ? name : UNKNOWN_NAME);
}

uint32_t name_thread(struct profile *profile, uint32_t thread)
{
	const struct profile_thread *row = &profile->threads.items[thread];

	return row->name ? row->name
			 : profile_add_text(profile, ":%" PRId32, (int32_t)row->key.tid);
}

uint32_t name_process(struct profile *profile, const struct trace_process *process)
{
	if (!process->arguments.size)
		return strings_add(&profile->strings,
				   *process->name ? process->name : UNKNOWN_NAME);

	AUTO(free) char *line = text_command_line(process->arguments);

	return strings_add(&profile->strings, line);
}

static uint32_t stand_in_name(struct profile *profile, const struct profile_function *function)
{
	uint32_t object = function->key.object;
	uint64_t address = function->key.start;
	char name[NAME_MAX + sizeof("+0xffffffffffffffff")];

	if (!function->key.size)
		return strings_add(&profile->strings, UNKNOWN_NAME);
	profile_elf_address(profile, object, function->key.start, &address);
	// No file has a longer name, and each function gets a copy.
	snprintf(name, sizeof(name), "%.*s+0x%" PRIx64, NAME_MAX,
		 profile_text(profile, name_object(profile, object)), address);
	return strings_add(&profile->strings, name);
}

static bool is_jit(const struct profile *profile, const struct profile_function *function)
{
	return profile->objects.items[function->key.object].key.kind == OBJECT_JIT;
}

static bool is_script(const struct profile *profile, uint32_t object)
{
	return profile->objects.items[object].key.kind == OBJECT_SCRIPT;
}

static bool has_literal_name(const struct namer *namer, const struct profile_function *function)
{
	return namer->keep_mangled || is_jit(namer->profile, function) ||
	       is_script(namer->profile, function->key.object);
}

static uint32_t stem_of(const struct namer *namer, const struct profile_function *function)
{
	const char *name = profile_text(namer->profile, function->key.name);

	if (has_literal_name(namer, function) || !strchr(name, '.'))
		return function->key.name;

	AUTO(free) char *stem = demangle_stem(name);

	return strings_add(&namer->profile->strings, stem);
}

static uint32_t add_symbol(struct namer *namer, const struct profile_function *function,
			   uint32_t stem, uint64_t start)
{
	uint32_t id = intern_id(&namer->symbols,
				{ start, function->key.object, stem, function->key.file, 0 });

	namer->symbols.items[id].is_literal = has_literal_name(namer, function);
	return id;
}

static uint32_t add_whole(struct namer *namer, const struct profile_function *function,
			  uint32_t stem)
{
	// A JIT compiles one function many times, and a linker may give one several stubs.
	bool has_copies = is_jit(namer->profile, function) ||
			  text_ends_with(profile_text(namer->profile, stem), "@plt");
	uint32_t symbol = add_symbol(namer, function, stem, has_copies ? 0 : function->key.start);
	struct owner *owner =
		intern_item(&namer->owners, { function->key.object, stem, function->key.file });

	owner->symbol = symbol;
	owner->count++;
	return symbol;
}

// A part is always local to its file, even when the function that it came from is global.
static uint32_t add_part(struct namer *namer, const struct profile_function *function,
			 uint32_t stem)
{
	uint32_t object = function->key.object;
	const struct owner *owner =
		intern_item(&namer->owners, { object, stem, function->key.file });

	if (!owner->count)
		owner = intern_item(&namer->owners, { object, stem, 0 });
	return owner->count == 1 ? owner->symbol : add_symbol(namer, function, stem, 0);
}

static uint32_t spell(struct profile *profile, const struct source_symbol *symbol,
		      enum demangle_detail detail)
{
	const char *stem = profile_text(profile, symbol->key.stem);

	if (symbol->is_literal || (*stem != '_' && !name_is_folded(stem)))
		return symbol->key.stem;

	AUTO(free) char *name = demangle(stem, detail);

	return strings_add(&profile->strings, name);
}

static uint32_t label_of(struct profile *profile, const struct source_symbol *symbol, uint32_t name)
{
	return symbol->name.folded ? shorten(profile, name) : name;
}

// How much of its place a script's function is labelled with.
enum script_place {
	PLACE_FILE,
	PLACE_LINE,
	PLACE_PATH,
};

static uint32_t with_place(struct profile *profile, const struct source_symbol *symbol,
			   enum script_place place)
{
	const char *name = profile_text(profile, symbol->key.stem);
	const char *path = profile_text(profile, symbol->key.file);
	const char *file = place == PLACE_PATH ? path : path_base(path);

	if (!*file)
		return symbol->key.stem;
	if (place == PLACE_FILE || !symbol->key.start)
		return profile_add_text(profile, "%s (%s)", name, file);
	return profile_add_text(profile, "%s (%s:%" PRIu64 ")", name, file, symbol->key.start);
}

static void give_plain_name(struct profile *profile, struct source_symbol *symbol)
{
	uint32_t name = spell(profile, symbol, DEMANGLE_NAME);

	// Such as <module> and (anonymous), which say nothing without their file.
	if (is_script(profile, symbol->key.object) && strchr("<(", *profile_text(profile, name)))
		name = with_place(profile, symbol, PLACE_FILE);
	if (profile->objects.items[symbol->key.object].key.kind == OBJECT_FILE &&
	    name_is_folded(profile_text(profile, name)))
		symbol->name.folded = name;
	symbol->name.label = symbol->name.plain = label_of(profile, symbol, name);
}

static uint32_t with_parameters(struct profile *profile, const struct source_symbol *symbol)
{
	if (is_script(profile, symbol->key.object))
		return with_place(profile, symbol, PLACE_FILE);
	return label_of(profile, symbol, spell(profile, symbol, DEMANGLE_PARAMETERS));
}

static uint32_t with_line(struct profile *profile, const struct source_symbol *symbol)
{
	return is_script(profile, symbol->key.object) ? with_place(profile, symbol, PLACE_LINE)
						      : symbol->name.label;
}

static uint32_t with_file(struct profile *profile, const struct source_symbol *symbol)
{
	if (is_script(profile, symbol->key.object))
		return with_place(profile, symbol, PLACE_PATH);
	if (!symbol->key.file)
		return symbol->name.label;
	return profile_add_text(profile, "%s (%s)", profile_text(profile, symbol->name.label),
				profile_text(profile, symbol->key.file));
}

static int compare_addresses(const void *left, const void *right)
{
	const struct source_symbol *const *a = left, *const *b = right;

	return COMPARE((*a)->key.start, (*b)->key.start) ?: COMPARE(*a, *b);
}

static struct label_use *use_of(struct namer *namer, const struct source_symbol *symbol)
{
	return intern_item(&namer->uses, { symbol->key.object, symbol->name.label });
}

static uint32_t with_ordinal(struct namer *namer, const struct source_symbol *symbol)
{
	return profile_add_text(namer->profile, "%s #%" PRIu32,
				profile_text(namer->profile, symbol->name.label),
				++use_of(namer, symbol)->numbered);
}

static void relabel(struct namer *namer, struct source_symbol *symbol, uint32_t label)
{
	use_of(namer, symbol)->count--;
	symbol->name.label = label;
	use_of(namer, symbol)->count++;
}

static void keep_clashing(struct namer *namer, symbol_list *symbols)
{
	size_t kept = 0;

	vector_each (symbol, symbols) {
		if (use_of(namer, *symbol)->count > 1)
			symbols->items[kept++] = *symbol;
	}
	symbols->count = kept;
}

// Lengthens labels, a step at a time, until they differ.
static void tell_apart(struct namer *namer, symbol_list *symbols)
{
	uint32_t (*const steps[])(struct profile *,
				  const struct source_symbol *) = { with_parameters, with_line,
								    with_file };

	keep_clashing(namer, symbols);
	// So that ordinals do not depend on which function happened to be sampled first.
	vector_sort(symbols, compare_addresses);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		vector_each (symbol, symbols)
			relabel(namer, *symbol, steps[i](namer->profile, *symbol));
		keep_clashing(namer, symbols);
	}
	vector_each (symbol, symbols)
		relabel(namer, *symbol, with_ordinal(namer, *symbol));
}

// Returns the symbol of each function that has a name.
static uint32_t *gather_symbols(struct namer *namer)
{
	const struct profile_function *functions = namer->profile->functions.items;
	size_t count = namer->profile->functions.count;
	AUTO(free) uint32_t *stems = mem_array(count, sizeof(*stems));
	uint32_t *symbols = mem_array(count, sizeof(*symbols));

	for (size_t i = 0; i < count; i++) {
		if (!functions[i].key.name)
			continue;
		stems[i] = stem_of(namer, &functions[i]);

		bool is_part = stems[i] != functions[i].key.name;

		symbols[i] = is_part ? NO_ID : add_whole(namer, &functions[i], stems[i]);
	}
	for (size_t i = 0; i < count; i++) {
		if (symbols[i] == NO_ID)
			symbols[i] = add_part(namer, &functions[i], stems[i]);
	}
	return symbols;
}

struct function_name *name_functions(struct profile *profile, bool keep_mangled)
{
	struct namer namer = { .profile = profile, .keep_mangled = keep_mangled };
	AUTO(free) uint32_t *symbols = gather_symbols(&namer);
	struct function_name *names = mem_array(profile->functions.count, sizeof(*names));
	SCOPED(vector_free) symbol_list clashing = { 0 };

	vector_each (symbol, &namer.symbols) {
		give_plain_name(profile, symbol);
		use_of(&namer, symbol)->count++;
		vector_push(&clashing, symbol);
	}
	tell_apart(&namer, &clashing);

	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct profile_function *function = &profile->functions.items[i];

		if (function->key.name)
			names[i] = namer.symbols.items[symbols[i]].name;
		else
			names[i].label = names[i].plain = stand_in_name(profile, function);
	}
	intern_free(&namer.symbols);
	intern_free(&namer.owners);
	intern_free(&namer.uses);
	return names;
}
