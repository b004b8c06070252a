#include "tests/support/jvm_image.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/cursor.h"
#include "base/text.h"
#include "runtimes/hotspot/hotspot.h"
#include "unwind/unwinder.h"

#define BASE UINT64_C(0x10000000)
#define AT(member) (BASE + offsetof(struct memory, member))

enum {
	LOG2_SEGMENT = 6,
	METHODS = 3, // main, outer and inner.
	RETURN_OFFSET = 5, // Each blob starts with a call.
};

// What is an address in Java 17 is an offset in 25.
struct blob {
	uint64_t name, code, method, osr_entry, deopt_handler, scopes;
	uint64_t immutable_data, mutable_data;
	uint32_t size, frame_size, frame_complete, data, compile_id, stubs, original_pc;
	uint32_t metadata, pc_descs, dependencies, immutable_size, mutable_size, zero, unused;
};

struct block {
	uint64_t is_used;
	struct blob blob;
	struct codelet {
		uint64_t size, description;
	} codelet;
	uint8_t code[48];
	uint64_t metadata[METHODS];
	uint8_t scopes[16];
	uint32_t pc_descs[2][2];
} __attribute__((aligned(1 << LOG2_SEGMENT)));

struct method {
	uint64_t const_method, pool;
	uint32_t words;
	uint16_t flags, code_size, name, unused[3];
	uint8_t bytecodes[8], lines[8];
};

struct jvm_symbol {
	uint16_t length;
	char body[14];
};

struct entry {
	uint64_t type, field, value;
};

// The JVM's tables come last, so that more of the damage falls on the rest.
struct memory {
	struct block blocks[3]; // The call stub, the interpreter, and a compiled method.
	uint8_t segment_map[3 * sizeof(struct block) >> LOG2_SEGMENT];
	struct heap {
		uint64_t low, high, map_low, map_high, log2_segment;
	} heap;
	uint64_t heap_pointer, heap_array[2], codelet_queue[2];
	struct method methods[METHODS];
	struct pool {
		uint64_t holder, class_name;
		uint32_t length, source_file;
		uint64_t entries[METHODS + 2];
	} pool;
	struct jvm_symbol symbols[METHODS + 2];
	uint64_t collections, code_passes, stub_desc[5], flag[2];
	struct {
		uint32_t header[5];
		char name[28];
		uint64_t value;
	} counter;
	uint64_t heaps, code_low, code_high, interpreter, call_stub_return, flags, flag_count;
	uint64_t java_heap, counters, counters_end, variables[VAR_COUNT];
	uint64_t stack[24], pc, sp, fp;

	struct entry fields[80], types[8];
	char texts[2048];
};

struct jvm_image {
	struct memory memory;
	size_t text_size, field_count, type_count;
	bool has_exited;
	const struct arch *arch;
	struct script_functions functions;
	void *runtime;
	struct runtime_sample sample;
	char *stack;
};

static uint64_t text(struct jvm_image *image, const char *wanted)
{
	char *texts = image->memory.texts;
	size_t size = strlen(wanted) + 1;
	const char *found = memmem(texts, image->text_size, wanted, size);

	if (!found) {
		found = memcpy(texts + image->text_size, wanted, size);
		image->text_size += size;
	}
	return AT(texts) + (found - texts);
}

#define BLOB(member) offsetof(struct blob, member)
#define METHOD(member) offsetof(struct method, member)

