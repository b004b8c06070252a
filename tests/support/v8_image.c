#include "tests/support/v8_image.h"

#include <sys/param.h>

#include "base/text.h"

enum {
	BASE = 0x100000,
	SIZE = 4096,

	TYPE_ONE_BYTE = 8,
	TYPE_JOINED = 9,
	TYPE_SLICED = 11,
	TYPE_THIN = 13,
	FIRST_TYPE = 200, // Of those in enum v8_type.
	TYPE_OTHER = 300,

	KIND_BASELINE = 10,
	CODE_SIZE = 32,
	CALL_OFFSET = 8, // In each piece of machine code, where a call returns.
	CALL_CHARACTER = 8,
	INNER_CHARACTER = 18,
	WORK_CHARACTER = 26,
};

#define SOURCE "outer {\n inner\n}\ninner {\n work\n}\n"
#define INTEGER(value) ((uint64_t)(value) << 32)
#define OBJECT(image, type, ...)                                   \
	add_object(image, type, (const uint64_t[]){ __VA_ARGS__ }, \
		   sizeof((const uint64_t[]){ __VA_ARGS__ }))
#define TYPE(name) (FIRST_TYPE + (name))

struct v8_image {
	uint8_t memory[SIZE];
	size_t used;
	bool has_exited;
	uint64_t maps[TYPE_OTHER + 1];
	unsigned script_id;
	uint64_t script, closure, bytecode, machine_code[3];
	const char *next_name;
	unsigned reads_left; // Until the script is replaced; or 0.

	struct v8_heap heap;
	struct script_functions functions;
	struct v8_code_cache cache;
	char *text;
};

static size_t read_memory(void *context, uint64_t address, void *out, size_t size)
{
	struct v8_image *image = context;

	if (image->reads_left && !--image->reads_left)
		v8_image_replace_script(image, image->next_name);
	if (image->has_exited || address - BASE >= SIZE)
		return 0;
	size = MIN(size, BASE + SIZE - address);
	memcpy(out, image->memory + (address - BASE), size);
	return size;
}

static uint64_t append(struct v8_image *image, const void *bytes, size_t size)
{
	uint64_t object = BASE + image->used + V8_OBJECT_TAG;

	memcpy(image->memory + image->used, bytes, size);
	image->used += roundup(size, V8_WORD);
	return object;
}

static void set_field(struct v8_image *image, uint64_t object, size_t offset, uint64_t value)
{
	memcpy(image->memory + (object - V8_OBJECT_TAG - BASE + offset), &value, sizeof(value));
}

static uint64_t map_of(struct v8_image *image, unsigned type)
{
	if (!image->maps[type]) {
		image->maps[type] = append(image, (uint64_t[]){ 0, INTEGER(type) }, 2 * V8_WORD);
		set_field(image, image->maps[type], 0, image->maps[TYPE(V8_MAP)]);
	}
	return image->maps[type];
}

static uint64_t add_object(struct v8_image *image, unsigned type, const uint64_t *words,
			   size_t size)
{
	uint64_t map = map_of(image, type), object = append(image, &map, sizeof(map));

	append(image, words, size);
	return object;
}

static uint64_t add_bytes(struct v8_image *image, unsigned type, const void *bytes, size_t size)
{
	uint64_t object = OBJECT(image, type, INTEGER(size));

	append(image, bytes, size);
	return object;
}

static uint64_t add_string(struct v8_image *image, const char *text)
{
	return add_bytes(image, TYPE_ONE_BYTE, text, strlen(text));
}

// One row, at offset 0.
static uint64_t add_positions(struct v8_image *image, uint64_t character, uint64_t inlined_plus_one)
{
	SCOPED(vector_free) byte_buffer table = { 0 };

	buffer_varint(&table, 1 << 1);
	buffer_varint(&table, ((character + 1) << 1 | inlined_plus_one << 31) << 1);
	return add_bytes(image, TYPE(V8_TRUSTED_BYTES), table.items, table.count);
}

static uint64_t add_script(struct v8_image *image)
{
	uint64_t whole = add_string(image, "--" SOURCE);
	uint64_t source = OBJECT(image, TYPE_SLICED, INTEGER(strlen(SOURCE)), whole, INTEGER(2));
	uint64_t folder = add_string(image, "file:///my%20"),
		 file = add_string(image, "work/app.js");
	uint64_t name = OBJECT(image, TYPE_JOINED, INTEGER(24), folder, file);

	return OBJECT(image, TYPE(V8_SCRIPT), source, name, 0, 0, 0, 0, 0,
		      INTEGER(image->script_id), 0, 0, 0);
}

