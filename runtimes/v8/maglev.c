// Maglev writes no table of positions. But each call that can run JavaScript has an exit, and with
// it a translation: a list of operations that rebuilds the interpreter's frames, with a function
// and an offset in its bytecode for each. Between those calls, only the outermost function is
// known.
#include "runtimes/v8/maglev.h"

#include "base/cursor.h"

enum {
	DATA_TRANSLATIONS = 0,
	EXIT_WORDS = 3,
	EXIT_TRANSLATION = 1,

	// The opcodes that start a frame of JavaScript come first, and of those, the interpreter's.
	INTERPRETED_OPCODES = 2,
	FRAME_OPCODES = 4,
	MAX_OPERANDS = 6,

	MAX_OPERATIONS = 1 << 22, // These three are for one piece of code.
	MAX_FUNCTIONS = 1 << 10,
	MAX_CALLS = 1 << 18,
};

struct operation {
	uint8_t opcode;
	uint64_t repeated; // Or 0. So many operations are the same as in an earlier translation.
	uint64_t operands[MAX_OPERANDS];
};

struct called_function {
	uint32_t key; // Its index among the literals.
	struct v8_function function;
	v8_position_list positions;
};

struct reader {
	struct v8_functions *functions;
	struct v8_code *code;
	uint64_t literals;
	byte_buffer translations;
	INTERN(struct called_function) called;
	size_t operations_left;
};

static void reader_deinit(struct reader *reader)
{
	vector_each (called, &reader->called)
		vector_free(&called->positions);
	intern_free(&reader->called);
	vector_free(&reader->translations);
}

// The last opcode repeats, and each byte above it does so too, with the count in itself.
static struct operation next_operation(const char *operand_counts, struct cursor *cursor)
{
	struct operation operation = { .opcode = cursor_u8(cursor) };
	size_t opcodes = strlen(operand_counts);

	if (operation.opcode >= opcodes) {
		operation.repeated = operation.opcode - opcodes;
		return operation;
	}
	for (int i = 0; i < operand_counts[operation.opcode] - '0'; i++)
		operation.operands[i] = cursor_varint(cursor);
	if (operation.opcode == opcodes - 1)
		operation.repeated = operation.operands[0];
	return operation;
}

static int32_t signed_operand(uint64_t operand)
{
	int32_t size = (int32_t)(operand >> 1 & INT32_MAX);

	return operand & 1 ? -size : size;
}

static const struct called_function *find_called(struct reader *reader, uint32_t literal)
{
	struct v8_heap *heap = reader->functions->heap;
	struct called_function *called = intern_item(&reader->called, literal);

	if (called->function.function)
		return called;
	SCOPED(vector_free) byte_buffer table = { 0 };
	uint64_t shared = v8_element(heap, reader->literals, literal);
	uint64_t positions = v8_field(heap, v8_shared_bytecode(heap, shared),
				      heap->layout.version.bytecode_positions);

	if (reader->called.count > MAX_FUNCTIONS ||
	    !v8_function_read(reader->functions, shared, &called->function))
		return NULL;
	if (!v8_read_bytes(heap, positions, &table) || table.count > reader->operations_left ||
	    !v8_decode_positions(buffer_bytes(&table), &called->positions))
		called->positions.count = 0;
	reader->operations_left -= called->positions.count;
	return called;
}

// Makes *site the caller of this frame, unless it is the first, and then the frame itself.
static bool enter_frame(struct reader *reader, const struct operation *frame, struct v8_site *site)
{
	const struct called_function *called =
		find_called(reader, signed_operand(frame->operands[1]));
	struct v8_code *code = reader->code;

	if (!called || code->calls.count >= MAX_CALLS ||
	    (!site->function && called->function.function != code->function))
		return false;
	int64_t offset = signed_operand(frame->operands[0]);
	size_t count = vector_count_up_to(&called->positions, offset, offset);
	int32_t character = count ? called->positions.items[count - 1].position.character : -1;
	int32_t call = site->function ? (int32_t)code->calls.count : -1;

	if (site->function)
		vector_push(&code->calls, *site);
	*site = (struct v8_site){ called->function.function,
				  v8_script_line(called->function.script, character), call };
	return true;
}

// Its first operation has the distance back to the one that it repeats, and its number of frames.
static bool read_translation(struct reader *reader, uint32_t start, struct v8_site *out)
{
	const char *operand_counts = reader->functions->heap->layout.version.operand_counts;
	struct cursor own = cursor_over(buffer_bytes(&reader->translations)), earlier = own;

	cursor_bytes(&own, start);

	struct operation operation = next_operation(operand_counts, &own);
	int32_t frames_left = signed_operand(operation.operands[2]);

	cursor_bytes(&earlier, start - operation.operands[0]);
	next_operation(operand_counts, &earlier);
	*out = (struct v8_site){ 0 };
	for (uint64_t repeated = 0; frames_left > 0;) {
		struct operation same = next_operation(operand_counts, &earlier);

		if (!repeated) {
			operation = next_operation(operand_counts, &own);
			repeated = operation.repeated;
		}
		if (own.overrun || (repeated && earlier.overrun) || !reader->operations_left)
			return false;
		reader->operations_left--;
		if (repeated) {
			operation = same;
			repeated--;
		}
		frames_left -= operation.opcode < FRAME_OPCODES;
		if (operation.opcode < INTERPRETED_OPCODES && !enter_frame(reader, &operation, out))
			return false;
	}
	return out->function;
}

bool v8_read_maglev_sites(struct v8_functions *functions, uint64_t data, struct v8_code *code)
{
	struct v8_heap *heap = functions->heap;
	uint32_t literals = heap->layout.version.deopt_literals, previous = 0;
	SCOPED(reader_deinit)
	struct reader reader = { functions, code, v8_element(heap, data, literals),
				 .operations_left = MAX_OPERATIONS };

	if (!heap->layout.version.operand_counts ||
	    !v8_read_bytes(heap, v8_element(heap, data, DATA_TRANSLATIONS), &reader.translations))
		return false;
	vector_each (exit, &code->exits) {
		uint64_t start = v8_element(heap, data,
					    literals + V8_AFTER_LITERALS_EXITS +
						    exit->index * EXIT_WORDS + EXIT_TRANSLATION);
		struct v8_site site;

		if (exit->return_offset <= previous ||
		    !read_translation(&reader, v8_integer(start), &site))
			return false;
		previous = exit->return_offset;
		vector_push(&code->sites, (struct v8_site_row){ previous - 1, site });
		vector_push(&code->sites,
			    (struct v8_site_row){ previous, { code->function, 0, -1 } });
	}
	return true;
}