// A size has no field.
static const struct {
	const char *type, *field;
	uint64_t value;
} described[] = {
	{ "HeapBlock", NULL, offsetof(struct block, blob) },
	{ "nmethod", NULL, sizeof(struct blob) },
	{ "PcDesc", NULL, 8 },
	{ "ConstMethod", NULL, METHOD(bytecodes) },
	{ "ConstantPool", NULL, offsetof(struct pool, entries) },
	{ "InterpreterCodelet", NULL, sizeof(struct codelet) },
	{ "JVMFlag", NULL, 16 },
	{ "CodeCache", "_heaps", AT(heaps) },
	{ "CodeCache", "_low_bound", AT(code_low) },
	{ "CodeCache", "_high_bound", AT(code_high) },
	{ "AbstractInterpreter", "_code", AT(interpreter) },
	{ "StubRoutines", "_call_stub_return_address", AT(call_stub_return) },
	{ "JVMFlag", "flags", AT(flags) },
	{ "JVMFlag", "numFlags", AT(flag_count) },
	{ "JVMFlag", "_name", 0 },
	{ "JVMFlag", "_addr", 8 },
	{ "Universe", "_collectedHeap", AT(java_heap) },
	{ "CollectedHeap", "_total_collections", 0 },
	{ "PerfMemory", "_start", AT(counters) },
	{ "PerfMemory", "_top", AT(counters_end) },
	{ "GrowableArrayBase", "_len", 0 },
	{ "GrowableArray<int>", "_data", 8 },
	{ "CodeHeap", "_memory", 0 },
	{ "CodeHeap", "_segmap", offsetof(struct heap, map_low) },
	{ "CodeHeap", "_log2_segment_size", offsetof(struct heap, log2_segment) },
	{ "VirtualSpace", "_low", 0 },
	{ "VirtualSpace", "_high", 8 },
	{ "HeapBlock::Header", "_used", 0 },
	{ "CodeBlob", "_name", BLOB(name) },
	{ "CodeBlob", "_size", BLOB(size) },
	{ "CodeBlob", "_frame_size", BLOB(frame_size) },
	{ "CodeBlob", "_frame_complete_offset", BLOB(frame_complete) },
	{ "CodeBlob", "_code_offset", BLOB(code) },
	{ "CodeBlob", "_data_offset", BLOB(data) },
	{ "CodeBlob", "_mutable_data", BLOB(mutable_data) },
	{ "CodeBlob", "_mutable_data_size", BLOB(mutable_size) },
	{ "CodeBlob", "_relocation_size", BLOB(zero) },
	{ "nmethod", "_method", BLOB(method) },
	{ "nmethod", "_compile_id", BLOB(compile_id) },
	{ "nmethod", "_osr_entry_point", BLOB(osr_entry) },
	{ "nmethod", "_stub_offset", BLOB(stubs) },
	{ "nmethod", "_orig_pc_offset", BLOB(original_pc) },
	{ "nmethod", "_deopt_handler_offset", BLOB(deopt_handler) },
	{ "nmethod", "_deopt_mh_handler_offset", BLOB(deopt_handler) },
	{ "nmethod", "_metadata_offset", BLOB(metadata) },
	{ "nmethod", "_scopes_pcs_offset", BLOB(pc_descs) },
	{ "nmethod", "_scopes_data_offset", BLOB(scopes) },
	{ "nmethod", "_dependencies_offset", BLOB(dependencies) },
	{ "nmethod", "_immutable_data", BLOB(immutable_data) },
	{ "nmethod", "_immutable_data_size", BLOB(immutable_size) },
	{ "PcDesc", "_pc_offset", 0 },
	{ "PcDesc", "_scope_decode_offset", 4 },
	{ "Method", "_constMethod", METHOD(const_method) },
	{ "ConstMethod", "_constants", METHOD(pool) },
	{ "ConstMethod", "_constMethod_size", METHOD(words) },
	{ "ConstMethod", "_flags", METHOD(flags) },
	{ "ConstMethod", "_code_size", METHOD(code_size) },
	{ "ConstMethod", "_name_index", METHOD(name) },
	{ "ConstMethod", "_signature_index", METHOD(name) },
	{ "ConstantPool", "_pool_holder", offsetof(struct pool, holder) },
	{ "ConstantPool", "_length", offsetof(struct pool, length) },
	{ "ConstantPool", "_source_file_name_index", offsetof(struct pool, source_file) },
	{ "Klass", "_name", offsetof(struct pool, class_name) },
	{ "Symbol", "_length", 0 },
	{ "Symbol", "_body", offsetof(struct jvm_symbol, body) },
	{ "StubQueue", "_stub_buffer", 0 },
	{ "StubQueue", "_queue_end", 8 },
	{ "InterpreterCodelet", "_size", 0 },
	{ "InterpreterCodelet", "_description", 8 },
};

