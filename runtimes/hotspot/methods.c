// A Method points at its ConstMethod, which is followed by the bytecodes and the table of lines,
// and which points at its class's ConstantPool. The names are Symbols in that pool.
#include "runtimes/hotspot/methods.h"

#include "runtimes/hotspot/names.h"
#include "runtimes/hotspot/numbers.h"

enum {
	MAX_METHODS = 1 << 18, // Past either limit the table starts again.
	MAX_LINE_BYTES = 16 << 20,
	HAS_LINES = 1, // Among a ConstMethod's flags.
	LONG_ENTRY = 0xff, // In a table of lines.
};

typedef char symbol_text[MAX_SCRIPT_NAME];

void methods_deinit(struct methods *methods)
{
	intern_free(&methods->table);
	strings_free(&methods->line_tables);
	vector_free(&methods->copy);
	*methods = (struct methods){ 0 };
}

// A symbol is in modified UTF-8, which has no zero byte. It is empty if it cannot be read.
static bool read_symbol(const struct jvm *jvm, uint64_t symbol, symbol_text out)
{
	size_t length = jvm_integer(jvm, symbol + jvm->layout.symbol.length, 2);
	bool is_read = length < sizeof(symbol_text) &&
		       runtime_read(jvm->memory, symbol + jvm->layout.symbol.body, out, length) &&
		       !memchr(out, 0, length);

	out[is_read ? length : 0] = '\0';
	return *out;
}

struct pool {
	uint64_t address, length;
};

static bool read_constant(const struct jvm *jvm, struct pool pool, uint64_t index, symbol_text out)
{
	uint64_t entry = pool.address + jvm->layout.size_of.constant_pool + 8 * index;

	*out = '\0';
	return index && index < pool.length && read_symbol(jvm, jvm_word(jvm, entry), out);
}

static const struct script_function *
read_function(const struct jvm *jvm, const byte_buffer *const_method, uint32_t first_line)
{
	const struct layout *layout = &jvm->layout;
	struct pool pool = { .address = member_of(const_method, layout->method.pool, 8) };
	uint64_t holder = jvm_word(jvm, pool.address + layout->pool.holder);
	uint64_t file_index = jvm_integer(jvm,
					  jvm->library.version >= SOURCE_FILE_IN_POOL_SINCE
						  ? pool.address + layout->pool.source_file
						  : holder + layout->pool.class_source_file,
					  2);
	symbol_text class, method, file, signature = "";

	pool.length = jvm_integer(jvm, pool.address + layout->pool.length, 4);
	read_constant(jvm, pool, file_index, file);
	if (jvm->has_perf_map)
		read_constant(jvm, pool, member_of(const_method, layout->method.signature, 2),
			      signature);
	if (!read_constant(jvm, pool, member_of(const_method, layout->method.name, 2), method) ||
	    !read_symbol(jvm, jvm_word(jvm, holder + layout->pool.class_name), class))
		return NULL;
	AUTO(free) char *name = java_method_declaration(class, method, signature);
	AUTO(free) char *path = java_source_path(class, file);

	return script_functions_add(jvm->functions, name, path, first_line);
}

// Each entry gives the first bytecode of a line, as differences from the entry before.
struct line_entry {
	uint32_t index, line;
};

static bool next_line(struct cursor *table, const struct jvm *jvm, struct line_entry *entry)
{
	uint8_t byte = cursor_u8(table);

	entry->index += byte == LONG_ENTRY ? cursor_signed5(table, jvm) : byte >> 3U;
	entry->line += byte == LONG_ENTRY ? cursor_signed5(table, jvm) : byte & 7U;
	return byte && !table->overrun;
}

// The entries need not be in order.
static uint32_t line_at(struct bytes lines, const struct jvm *jvm, uint32_t index)
{
	struct cursor table = cursor_over(lines);
	struct line_entry entry = { 0 }, best = { 0 };

	while (next_line(&table, jvm, &entry)) {
		if (entry.index == index)
			return entry.line;
		if (entry.index < index && entry.index >= best.index)
			best = entry;
	}
	return best.line;
}

static struct bytes line_table(const struct jvm *jvm, const byte_buffer *const_method,
			       uint32_t bytecode_size)
{
	struct cursor table = cursor_over(buffer_bytes(const_method));
	struct line_entry entry = { 0 };

	cursor_bytes(&table, jvm->layout.size_of.const_method + bytecode_size);
	if (table.overrun || !(member_of(const_method, jvm->layout.method.flags, 1) & HAS_LINES))
		return (struct bytes){ 0 };
	size_t start = table.pos;

	while (next_line(&table, jvm, &entry))
		continue;
	return (struct bytes){ table.data + start, table.pos - start };
}

static bool read_method(struct methods *methods, const struct jvm *jvm, struct method *method)
{
	const struct layout *layout = &jvm->layout;
	uint64_t const_method = jvm_word(jvm, method->key + layout->method.const_method);
	uint64_t words = jvm_integer(jvm, const_method + layout->method.size, 4);

	if (!words || !jvm_copy(jvm, const_method, 8 * words, &methods->copy))
		return false;
	method->bytecodes = const_method + layout->size_of.const_method;
	method->bytecode_size = member_of(&methods->copy, layout->method.code_size, 2);

	struct bytes lines = line_table(jvm, &methods->copy, method->bytecode_size);

	method->function = read_function(jvm, &methods->copy, line_at(lines, jvm, 0));
	method->lines = strings_add_bytes(&methods->line_tables, lines);
	methods->line_bytes += lines.size;
	return method->function;
}

const struct method *methods_find(struct methods *methods, struct jvm *jvm, uint64_t address,
				  uint64_t time)
{
	if (methods->table.count >= MAX_METHODS || methods->line_bytes >= MAX_LINE_BYTES)
		methods_deinit(methods);
	struct method *known = intern_item(&methods->table, address), fresh = { .key = address };

	if (!known->function || known->ran_at < jvm->unloading.classes_kept_since) {
		if (!read_method(methods, jvm, &fresh))
			return NULL;
		unloading_poll(jvm);
		// It takes two collections for another method to take this address, and for this
		// one to get it back. So after only one, the same name means the same method.
		bool has_stayed = fresh.function == known->function &&
				  known->ran_at >= jvm->unloading.one_collection_since;

		if (time < jvm->unloading.classes_kept_since && !has_stayed)
			return NULL;
		*known = fresh;
	}
	known->ran_at = time;
	return known;
}

void methods_forget(struct methods *methods, uint64_t address)
{
	intern_item(&methods->table, address)->function = NULL;
}

struct stack_frame methods_frame(const struct methods *methods, const struct jvm *jvm,
				 const struct method *method, int64_t index)
{
	struct bytes lines = strings_bytes(&methods->line_tables, method->lines);

	return script_frame(method->function, index < 0 ? 0 : line_at(lines, jvm, index));
}
