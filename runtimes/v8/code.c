// Everything is decoded at once, since the process may be gone when the next sample needs it. The
// marks are taken before the tables are read and compared afterwards, so a collection that moves or
// frees the code meanwhile makes the read fail.
#include "runtimes/v8/code.h"

#include "runtimes/v8/maglev.h"

enum {
	PAGE = 4096,
	MAX_CODE_SIZE = 4 << 20,
	MAX_INLINED_CALLS = 1 << 12,

	INSTRUCTIONS_CODE = 8,
	WRAPPER_SHARED = 8,
	CODE_KIND_MASK = 15,
	KIND_REGEXP = 3,
};

struct inlined_call {
	uint64_t position;
	int32_t literal; // The function that was called, or -1 for the outermost one.
};

struct reader {
	struct v8_functions *functions;
	struct v8_heap *heap;
	struct v8_code *code;
	struct v8_function outermost;
	VECTOR(struct v8_function) inlined;
};

static struct reader reader_for(struct v8_functions *functions)
{
	return (struct reader){ functions, functions->heap,
				.code = mem_zalloc(sizeof(struct v8_code)) };
}

static void reader_deinit(struct reader *reader)
{
	v8_code_destroy(reader->code);
	vector_free(&reader->inlined);
}

void v8_code_destroy(struct v8_code *code)
{
	if (!code)
		return;
	vector_free(&code->sites);
	vector_free(&code->calls);
	vector_free(&code->bytecode_offsets);
	vector_free(&code->exits);
	free(code);
}

size_t v8_code_memory(const struct v8_code *code)
{
	return sizeof(*code) + code->sites.capacity * sizeof(*code->sites.items) +
	       code->calls.capacity * sizeof(*code->calls.items) +
	       code->bytecode_offsets.capacity * sizeof(*code->bytecode_offsets.items) +
	       code->exits.capacity * sizeof(*code->exits.items);
}

static bool mark(struct reader *reader, uint64_t object, uint8_t from, uint8_t to)
{
	struct v8_mark *added = &reader->code->marks[reader->code->mark_count++];

	*added = (struct v8_mark){ object, from, .size = to - from };
	return v8_read(reader->heap, object, from, added->bytes, added->size);
}

bool v8_code_is_unchanged(const struct v8_heap *heap, const struct v8_code *code)
{
	for (const struct v8_mark *at = code->marks; at < code->marks + code->mark_count; at++) {
		uint8_t now[V8_MAX_MARK_SIZE];

		if (!v8_read(heap, at->object, at->offset, now, at->size) ||
		    memcmp(now, at->bytes, at->size) != 0)
			return false;
	}
	return true;
}

static bool read_outermost(struct reader *reader, uint64_t shared)
{
	const struct v8_version *version = &reader->heap->layout.version;

	if (!mark(reader, shared, version->shared_name, version->shared_script + V8_WORD) ||
	    !v8_function_read(reader->functions, shared, &reader->outermost))
		return false;
	reader->code->shared = shared;
	reader->code->function = reader->outermost.function;
	reader->code->script_seen_at = reader->outermost.script_seen_at;
	// Addresses are used again, but a script's id never is.
	const uint8_t *marked_id = reader->code->marks[reader->code->mark_count].bytes;

	return mark(reader, reader->outermost.script_address, V8_SCRIPT_ID,
		    V8_SCRIPT_ID + V8_WORD) &&
	       memcmp(marked_id, &reader->outermost.script_id, V8_WORD) == 0;
}

// False unless the position lies in a call that has been read.
static bool site_at(const struct reader *reader, struct v8_position position, struct v8_site *out)
{
	if (position.inlined < -1 || position.inlined >= (int64_t)reader->inlined.count)
		return false;
	const struct v8_function *in = position.inlined < 0
					       ? &reader->outermost
					       : &reader->inlined.items[position.inlined];

	*out = (struct v8_site){ in->function, v8_script_line(in->script, position.character),
				 position.inlined };
	return true;
}

static bool add_site(struct reader *reader, uint32_t offset, struct v8_position position)
{
	struct v8_code *code = reader->code;
	struct v8_site site;

	if (!site_at(reader, position, &site))
		return false;
	if (!code->sites.count ||
	    memcmp(&vector_last(&code->sites)->site, &site, sizeof(site)) != 0)
		vector_push(&code->sites, (struct v8_site_row){ offset, site });
	return true;
}