static struct jvm_library describe(struct jvm_image *image, unsigned version)
{
	struct memory *memory = &image->memory;
	struct jvm_library library = { .version = version };
	const uint64_t variables[VAR_COUNT] = {
		[VAR_FIELDS] = AT(fields),
		[VAR_FIELD_STRIDE] = sizeof(struct entry),
		[VAR_FIELD_NAME] = 8,
		[VAR_FIELD_OFFSET] = 16,
		[VAR_FIELD_ADDRESS] = 16,
		[VAR_TYPES] = AT(types),
		[VAR_TYPE_SIZE] = 16,
		[VAR_TYPE_STRIDE] = sizeof(struct entry),
		[VAR_STUB_LIST] = AT(stub_desc),
	};

	for (size_t i = 0; i < ARRAY_SIZE(described); i++) {
		const char *field = described[i].field;

		*(field ? &memory->fields[image->field_count++]
			: &memory->types[image->type_count++]) =
			(struct entry){ text(image, described[i].type),
					field ? text(image, field) : 0, described[i].value };
	}
	memcpy(memory->variables, variables, sizeof(variables));
	for (size_t i = 0; i < VAR_SWEEPS; i++)
		library.variables[i] = AT(variables) + 8 * i;
	library.variables[version == 17 ? VAR_SWEEPS : VAR_MARKINGS] = AT(code_passes);
	return library;
}

static void set_symbol(struct jvm_symbol *symbol, const char *name)
{
	symbol->length = snprintf(symbol->body, sizeof(symbol->body), "%s", name);
}

// Method N starts at line 10 * (N + 1), and has the next line from its bytecode 4.
static void make_class(struct memory *memory, uint8_t least)
{
	static const char *const names[] = { "shop/Main", "main", "outer", "inner", "Main.java" };

	memory->pool =
		(struct pool){ AT(pool), AT(symbols), METHODS + 2, .source_file = METHODS + 1 };
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		set_symbol(&memory->symbols[i], names[i]);
		memory->pool.entries[i] = AT(symbols) + i * sizeof(struct jvm_symbol);
	}
	for (size_t i = 0; i < METHODS; i++)
		memory->methods[i] = (struct method){ AT(methods) + i * sizeof(struct method),
						      AT(pool),
						      sizeof(struct method) / 8,
						      .flags = 1,
						      .code_size = 8,
						      .name = i + 1,
						      .lines = { 0xff, least, 20 * (i + 1) + least,
								 4 << 3 | 1 } };
}

#define IN_BLOB(member) (offsetof(struct block, member) - offsetof(struct block, blob))

