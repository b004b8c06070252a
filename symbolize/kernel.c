#include "symbolize/kernel.h"

#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/text.h"
#include "symbolize/symbols.h"

enum {
	MAX_KALLSYMS_SIZE = 1 << 28,
	SMALLEST_PAGE = 4096
};

struct kernel_symbol {
	uint64_t address;
	const char *name; // NULL for what only ends the function before it.
	const char *module;
};

struct kernel_symbols {
	byte_buffer text;
	VECTOR(struct kernel_symbol) list;
	uint64_t text_address, stext_address;
};

// The linker script's labels for parts of the text, such as _etext and __sched_text_start.
static bool is_boundary(const char *name)
{
	return name[0] == '_' &&
	       (text_ends_with(name, "_text_start") || text_ends_with(name, "_text_end") ||
		(name[1] != '_' && !strchr(name + 1, '_') && text_ends_with(name, "text")));
}

// "ffffffffc0201000 t name\t[module]"
static void add_line(struct kernel_symbols *symbols, char *line)
{
	char *rest;
	struct kernel_symbol symbol = { .address = strtoull(line, &rest, 16) };

	if (!symbol.address || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return;
	char *tab = strchr(rest + 3, '\t');

	if (tab) {
		*tab = '\0';
		symbol.module = tab + 1;
	}
	if (strchr("tTwW", rest[1]) && !is_boundary(rest + 3))
		symbol.name = rest + 3;
	else if (strcmp(rest + 3, "_text") == 0)
		symbols->text_address = symbol.address;
	else if (strcmp(rest + 3, "_stext") == 0)
		symbols->stext_address = symbol.address;
	vector_push(&symbols->list, symbol);
}

// Among aliases, the best name comes last, where a search finds it.
static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	if (!a->name || !b->name)
		return COMPARE(!b->name, !a->name);
	// A system call without arguments shares its code with the 32-bit entry.
	int order =
		COMPARE(text_starts_with(b->name, "__ia32_"), text_starts_with(a->name, "__ia32_"));

	return order ? order : symbols_compare_aliases(b->name, a->name);
}

struct error *kernel_symbols_read(const char *path, struct kernel_symbols **out)
{
	AUTO(kernel_symbols_destroy) struct kernel_symbols *symbols = mem_zalloc(sizeof(*symbols));

	TRY(file_read(path, MAX_KALLSYMS_SIZE, &symbols->text));
	vector_push(&symbols->text, '\0');
	for (char *rest = (char *)symbols->text.items; rest;)
		add_line(symbols, strsep(&rest, "\n"));
	if (!symbols->list.count)
		return error_new("%s hides its addresses from this user; record as root, with "
				 "kernel.kptr_restrict at 1 or less",
				 path);
	vector_sort(&symbols->list, compare_symbols);
	*out = TAKE(symbols);
	return NULL;
}

void kernel_symbols_destroy(struct kernel_symbols *symbols)
{
	if (!symbols)
		return;
	vector_free(&symbols->text);
	vector_free(&symbols->list);
	free(symbols);
}

uint64_t kernel_symbols_anchor(const struct kernel_symbols *symbols, const char *name)
{
	if (strcmp(name, "_text") == 0)
		return symbols->text_address;
	return strcmp(name, "_stext") == 0 ? symbols->stext_address : 0;
}

static bool same_module(const char *a, const char *b)
{
	return a == b || (a && b && strcmp(a, b) == 0);
}

bool kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address,
			 struct function *out, const char **module)
{
	size_t count = vector_count_up_to(&symbols->list, address, address);

	if (!count || !symbols->list.items[count - 1].name)
		return false;
	const struct kernel_symbol *symbol = &symbols->list.items[count - 1];
	const struct kernel_symbol *next = count < symbols->list.count ? symbol + 1 : NULL;
	uint64_t size = next ? next->address - symbol->address : UINT64_MAX;

	// kallsyms gives no sizes. What follows a module's last function, or a BPF program, may be
	// code that was loaded after the list was read.
	if (!next || !same_module(symbol->module, next->module) ||
	    same_module(symbol->module, "[bpf]"))
		size = MIN(size, SMALLEST_PAGE - symbol->address % SMALLEST_PAGE);
	*out = (struct function){ .start = symbol->address, .size = size, .name = symbol->name };
	*module = symbol->module;
	return address - symbol->address < size;
}