static bool read_sites(struct reader *reader, uint64_t table)
{
	SCOPED(vector_free) byte_buffer bytes = { 0 };
	SCOPED(vector_free) v8_position_list rows = { 0 };

	if (!v8_read_bytes(reader->heap, table, &bytes) ||
	    !v8_decode_positions(buffer_bytes(&bytes), &rows))
		return false;
	vector_each (row, &rows) {
		if (!add_site(reader, row->offset, row->position))
			return false;
	}
	return true;
}

static struct v8_code *finish(struct reader *reader)
{
	return v8_code_is_unchanged(reader->heap, reader->code) ? TAKE(reader->code) : NULL;
}

uint64_t v8_closure_bytecode(struct v8_heap *heap, uint64_t closure)
{
	return v8_shared_bytecode(heap, v8_field(heap, closure, heap->layout.closure_shared));
}

struct v8_code *v8_code_of_bytecode(struct v8_functions *functions, uint64_t bytecode,
				    uint64_t closure)
{
	SCOPED(reader_deinit) struct reader reader = reader_for(functions);
	struct v8_heap *heap = functions->heap;
	uint8_t positions_offset = heap->layout.version.bytecode_positions;
	uint64_t shared = v8_field(heap, closure, heap->layout.closure_shared);

	if (!mark(&reader, bytecode, 0, positions_offset + V8_WORD) ||
	    v8_shared_bytecode(heap, shared) != bytecode || !read_outermost(&reader, shared))
		return NULL;
	reader.code->kind = V8_CODE_BYTECODE;
	reader.code->start = bytecode;
	reader.code->size = v8_integer(v8_field(heap, bytecode, V8_ARRAY_LENGTH));
	// The table may be yet to be made. The mark will show when it is.
	if (!read_sites(&reader, v8_field(heap, bytecode, positions_offset)))
		reader.code->sites.count = 0;
	return finish(&reader);
}

static bool read_baseline(struct reader *reader, uint64_t object)
{
	SCOPED(vector_free) byte_buffer table = { 0 };
	SCOPED(vector_free) byte_buffer bytecode = { 0 };
	struct v8_heap *heap = reader->heap;
	struct v8_code *code = reader->code;

	code->kind = V8_CODE_BASELINE;
	code->bytecode = v8_bytecode_in(heap, object);
	if (!v8_read_bytes(heap, code->bytecode, &bytecode) ||
	    !v8_read_bytes(heap, v8_field(heap, object, heap->layout.version.code_positions),
			   &table))
		return false;
	code->prologue_size = v8_baseline_prologue_size(buffer_bytes(&table));
	if (!v8_decode_baseline(&heap->layout, buffer_bytes(&table), buffer_bytes(&bytecode),
				&code->bytecode_offsets))
		code->bytecode_offsets.count = 0;
	return true;
}

static bool read_inlined_calls(struct reader *reader, uint64_t table, uint64_t literals)
{
	SCOPED(vector_free) byte_buffer bytes = { 0 };
	struct inlined_call call;

	if (!v8_read_bytes(reader->heap, table, &bytes) ||
	    bytes.count > MAX_INLINED_CALLS * sizeof(call))
		return false;
	for (size_t at = 0; at + sizeof(call) <= bytes.count; at += sizeof(call)) {
		struct v8_function called = reader->outermost;
		struct v8_site site;

		memcpy(&call, bytes.items + at, sizeof(call));
		// A call lies in an earlier one, so following them ends.
		if (!site_at(reader, v8_position_unpack(call.position), &site))
			return false;
		if (call.literal >= 0 &&
		    !v8_function_read(reader->functions,
				      v8_element(reader->heap, literals, call.literal), &called))
			return false;
		vector_push(&reader->code->calls, site);
		vector_push(&reader->inlined, called);
	}
	return true;
}

// The safepoint table follows the instructions.
static bool read_exits(struct reader *reader, bool is_maglev)
{
	SCOPED(vector_free) byte_buffer table = { 0 };
	const struct v8_heap *heap = reader->heap;
	uint64_t address = reader->code->start + reader->code->size;

	vector_resize(&table, V8_SAFEPOINT_HEADER);
	table.count = heap->memory.read(heap->memory.context, address, table.items, table.count);

	uint64_t size = v8_safepoints_size(&heap->layout, is_maglev, buffer_bytes(&table));

	if (!size || size > MAX_CODE_SIZE)
		return !size;
	vector_resize(&table, size);
	return runtime_read(heap->memory, address, table.items, size) &&
	       v8_decode_exits(&heap->layout, is_maglev, buffer_bytes(&table),
			       &reader->code->exits);
}