static void make_code(struct jvm_image *image, bool has_offsets)
{
	static const char *const names[] = { "StubRoutines", "Interpreter", "nmethod" };
	// call; push %rbp; mov %rsp, %rbp; leave; ret
	static const uint8_t other[] = { 0xe8, 1, 1, 1, 1, 0x55, 0x48, 0x89, 0xe5, 0xc9, 0xc3 };
	// push %rbp; sub $16, %rsp; nop; call; 1: add $16, %rsp; pop %rbp; ret; jmp 1b
	static const uint8_t compiled[] = { 0x55, 0x48, 0x83, 0xec, 16, 0x90, 0xe8, 1,	  1,   1,
					    1,	  0x48, 0x83, 0xc4, 16, 0x5d, 0xc3, 0xeb, 0xf8 };
	struct memory *memory = &image->memory;
	struct block *last = &memory->blocks[2];
	uint8_t least = has_offsets;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct block *block = &memory->blocks[i];
		uint64_t start = has_offsets ? 0 : AT(blocks[0].blob) + i * sizeof(*block);

		*block = (struct block){
			.is_used = true,
			.blob = { text(image, names[i]), start + IN_BLOB(code),
				  .size = sizeof(*block) - offsetof(struct block, blob),
				  .data = IN_BLOB(metadata), .stubs = IN_BLOB(metadata),
				  .metadata = IN_BLOB(metadata), .scopes = start + IN_BLOB(scopes),
				  .pc_descs = IN_BLOB(pc_descs),
				  .dependencies = IN_BLOB(pc_descs) + sizeof(block->pc_descs) },
			.codelet = { sizeof(struct codelet) + sizeof(block->code),
				     text(image, "method entry point") },
		};
		memcpy(block->code, other, sizeof(other));
	}
	memcpy(last->code, compiled, sizeof(compiled));
	last->blob.method = last->metadata[0] = AT(methods[1]);
	last->metadata[1] = AT(methods[2]);
	last->blob.frame_size = 4;
	last->blob.frame_complete = 5;
	// Each scope is its caller's offset, then its method and its bytecode, counted from 1.
	memcpy(last->scopes + 1,
	       (uint8_t[]){ least, 1 + least, 1 + least, 1 + least, 2 + least, 5 + least }, 6);
	last->pc_descs[0][0] = 11;
	last->pc_descs[0][1] = 4;
	if (!has_offsets)
		return;
	// The scopes follow the places.
	memcpy(last->code + 32, last->pc_descs, sizeof(last->pc_descs));
	last->blob.immutable_data = AT(blocks[2].code[32]);
	last->blob.pc_descs = 0;
	last->blob.scopes = AT(blocks[2].scopes) - AT(blocks[2].code[32]);
	last->blob.immutable_size = last->blob.scopes + sizeof(last->scopes);
	last->blob.mutable_data = AT(blocks[2].metadata);
	last->blob.mutable_size = sizeof(last->metadata);
}

static void make_statics(struct jvm_image *image)
{
	struct memory *memory = &image->memory;

	for (size_t i = 0; i < sizeof(memory->segment_map); i++)
		memory->segment_map[i] = i % (sizeof(struct block) >> LOG2_SEGMENT);
	memory->code_low = AT(blocks);
	memory->code_high = AT(segment_map);
	memory->heap =
		(struct heap){ AT(blocks), AT(segment_map), AT(segment_map), 0, LOG2_SEGMENT };
	memory->heap_pointer = AT(heap);
	memory->heap_array[0] = 1;
	memory->heap_array[1] = AT(heap_pointer);
	memory->heaps = AT(heap_array);
	memory->codelet_queue[0] = AT(blocks[1].codelet);
	memory->codelet_queue[1] = memory->blocks[1].codelet.size;
	memory->interpreter = AT(codelet_queue);
	memory->call_stub_return = AT(blocks[0].code[RETURN_OFFSET]);
	memory->stub_desc[2] = text(image, "call_stub");
	memory->stub_desc[3] = AT(blocks[0].code);
	memory->stub_desc[4] = AT(blocks[0].metadata);
	memory->flag[0] = text(image, "DumpPerfMapAtExit");
	memory->flag[1] = AT(blocks[0].blob.zero);
	memory->flags = AT(flag);
	memory->flag_count = 1;
	memory->java_heap = AT(collections);
	memory->counter =
		(typeof(memory->counter)){ .header[4] = 48, .name = "java.cls.unloadedClasses" };
	memory->counters = AT(counter);
	memory->counters_end = AT(heaps);
}

static void make_sample(struct memory *memory)
{
	uint64_t *stack = memory->stack;

	memory->pc = AT(blocks[2].code[5]);
	memory->sp = AT(stack);
	stack[2] = AT(stack[14]);
	stack[3] = AT(blocks[1].code[9]);
	stack[14 - 8] = AT(methods[0].bytecodes);
	stack[14 - 3] = AT(methods[0]);
	stack[14 - 1] = AT(stack[16]);
	stack[14] = AT(stack[20]);
	stack[15] = memory->call_stub_return;
}

static size_t read_memory(void *context, uint64_t address, void *out, size_t size)
{
	const struct jvm_image *image = context;
	uint64_t at = address - BASE;

	if (image->has_exited || at >= sizeof(image->memory))
		return 0;
	size = MIN(size, sizeof(image->memory) - at);
	memcpy(out, (const char *)&image->memory + at, size);
	return size;
}