// Its bytecode has two operations of one byte. Sets image->bytecode.
static uint64_t add_function(struct v8_image *image, uint64_t script, const char *name,
			     uint64_t number, uint64_t start, uint64_t character)
{
	uint64_t text = add_string(image, name);
	uint64_t thin = OBJECT(image, TYPE_THIN, INTEGER(strlen(name)), text);
	uint64_t scope =
		OBJECT(image, TYPE(V8_SCOPE_INFO), 1 << 12, 0, 0, INTEGER(start), 0, thin, 0);
	uint64_t positions = add_positions(image, character, 0);

	image->bytecode =
		OBJECT(image, TYPE(V8_BYTECODE), INTEGER(2), 0, positions, 0, 0, 0, 0, 0x0202);
	return OBJECT(image, TYPE(V8_SHARED), image->bytecode, 0, scope, 0, script, 0,
		      INTEGER(number));
}

// Returns the address of its instructions. They have one call, with an exit at their last byte.
static uint64_t add_code(struct v8_image *image, unsigned tier, uint64_t data, uint64_t positions)
{
	const uint32_t safepoints[] = { 0, 1, 1 | 1 << 4 | 1 << 7, 0 };
	uint64_t code = OBJECT(image, TYPE(V8_CODE), data, positions, 0, 0, 0,
			       INTEGER(KIND_BASELINE + tier), CODE_SIZE);
	uint64_t instructions = OBJECT(image, TYPE(V8_INSTRUCTIONS), code, 0, 0, 0, 0, 0, 0);
	uint8_t table[20] = { 0 }, entry[] = { CALL_OFFSET, 1, CODE_SIZE };

	memcpy(table, safepoints, sizeof(safepoints));
	memcpy(table + (tier == 1 ? 16 : 12), entry, sizeof(entry));
	append(image, table, sizeof(table));
	set_field(image, code, 32, instructions);
	return instructions - V8_OBJECT_TAG + image->heap.layout.instructions_header;
}

static uint64_t add_optimizer_data(struct v8_image *image, uint64_t outer, uint64_t inner)
{
	// The second translation is used. It repeats the first one's outer frame, and adds another.
	const uint8_t operations[] = { 5, 0, 2, 2, 1, 0, 0, 5, 7, 4, 4, 8, 1, 0, 2 };
	const uint64_t call[] = { (CALL_CHARACTER + 1) << 1, 1 };
	uint64_t translations =
		add_bytes(image, TYPE(V8_TRUSTED_BYTES), operations, sizeof(operations));
	uint64_t literals = OBJECT(image, TYPE_OTHER, INTEGER(2), outer, inner | 2);
	uint64_t calls = add_bytes(image, TYPE(V8_TRUSTED_BYTES), call, sizeof(call));
	uint64_t wrapper = OBJECT(image, TYPE(V8_SHARED_WRAPPER), outer);

	return OBJECT(image, TYPE_OTHER, INTEGER(15), translations, 0, 0, literals, 0, 0, 0,
		      wrapper, calls, INTEGER(CODE_SIZE - 1), 0, 0, 0, INTEGER(7), 0);
}

void v8_image_begin_script(struct v8_image *image)
{
	set_field(image, image->script, V8_SCRIPT_ID, INTEGER(++image->script_id));
	set_field(image, image->script, V8_SCRIPT_FUNCTIONS, 0);
}

void v8_image_finish_script(struct v8_image *image, const char *name)
{
	memset(image->maps, 0, sizeof(image->maps));
	image->used = 0;
	map_of(image, TYPE(V8_MAP));

	uint64_t script = add_script(image);
	uint64_t inner = add_function(image, script, "inner", 2, INNER_CHARACTER, WORK_CHARACTER);
	uint64_t outer = add_function(image, script, name, 1, 0, CALL_CHARACTER);
	uint64_t data = add_optimizer_data(image, outer, inner);
	uint64_t offsets = add_bytes(image, TYPE(V8_TRUSTED_BYTES), (uint8_t[]){ 4, 8, 8 }, 3);

	image->script = script;
	set_field(image, script, V8_SCRIPT_FUNCTIONS,
		  OBJECT(image, TYPE_OTHER, INTEGER(3), 0, outer | 2, inner | 2));
	image->closure = OBJECT(image, TYPE_OTHER, 0, 0, 0, outer);
	image->machine_code[0] = add_code(image, 0, image->bytecode, offsets);
	image->machine_code[1] = add_code(image, 1, data, 0);
	image->machine_code[2] = add_code(image, 2, data, add_positions(image, WORK_CHARACTER, 1));
}

