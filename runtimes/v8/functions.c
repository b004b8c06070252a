// V8 keeps positions, and works out lines only when a program asks for a stack trace. So each
// script's source is read once, to find where its lines end. None of its text is kept.
#include "runtimes/v8/functions.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/text.h"

enum {
	SHARED_DATA = 8,
	SCRIPT_SOURCE = 8,
	SCRIPT_NAME = 16,
	SCRIPT_LINE_OFFSET = 24,
	DEBUG_INFO_SCRIPT = 24,
	INTERPRETER_DATA_BYTECODE = 8,
	CLEARED_REFERENCE = V8_OBJECT_TAG, // As v8_element gives it.
	MAX_SOURCE = 64 << 20, // In characters.
};

// A ScopeInfo is an array of words, some of which are present only if a flag says so.
enum {
	SCOPE_FLAGS = 1,
	SCOPE_LOCAL_COUNT = 3,
	SCOPE_AFTER_COUNTS = 4,
	SCOPE_POSITION_WORDS = 2,
	SCOPE_NAME_WORDS = 2,
	SCOPE_MAX_LISTED_NAMES = 75, // From so many, one hash table holds the variables' names.

	SCOPE_HAS_CLASS_VARIABLE = 1 << 10,
	SCOPE_HAS_NAME = 3 << 12,
	SCOPE_HAS_INFERRED_NAME = 1 << 14,
};

struct line_end {
	uint32_t position;
};

struct v8_script {
	char *file;
	uint64_t seen_at;
	int32_t line_offset;
	VECTOR(struct line_end) line_ends; // Empty if the source is out of reach.
};

static void script_destroy(struct v8_script *script)
{
	if (!script)
		return;
	free(script->file);
	vector_free(&script->line_ends);
	free(script);
}
DEFINE_AUTO(struct v8_script *, script_destroy);

void v8_functions_clear(struct v8_functions *functions)
{
	vector_each (entry, &functions->scripts)
		script_destroy(entry->script);
	vector_each (script, &functions->replaced)
		script_destroy(*script);
	intern_free(&functions->scripts);
	vector_free(&functions->replaced);
	functions->size = 0;
}

// A module is named by its URL.
static void turn_url_into_path(char *name)
{
	if (!text_starts_with(name, "file:///"))
		return;
	for (const char *at = name + strlen("file://"); *at && *at != '?' && *at != '#'; name++) {
		bool is_escape = *at == '%' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2]);

		*name = is_escape ? (char)strtol((char[]){ at[1], at[2], 0 }, NULL, 16) : *at;
		at += is_escape ? 3 : 1;
	}
	*name = '\0';
}

static bool ends_line(const v8_text *source, size_t i)
{
	uint16_t character = source->items[i];

	if (character == '\r')
		return i + 1 == source->count || source->items[i + 1] != '\n';
	return character == '\n' || character == 0x2028 || character == 0x2029;
}

static struct v8_script *read_script(struct v8_heap *heap, uint64_t address)
{
	AUTO(script_destroy) struct v8_script *script = mem_zalloc(sizeof(*script));
	SCOPED(vector_free) v8_text text = { 0 };
	uint64_t source = v8_field(heap, address, SCRIPT_SOURCE);
	uint64_t name = v8_field(heap, address, SCRIPT_NAME);
	enum v8_text_result result = v8_read_text(heap, source, MAX_SOURCE, &text);

	script->file = v8_read_name(heap, name);
	script->line_offset = v8_integer(v8_field(heap, address, SCRIPT_LINE_OFFSET));
	// Either string may be young, and so have been moved while it was read.
	if (result == V8_TEXT_FAILED || !script->file ||
	    source != v8_field(heap, address, SCRIPT_SOURCE) ||
	    name != v8_field(heap, address, SCRIPT_NAME))
		return NULL;
	script->seen_at = clock_ns(CLOCK_MONOTONIC);
	turn_url_into_path(script->file);
	for (size_t i = 0; result == V8_TEXT_READ && i <= text.count; i++) {
		if (i == text.count || ends_line(&text, i))
			vector_push(&script->line_ends, (struct line_end){ i });
	}
	return TAKE(script);
}

static const struct v8_script *find_script(struct v8_functions *functions, uint64_t address,
					   uint64_t id)
{
	struct v8_heap *heap = functions->heap;
	struct script_entry *entry = intern_item(&functions->scripts, address);

	if (entry->script && entry->id != id) {
		vector_push(&functions->replaced, TAKE(entry->script));
		functions->churn_at = clock_ns(CLOCK_MONOTONIC);
	}
	entry->id = id;
	if (!entry->script) {
		entry->script = read_script(heap, address);
		functions->size += sizeof(*entry);
		if (entry->script)
			functions->size +=
				strlen(entry->script->file) +
				entry->script->line_ends.capacity * sizeof(struct line_end);
	}
	return entry->script;
}

