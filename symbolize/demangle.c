#include "symbolize/demangle.h"

#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 // Or libiberty declares its own.
#include <libiberty/demangle.h>

#include "base/text.h"

// libiberty bounds its own recursion, but back references let a short symbol expand without end.
enum {
	MAX_SYMBOL = 1 << 14,
	MAX_NAME = 1 << 16,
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

char *demangle_stem(const char *symbol)
{
	char *stem = mem_strdup(symbol);
	size_t length = strlen(stem);

	while (cut_suffix(stem, &length))
		continue;
	return stem;
}

struct collector {
	byte_buffer text;
	jmp_buf too_long;
};

static void collect(const char *piece, size_t size, void *context)
{
	struct collector *collector = context;

	if (collector->text.count + size > MAX_NAME)
		longjmp(collector->too_long, 1);
	buffer_append(&collector->text, piece, size);
}

static bool run_demanglers(const char *symbol, int options, struct collector *collector)
{
	if (setjmp(collector->too_long))
		return false;
	// Rust goes first: its legacy names are valid C++ names too.
	if (rust_demangle_callback(symbol, DMGL_NO_OPTS, collect, collector))
		return true;
	collector->text.count = 0;
	return cplus_demangle_v3_callback(symbol, options, collect, collector);
}

char *demangle(const char *symbol, enum demangle_detail detail)
{
	bool looks_mangled = text_starts_with(symbol, "_Z") || text_starts_with(symbol, "_R");

	if (!looks_mangled || strlen(symbol) > MAX_SYMBOL)
		return mem_strdup(symbol);

	const char *tail = text_ends_with(symbol, "@plt") ? "@plt" : "";
	AUTO(free) char *mangled = mem_copy(symbol, strlen(symbol) - strlen(tail));
	int options = DMGL_ANSI | (detail == DEMANGLE_PARAMETERS ? DMGL_PARAMS | DMGL_RET_DROP : 0);
	struct collector collector = { 0 };

	if (!run_demanglers(mangled, options, &collector)) {
		vector_free(&collector.text);
		return mem_strdup(symbol);
	}
	buffer_append(&collector.text, tail, strlen(tail) + 1);
	return (char *)collector.text.items;
}