struct jvm_image *jvm_image_create(unsigned version, const struct arch *arch)
{
	struct jvm_image *image = aligned_alloc(_Alignof(struct jvm_image), sizeof(*image));

	*image = (struct jvm_image){ .arch = arch, .functions = { "[java]" } };

	struct jvm_library library = describe(image, version);
	struct runtime_setup setup = { arch, .memory = { read_memory, image },
				       .functions = &image->functions, .path = "libjvm.so" };

	make_class(&image->memory, version == 25);
	make_code(image, version == 25);
	make_statics(image);
	make_sample(&image->memory);
	if (hotspot_create(&setup, &library, &image->runtime))
		abort();
	return image;
}

void jvm_image_destroy(struct jvm_image *image)
{
	hotspot_runtime.destroy(image->runtime);
	script_functions_deinit(&image->functions);
	free(image->stack);
	free(image);
}

void jvm_image_damage(struct jvm_image *image, struct bytes changes)
{
	for (struct cursor cursor = cursor_over(changes); cursor_left(&cursor) >= 3;) {
		size_t offset = cursor_le16(&cursor);

		// Most go to the part before the tables.
		offset %= offset >> 12 == 0xf ? sizeof(struct memory)
					      : offsetof(struct memory, fields);
		((uint8_t *)&image->memory)[offset] = cursor_u8(&cursor);
	}
}

void jvm_image_replace_class(struct jvm_image *image, const char *name)
{
	struct memory *memory = &image->memory;

	set_symbol(&memory->symbols[0], name);
	memory->blocks[2].blob.compile_id++;
	memory->collections = ++memory->counter.value;
	memory->code_passes += 2;
}

void jvm_image_start_collection(struct jvm_image *image)
{
	image->memory.collections++;
}

void jvm_image_exit(struct jvm_image *image)
{
	image->has_exited = true;
}

void jvm_image_skip_call(struct jvm_image *image, bool is_at_jump)
{
	image->memory.pc = is_at_jump ? AT(blocks[2].code[17]) : AT(blocks[2].code[11]);
}

static bool find_code(void *context, uint64_t address, struct code *out)
{
	(void)context;
	*out = (struct code){ .is_generated = true };
	return address - BASE < sizeof(struct memory);
}

static enum step step(void *context, bool is_return, struct registers *registers)
{
	struct jvm_image *image = context;

	return hotspot_runtime.step(image->runtime, &image->sample, is_return, registers);
}

static void describe_frame(char **stack, const struct stack_frame *frame)
{
	bool is_named = frame->kind == STACK_FRAME_SCRIPT || frame->kind == STACK_FRAME_STUB;
	const char *name = is_named && *frame->function->name ? frame->function->name : "?";
	AUTO(free) char *line = mem_printf("%s:%u", name, frame->line);

	if (strcmp(name, "Interpreter") != 0)
		text_append(stack, ";", frame->line ? line : name);
}

const char *jvm_image_stack(struct jvm_image *image, uint64_t time)
{
	const struct memory *memory = &image->memory;
	struct unwind_target target = { image->arch,
					AT(stack),
					{ (const uint8_t *)memory->stack, sizeof(memory->stack) },
					.context = image,
					.find_code = find_code,
					.step_in_runtime = step };
	struct registers registers = { .pc = memory->pc };
	SCOPED(vector_free) stack_frame_list frames = { 0 };

	registers_set(&registers, image->arch->sp, memory->sp);
	registers_set(&registers, image->arch->fp, memory->fp);
	image->sample =
		(struct runtime_sample){ .time = time, .target = &target, .registers = registers };
	unwind_stack(&target, registers, &frames);
	hotspot_runtime.add_frames(image->runtime, &image->sample, &frames);
	image->sample.target = NULL;
	free(TAKE(image->stack));
	for (size_t i = MIN(frames.count, 16); i--;)
		describe_frame(&image->stack, &frames.items[i]);
	return image->stack ?: "";
}