uint32_t v8_script_line(const struct v8_script *script, int64_t position)
{
	size_t before = vector_count_up_to(&script->line_ends, position, position - 1);
	int64_t line = (int64_t)before + 1 + script->line_offset;

	return position >= 0 && before < script->line_ends.count && line > 0 ? line : 0;
}

struct scope {
	uint64_t name, inferred_name; // 0 if it has none.
	uint64_t start;
};

static bool read_scope(struct v8_heap *heap, uint64_t address, struct scope *out)
{
	bool has_fixed_position = heap->layout.version.has_fixed_scope_position;
	uint64_t words[SCOPE_AFTER_COUNTS];

	if (!v8_read(heap, address, 0, words, sizeof(words)) ||
	    !v8_is_map_of(heap, words[0], V8_SCOPE_INFO))
		return false;
	uint32_t flags = words[SCOPE_FLAGS] >> (has_fixed_position ? 0 : 32);
	uint64_t locals = (uint32_t)v8_integer(words[SCOPE_LOCAL_COUNT]);
	uint64_t index = SCOPE_AFTER_COUNTS + (has_fixed_position ? SCOPE_POSITION_WORDS : 0);

	index += (locals < SCOPE_MAX_LISTED_NAMES ? locals : 1) + locals;
	index += !!(flags & SCOPE_HAS_CLASS_VARIABLE);
	*out = (struct scope){ 0 };
	if (flags & SCOPE_HAS_NAME) {
		out->name = v8_field(heap, address, index * V8_WORD);
		index += SCOPE_NAME_WORDS;
	}
	if (flags & SCOPE_HAS_INFERRED_NAME)
		out->inferred_name = v8_field(heap, address, index++ * V8_WORD);
	out->start = v8_field(heap, address,
			      (has_fixed_position ? SCOPE_AFTER_COUNTS : index) * V8_WORD);
	// A scope that has been read whole is still there.
	return v8_is_integer(out->start) && v8_field(heap, address, 0) == words[0];
}

// V8 infers a name from where the function stands, as "exports.parse" from an assignment.
static char *read_function_name(struct v8_heap *heap, const struct scope *scope)
{
	const uint64_t names[] = { scope->name, scope->inferred_name };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!names[i])
			continue;
		char *name = v8_read_name(heap, names[i]);

		if (!name || *name)
			return name;
		free(name);
	}
	return mem_strdup("(anonymous)");
}

// A dead function still points at its script's address, even once a new script has taken that. Its
// own script has a cleared reference in its place.
static bool has_function(const struct v8_heap *heap, uint64_t script, uint32_t literal_id,
			 uint64_t shared)
{
	uint64_t listed = v8_element(heap, v8_field(heap, script, V8_SCRIPT_FUNCTIONS), literal_id);

	return listed == shared || listed == CLEARED_REFERENCE;
}

bool v8_function_read(struct v8_functions *functions, uint64_t shared, struct v8_function *out)
{
	struct v8_heap *heap = functions->heap;
	const struct v8_version *version = &heap->layout.version;
	uint64_t script = v8_field(heap, shared, version->shared_script);
	struct scope scope = { 0 };
	uint32_t literal_id;

	if (v8_is(heap, script, V8_DEBUG_INFO))
		script = v8_field(heap, script, DEBUG_INFO_SCRIPT);
	// If the id is the same afterwards, all that was read in between is of this one script.
	uint64_t id = v8_field(heap, script, V8_SCRIPT_ID);

	if (!v8_is(heap, shared, V8_SHARED) || !v8_is(heap, script, V8_SCRIPT) ||
	    !v8_read(heap, shared, version->shared_literal_id, &literal_id, sizeof(literal_id)) ||
	    !has_function(heap, script, literal_id, shared))
		return false;
	// The first is the script's top level, which has no name, and a scope of another shape.
	if (literal_id && !read_scope(heap, v8_field(heap, shared, version->shared_name), &scope))
		return false;
	*out = (struct v8_function){ .script = find_script(functions, script, id),
				     .script_address = script,
				     .script_id = id };

	AUTO(free) char *name = read_function_name(heap, &scope);

	if (!out->script || !name || v8_field(heap, script, V8_SCRIPT_ID) != id)
		return false;
	out->script_seen_at = out->script->seen_at;
	out->function = script_functions_add(functions->known, name, out->script->file,
					     v8_script_line(out->script, v8_integer(scope.start)));
	return true;
}

uint64_t v8_bytecode_in(struct v8_heap *heap, uint64_t data)
{
	if (v8_is(heap, data, V8_BYTECODE))
		return data;
	if (v8_is(heap, data, V8_CODE))
		data = v8_field(heap, data, heap->layout.version.code_data);
	if (v8_is(heap, data, V8_INTERPRETER_DATA))
		data = v8_field(heap, data, INTERPRETER_DATA_BYTECODE);
	return v8_is(heap, data, V8_BYTECODE) ? data : 0;
}

uint64_t v8_shared_bytecode(struct v8_heap *heap, uint64_t shared)
{
	return v8_bytecode_in(heap, v8_field(heap, shared, SHARED_DATA));
}