static bool read_optimized(struct reader *reader, uint64_t object, bool is_maglev)
{
	struct v8_heap *heap = reader->heap;
	const struct v8_version *version = &heap->layout.version;
	uint64_t data = v8_field(heap, object, version->code_data);
	uint32_t literals = version->deopt_literals;
	uint64_t shared = v8_element(heap, data, literals + V8_AFTER_LITERALS_SHARED);

	if (v8_is(heap, shared, V8_SHARED_WRAPPER))
		shared = v8_field(heap, shared, WRAPPER_SHARED);
	reader->code->kind = V8_CODE_OPTIMIZED;
	reader->code->exits_start =
		v8_integer(v8_element(heap, data, literals + V8_AFTER_LITERALS_EXITS_START));
	if (!read_outermost(reader, shared) || !read_exits(reader, is_maglev))
		return false;
	if (is_maglev)
		return v8_read_maglev_sites(reader->functions, data, reader->code);
	return read_inlined_calls(reader,
				  v8_element(heap, data, literals + V8_AFTER_LITERALS_CALLS),
				  v8_element(heap, data, literals)) &&
	       read_sites(reader, v8_field(heap, object, version->code_positions));
}

// Machine code lies in an object, so the nearest header of that type before an address is its own.
uint64_t v8_find_instructions(struct v8_heap *heap, uint64_t address)
{
	uint64_t words[PAGE / V8_WORD];

	for (uint64_t end = address - address % V8_WORD; end && address - end < MAX_CODE_SIZE;) {
		uint64_t start = (end - 1) / PAGE * PAGE;

		if (!runtime_read(heap->memory, start, words, end - start))
			break;
		for (; end > start; end -= V8_WORD) {
			uint64_t word = words[(end - start) / V8_WORD - 1];
			uint64_t known = heap->maps[V8_INSTRUCTIONS];

			if (known ? word == known : v8_is_map_of(heap, word, V8_INSTRUCTIONS))
				return end - V8_WORD + V8_OBJECT_TAG;
		}
	}
	return 0;
}

struct v8_code *v8_code_of_instructions(struct v8_functions *functions, uint64_t instructions)
{
	SCOPED(reader_deinit) struct reader reader = reader_for(functions);
	struct v8_heap *heap = functions->heap;
	const struct v8_version *version = &heap->layout.version;
	struct v8_code *code = reader.code;
	uint64_t object = instructions;
	uint32_t flags;

	if (version->code_instructions) {
		mark(&reader, instructions, 0, INSTRUCTIONS_CODE + V8_WORD);
		object = v8_field(heap, instructions, INSTRUCTIONS_CODE);
		if (v8_field(heap, object, version->code_instructions) != instructions)
			return NULL;
	}
	code->start = instructions - V8_OBJECT_TAG + heap->layout.instructions_header;
	if (!mark(&reader, object, 0, version->code_positions + V8_WORD) ||
	    !v8_is(heap, object, V8_CODE) ||
	    !v8_read(heap, object, version->code_flags, &flags, sizeof(flags)) ||
	    !v8_read(heap, object, version->code_size, &code->size, sizeof(code->size)) ||
	    code->size > MAX_CODE_SIZE || !code->size)
		return NULL;
	int64_t tier = (int64_t)(flags & CODE_KIND_MASK) - heap->layout.baseline_kind;

	code->kind = (flags & CODE_KIND_MASK) == KIND_REGEXP ? V8_CODE_REGEXP : V8_CODE_OTHER;
	if (tier == 0 && !read_baseline(&reader, object))
		return NULL;
	if (tier > 0 && !read_optimized(&reader, object, tier == 1))
		return NULL;
	return finish(&reader);
}

struct v8_site v8_code_site(const struct v8_code *code, int64_t offset, bool is_return)
{
	if (code->kind == V8_CODE_OPTIMIZED && offset >= code->exits_start) {
		size_t count = vector_count_up_to(&code->exits, offset, offset);
		const struct v8_exit *exit = count ? &code->exits.items[count - 1] : NULL;

		offset = is_return && exit && exit->offset == offset ? (int64_t)exit->return_offset
								     : -1;
	}
	size_t count = vector_count_up_to(&code->sites, offset, offset - is_return);

	return count ? code->sites.items[count - 1].site
		     : (struct v8_site){ code->function, 0, -1 };
}

int64_t v8_baseline_offset(const struct v8_code *code, uint32_t offset)
{
	size_t count = vector_count_up_to(&code->bytecode_offsets, offset, offset);

	if (!code->bytecode_offsets.count)
		return -1;
	return count ? code->bytecode_offsets.items[count - 1].value : 0;
}