void v8_image_replace_script(struct v8_image *image, const char *name)
{
	image->script_id++;
	v8_image_finish_script(image, name);
}

void v8_image_replace_script_after(struct v8_image *image, unsigned reads, const char *name)
{
	image->reads_left = reads + 1;
	image->next_name = name;
}

bool v8_image_awaits_reads(const struct v8_image *image)
{
	return image->reads_left;
}

struct v8_image *v8_image_create(void)
{
	struct v8_image *image = mem_zalloc(sizeof(*image));
	struct v8_layout *layout = &image->heap.layout;

	*layout = (struct v8_layout){
		.version = { .shared_name = 24,
			     .shared_script = 40,
			     .shared_literal_id = 60,
			     .bytecode_positions = 24,
			     .code_data = 8,
			     .code_positions = 16,
			     .code_instructions = 32,
			     .code_flags = 52,
			     .code_size = 56,
			     .deopt_literals = 3,
			     .safepoint_count = 4,
			     .has_fixed_scope_position = true,
			     .operand_counts = "4233131" },
		.closure_shared = 32,
		.bytecode_header = 64,
		.instructions_header = 32,
		.baseline_kind = KIND_BASELINE,
		.bytecode_sizes = { { [2] = 1 } },
	};
	for (int type = 0; type < V8_TYPE_COUNT; type++)
		layout->types[type] = TYPE(type);
	image->heap.memory = (struct runtime_memory){ read_memory, image };
	image->functions.object_name = "[javascript]";
	image->cache.functions = (struct v8_functions){ &image->heap, .known = &image->functions };
	v8_image_replace_script(image, "outer");
	return image;
}

void v8_image_destroy(struct v8_image *image)
{
	v8_code_cache_clear(&image->cache);
	script_functions_deinit(&image->functions);
	free(image->text);
	free(image);
}

void v8_image_damage(struct v8_image *image, struct bytes changes)
{
	for (const uint8_t *at = changes.data; at + 3 <= changes.data + changes.size; at += 3)
		image->memory[(at[0] | at[1] << 8) % image->used] = at[2];
}

void v8_image_overwrite_closure(struct v8_image *image)
{
	set_field(image, image->closure, image->heap.layout.closure_shared, 0);
}

void v8_image_exit(struct v8_image *image)
{
	image->has_exited = true;
}

static void describe(struct v8_image *image, const struct v8_code *code, int64_t offset)
{
	AUTO(free) char *frames = NULL;
	struct v8_site site = code ? v8_code_site(code, offset, code->kind == V8_CODE_OPTIMIZED)
				   : (struct v8_site){ 0 };

	while (site.function) {
		AUTO(free) char *inner = frames;

		frames = mem_printf("%s:%u%s%s", site.function->name, site.line, inner ? ";" : "",
				    inner ?: "");
		site = site.call < 0 ? (struct v8_site){ 0 } : code->calls.items[site.call];
	}
	text_append(&image->text, " ", frames ?: "?");
}

const char *v8_image_frames(struct v8_image *image, uint64_t time)
{
	struct v8_code_cache *cache = &image->cache;
	struct v8_frame frame = { time, image->closure, image->bytecode };

	free(TAKE(image->text));
	describe(image, v8_find_bytecode(cache, frame), 0);
	for (size_t i = 0; i < ARRAY_SIZE(image->machine_code); i++) {
		const struct v8_code *code = v8_find_machine_code(
			cache, frame, image->machine_code[i] + CALL_OFFSET - 1);

		if (code && code->kind == V8_CODE_BASELINE)
			describe(image, v8_find_bytecode(cache, frame),
				 v8_baseline_offset(code, CALL_OFFSET - 1));
		else
			describe(image, code, CALL_OFFSET);
	}
	return image->text;
}
