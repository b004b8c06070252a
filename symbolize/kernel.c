#include "symbolize/kernel.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "symbolize/kernel_query.h"

enum {
	MAX_KALLSYMS_SIZE = 1 << 28,
	READ_STEP = 64 << 10,
	MAX_ALIASES = 1024,
	SMALLEST_PAGE = 4096
};

// Few of a hundred thousand lines are ever looked at, so only their addresses are parsed at first.
struct line {
	uint64_t address;
	uint32_t name; // Offsets into the text. The byte before the name's space is its type.
	uint32_t module; // Or 0.
};

struct kernel_symbols {
	int fd; // -1 once all is read.
	byte_buffer text;
	size_t parsed;
	VECTOR(struct line) lines;
	bool is_disordered;
	struct kernel_query *query; // Or NULL.
};

// The linker script's labels for parts of the text, such as _etext and __sched_text_start.
static bool is_boundary(const char *name)
{
	return name[0] == '_' &&
	       (text_ends_with(name, "_text_start") || text_ends_with(name, "_text_end") ||
		(name[1] != '_' && !strchr(name + 1, '_') && text_ends_with(name, "text")));
}

// strtoull would take longer than all the rest.
static char *parse_hex(char *text, uint64_t *out)
{
	uint64_t value = 0;

	for (; isxdigit((unsigned char)*text); text++)
		value = value << 4 | ((*text & 15) + 9 * (*text >> 6));
	*out = value;
	return text;
}

// "ffffffffc0201000 t name\t[module]"
static void add_line(struct kernel_symbols *symbols, char *start, char *end)
{
	char *text = (char *)symbols->text.items, *tab = memchr(start, '\t', end - start);
	struct line line = { .module = tab ? tab + 1 - text : 0 };
	const char *rest = parse_hex(start, &line.address);

	*end = '\0';
	if (tab)
		*tab = '\0';
	if (!line.address || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return;
	line.name = rest + 3 - text;
	symbols->is_disordered |= tab || (symbols->lines.count &&
					  line.address < vector_last(&symbols->lines)->address);
	vector_push(&symbols->lines, line);
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(a->name, b->name);
}

static void read_more(struct kernel_symbols *symbols)
{
	byte_buffer *text = &symbols->text;

	vector_reserve(text, text->count + READ_STEP);

	ssize_t got = TEMP_FAILURE_RETRY(read(symbols->fd, text->items + text->count, READ_STEP));
	uint8_t *unseen = text->items + text->count;

	text->count += MAX(got, 0);
	for (uint8_t *end; (end = memchr(unseen, '\n', text->items + text->count - unseen));
	     unseen = end + 1) {
		add_line(symbols, (char *)text->items + symbols->parsed, (char *)end);
		symbols->parsed = end + 1 - text->items;
	}
	if (got > 0 && text->count < MAX_KALLSYMS_SIZE)
		return;
	fd_close(&symbols->fd);
	if (symbols->is_disordered)
		vector_sort(&symbols->lines, compare_lines);
}

// The kernel makes the list as it is read, which is the largest fixed cost of a recording. Its own
// symbols come first and in order, so most addresses need only a part.
static void read_past(struct kernel_symbols *symbols, uint64_t address)
{
	while (symbols->fd >= 0 && (symbols->is_disordered || !symbols->lines.count ||
				    address < symbols->lines.items[0].address ||
				    address >= vector_last(&symbols->lines)->address))
		read_more(symbols);
}

struct error *kernel_symbols_open(const char *path, struct kernel_symbols **out)
{
	AUTO(kernel_symbols_destroy) struct kernel_symbols *symbols = mem_zalloc(sizeof(*symbols));

	symbols->fd = file_open_regular(path, 0);
	if (symbols->fd < 0)
		return error_system(errno, "cannot open %s", path);
	while (symbols->fd >= 0 && !symbols->lines.count)
		read_more(symbols);
	if (!symbols->lines.count)
		return error_new("%s hides its addresses from this user; record as root, with "
				 "kernel.kptr_restrict at 1 or less",
				 path);
	*out = TAKE(symbols);
	return NULL;
}

struct error *kernel_symbols_open_running(struct kernel_symbols **out)
{
	TRY(kernel_symbols_open("/proc/kallsyms", out));
	(*out)->query = kernel_query_create();
	return NULL;
}

void kernel_symbols_destroy(struct kernel_symbols *symbols)
{
	if (!symbols)
		return;
	kernel_query_destroy(symbols->query);
	fd_close(&symbols->fd);
	vector_free(&symbols->text);
	vector_free(&symbols->lines);
	free(symbols);
}

static const char *text_at(const struct kernel_symbols *symbols, uint32_t offset)
{
	return offset ? (const char *)symbols->text.items + offset : NULL;
}

uint64_t kernel_symbols_anchor(struct kernel_symbols *symbols, const char *name)
{
	read_past(symbols, UINT64_MAX);
	vector_each (line, &symbols->lines) {
		if (!line->module && strcmp(text_at(symbols, line->name), name) == 0)
			return line->address;
	}
	return 0;
}

// A system call without arguments shares its code with the 32-bit entry, which is listed first.
static bool may_hide_better_alias(const char *name)
{
	return text_starts_with(name, "__ia32_");
}

// Of the symbols at the address of line `last`, picks the first, as the kernel's own messages do.
// NULL if they all only mark the end of the function before.
static const struct line *best_function(const struct kernel_symbols *symbols, size_t last)
{
	const struct line *lines = symbols->lines.items, *best = NULL;

	for (size_t i = last + 1;
	     i-- && last - i < MAX_ALIASES && lines[i].address == lines[last].address;) {
		const char *name = text_at(symbols, lines[i].name);

		if (strchr("tTwW", name[-2]) && !is_boundary(name) &&
		    (!best || !may_hide_better_alias(name)))
			best = &lines[i];
	}
	return best;
}

// Whether kallsyms must be read after all: only it lists aliases, and marks generated code.
static bool needs_list(const char *name)
{
	return is_boundary(name) || may_hide_better_alias(name) || text_starts_with(name, "bpf_") ||
	       text_starts_with(name, "ftrace_trampoline");
}

static bool same_module(const char *a, const char *b)
{
	return a == b || (a && b && strcmp(a, b) == 0);
}

bool kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address, struct function *out,
			 const char **module)
{
	if (symbols->query && kernel_query_find(symbols->query, address, out, module) &&
	    !needs_list(out->name))
		return true;
	read_past(symbols, address);

	size_t count = vector_count_up_to(&symbols->lines, address, address);
	const struct line *line = count ? best_function(symbols, count - 1) : NULL;
	const struct line *next =
		count < symbols->lines.count ? &symbols->lines.items[count] : NULL;

	if (!line)
		return false;
	uint64_t size = next ? next->address - line->address : UINT64_MAX;

	*module = text_at(symbols, line->module);
	// kallsyms gives no sizes. What follows a module's last function, or a BPF program, may be
	// code that was loaded after the list was read.
	if (!next || !same_module(*module, text_at(symbols, next->module)) ||
	    same_module(*module, "[bpf]"))
		size = MIN(size, SMALLEST_PAGE - line->address % SMALLEST_PAGE);
	*out = (struct function){ .start = line->address,
				  .size = size,
				  .name = text_at(symbols, line->name) };
	return address - line->address < size;
}
