#include "runtimes/python/codes.h"

#include "base/cursor.h"
#include "base/utf8.h"

enum {
	// A program can make code without end. What is forgotten is read again when it is needed.
	MAX_CODES = 1 << 17,
	MAX_LINES = 1 << 22,

	ESCAPED_BYTES = 0xdc00, // Python's stand-ins for the bytes of a path that are not UTF-8.
};

// The pieces that have come since the last description ended.
struct description {
	byte_buffer name, file, lines;
};

static void description_deinit(struct description *description)
{
	vector_free(&description->name);
	vector_free(&description->file);
	vector_free(&description->lines);
}

void python_codes_deinit(struct python_codes *codes)
{
	vector_each (code, &codes->known)
		vector_free(&code->lines);
	intern_free(&codes->known);
	codes->line_count = 0;
}

static void append_character(byte_buffer *out, uint32_t character)
{
	if (character >> 8 == ESCAPED_BYTES >> 8)
		vector_push(out, character & 0xff);
	else
		utf8_append(out, character);
}

static void read_text(struct bytes characters, size_t size, byte_buffer *out)
{
	struct cursor cursor = cursor_over(characters);

	out->count = 0;
	while (size && size <= sizeof(uint32_t) && cursor_left(&cursor))
		append_character(out, cursor_integer(&cursor, size));
	vector_push(out, '\0');
}

static void add_code(struct python_codes *codes, const struct description *description,
		     struct bytes last_piece)
{
	struct python_code_end end;

	if (last_piece.size != sizeof(end) || !description->name.count || !description->file.count)
		return;
	memcpy(&end, last_piece.data, sizeof(end));

	struct python_code *code = intern_item(&codes->known, end.fingerprint);

	if (code->function)
		return;
	code->function = script_functions_add(codes->functions, (char *)description->name.items,
					      (char *)description->file.items, end.first_line);
	if (end.has_lines)
		python_lines_decode(codes->target.layout.minor, buffer_bytes(&description->lines),
				    end.first_line, &code->lines);
	codes->line_count += code->lines.count;
}

// A process may have mapped a second interpreter, which is given the same capture.
static void add_frames(const struct python_codes *codes, struct bytes piece, python_frame_list *out)
{
	struct cursor cursor = cursor_over(piece);
	struct python_frame frame;

	if (cursor_le64(&cursor) != codes->target.runtime)
		return;
	while (cursor_left(&cursor) >= sizeof(frame) && out->count < PYTHON_MAX_FRAMES) {
		frame.code = cursor_le64(&cursor);
		frame.fingerprint = cursor_le64(&cursor);
		frame.call = cursor_le64(&cursor);
		frame.offset = (int32_t)cursor_le32(&cursor);
		frame.flags = cursor_le32(&cursor);
		vector_push(out, frame);
	}
}

static void read_pieces(struct python_codes *codes, struct bytes capture, python_frame_list *out)
{
	SCOPED(description_deinit) struct description description = { 0 };

	for (struct cursor cursor = cursor_over(capture); cursor_left(&cursor);) {
		uint16_t kind = cursor_le16(&cursor), character_size = cursor_le16(&cursor);
		struct bytes piece = cursor_bytes(&cursor, cursor_le32(&cursor));

		if (kind == PYTHON_PIECE_FRAMES) {
			add_frames(codes, piece, out);
		} else if (kind == PYTHON_PIECE_NAME) {
			description.file.count = description.lines.count = 0;
			read_text(piece, character_size, &description.name);
		} else if (kind == PYTHON_PIECE_FILE) {
			read_text(piece, character_size, &description.file);
		} else if (kind == PYTHON_PIECE_LINES) {
			buffer_append(&description.lines, piece.data, piece.size);
		} else if (kind == PYTHON_PIECE_CODE) {
			add_code(codes, &description, piece);
			description.name.count = 0;
		}
	}
}

void python_codes_read(struct python_codes *codes, struct bytes capture, python_frame_list *out)
{
	if (codes->known.count > MAX_CODES || codes->line_count > MAX_LINES)
		python_codes_deinit(codes);
	out->count = 0;
	read_pieces(codes, capture, out);
}

// For a description that was lost with its sample, or whose pages the BPF program found absent.
// Another code object at the same address has another fingerprint, and so lends no name.
static void describe_late(struct python_codes *codes, uint64_t address)
{
	SCOPED(vector_free) byte_buffer capture = { 0 };
	SCOPED(vector_free) python_frame_list no_frames = { 0 };

	python_remote_describe(&(struct python_remote){ &codes->target, codes->memory, &capture },
			       address);
	read_pieces(codes, buffer_bytes(&capture), &no_frames);
}

struct stack_frame python_codes_name(struct python_codes *codes, const struct python_frame *frame)
{
	uint32_t id = intern_find(&codes->known, frame->fingerprint);

	if (id == INTERN_NONE && codes->line_count <= MAX_LINES) {
		describe_late(codes, frame->code);
		id = intern_find(&codes->known, frame->fingerprint);
	}
	if (id == INTERN_NONE)
		return script_frame(script_functions_unknown(codes->functions), 0);
	const struct python_code *code = &codes->known.items[id];
	bool has_started = frame->offset >= 0;

	return script_frame(code->function, has_started
						    ? python_lines_find(&code->lines, frame->offset)
						    : code->function->first_line);
}
