#include "symbolize/demangle.h"

#include <string.h>

#include "base/text.h"
#include "symbolize/demangler.h"
#include "symbolize/folded_name.h"

enum {
	MAX_SYMBOL = 1 << 14,
	MAX_NAME = 1 << 16, // Back references let a short symbol expand without end.
	RUST_HASH_LENGTH = 20, // 17h, 16 hex digits, E
};

static bool is_clone_kind(const char *word, size_t length, bool numbered)
{
	static const struct {
		const char *word;
		bool needs_number;
	} kinds[] = {
		{ "cold", false },	 { "localalias", false }, { "isra", true },
		{ "constprop", true },	 { "part", true },	  { "clone", true },
		{ "lto_priv", true },	 { "llvm", true },	  { "__uniq", true },
		{ "specialized", true }, { "__part", true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (strlen(kinds[i].word) == length && memcmp(kinds[i].word, word, length) == 0)
			return numbered || !kinds[i].needs_number;
	}
	return false;
}

// Cuts off one ".KIND" or ".KIND.NUMBER", if the name ends in one.
static bool cut_suffix(char *name, size_t *length)
{
	char *end = name + *length;
	char *dot = memrchr(name, '.', *length);
	bool numbered = dot && dot[1] && !dot[1 + strspn(dot + 1, "0123456789ABCDEF")];

	if (numbered) {
		end = dot;
		dot = memrchr(name, '.', end - name);
	}
	if (!dot || dot == name || !is_clone_kind(dot + 1, end - dot - 1, numbered))
		return false;
	*dot = '\0';
	*length = dot - name;
	return true;
}

static char *stem_of_one(const char *symbol)
{
	char *stem = mem_strdup(symbol);
	size_t length = strlen(stem);

	while (cut_suffix(stem, &length))
		continue;
	return stem;
}

char *demangle_stem(const char *symbol)
{
	byte_buffer list = { 0 };

	if (!name_is_folded(symbol))
		return stem_of_one(symbol);
	for (char *name; (name = folded_name_next(&symbol)); free(name)) {
		AUTO(free) char *stem = stem_of_one(name);

		folded_name_append(&list, stem);
	}
	return (char *)list.items;
}

bool looks_mangled(const char *symbol)
{
	return text_starts_with(symbol, "_Z") || text_starts_with(symbol, "_R");
}

bool looks_like_rust(const char *symbol)
{
	size_t length = strlen(symbol);

	return text_starts_with(symbol, "_R") ||
	       (length > RUST_HASH_LENGTH &&
		text_starts_with(symbol + length - RUST_HASH_LENGTH, "17h"));
}

static char *demangle_one(const char *symbol, enum demangle_detail detail)
{
	if (!looks_mangled(symbol) || strlen(symbol) > MAX_SYMBOL)
		return mem_strdup(symbol);

	const char *tail = text_ends_with(symbol, "@plt") ? "@plt" : "";
	AUTO(free) char *mangled = mem_copy(symbol, strlen(symbol) - strlen(tail));
	char name[MAX_NAME];

	if (!demangler_run(mangled, detail == DEMANGLE_PARAMETERS, name, sizeof(name)))
		return mem_strdup(symbol);
	return *tail ? mem_printf("%s%s", name, tail) : mem_strdup(name);
}

char *demangle(const char *symbol, enum demangle_detail detail)
{
	byte_buffer list = { 0 };

	if (!name_is_folded(symbol))
		return demangle_one(symbol, detail);
	for (char *name; (name = folded_name_next(&symbol)); free(name)) {
		AUTO(free) char *spelled = demangle_one(name, detail);

		folded_name_append(&list, spelled);
	}
	return (char *)list.items;
}
