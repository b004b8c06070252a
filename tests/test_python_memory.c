// What reads Python's line tables, captures and memory, without a Python.
#include <ctype.h>

#include "base/text.h"
#include "tests/support/harness.h"
#include "tests/support/python_memory.h"

#define TABLE(...) \
	((struct bytes){ (const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }) })

// The line of each of the first instructions, for code whose first line is 100.
static const char *lines_of(uint8_t minor, struct bytes table, unsigned instructions)
{
	SCOPED(vector_free) python_line_list lines = { 0 };
	char *text = NULL;

	python_lines_decode(minor, table, 100, &lines);
	for (unsigned i = 0; i < instructions; i++)
		text_append(&text, " ",
			    until_test_ends(mem_printf("%u", python_lines_find(&lines, 2 * i))));
	return until_test_ends(text);
}

TEST(line_tables_go_back_skip_far_and_leave_instructions_out)
{
	assert_string_equal(lines_of(9, TABLE(0, 1, 4, 127, 0, 73, 2, 0xfe), 5),
			    "101 101 301 299 299");
	assert_string_equal(lines_of(10, TABLE(4, 1, 2, 0x80, 0, 127, 2, 73, 2, 0xfe), 6),
			    "101 101 0 301 299 0");
	assert_string_equal(
		lines_of(11, TABLE(0x80, 5, 0xd9, 4, 9, 0xf8, 0xe8, 0x50, 6, 0xf0, 5, 0, 1, 1), 7),
		"100 101 101 0 301 299 0");
}

static void add_piece(byte_buffer *capture, struct python_piece piece, const void *data)
{
	buffer_append(capture, &piece, sizeof(piece));
	buffer_append(capture, data, piece.size);
}

// Functions are named by one letter, which is also their fingerprint.
static void describe(byte_buffer *capture, char name)
{
	struct python_code_end end = { .fingerprint = name };

	add_piece(capture, (struct python_piece){ PYTHON_PIECE_NAME, 1, 1 }, &name);
	add_piece(capture, (struct python_piece){ PYTHON_PIECE_FILE, 1, 0 }, "");
	add_piece(capture, (struct python_piece){ PYTHON_PIECE_CODE, 0, sizeof(end) }, &end);
}

// In `script`, a capital is a frame that ends a call, and a digit is a shim in the native frame of
// that index. X has no description, and ! is what could not be read.
static void make_capture(const char *script, byte_buffer *out)
{
	for (; *script; script++) {
		struct python_frame frame = { 0 };

		if (*script == '!')
			frame.flags = PYTHON_BROKEN;
		else if (isdigit(*script))
			frame = (struct python_frame){ .call = *script * 100 + 8,
						       .flags = PYTHON_ENDS_CALL };
		else
			frame = (struct python_frame){ 1, *script,
						       .flags = isupper(*script) ? PYTHON_ENDS_CALL
										 : 0 };
		if (frame.code && *script != 'X')
			describe(out, *script);

		struct {
			uint64_t runtime;
			struct python_frame frame;
		} piece = { 0, frame };

		add_piece(out, (struct python_piece){ PYTHON_PIECE_FRAMES, 0, sizeof(piece) },
			  &piece);
	}
}

static size_t read_nothing(void *context, uint64_t address, void *out, size_t size)
{
	(void)context, (void)address, (void)out, (void)size;
	return 0;
}

static char letter_of(const struct stack_frame *frame)
{
	if (frame->kind == STACK_FRAME_SCRIPT)
		return *frame->function->name ?: '?';
	if (frame->kind == STACK_FRAME_GAP)
		return '~';
	return frame->is_interpreter ? '-' : (char)frame->address;
}

// All are innermost first. In `native`, = is the eval loop, $ the thread's root and . other code.
// The result has - for a loop that runs the next frame, ? for an unknown one and ~ for a gap.
static const char *merged(enum python_calls calls, const char *native, const char *script)
{
	SCOPED(script_functions_deinit) struct script_functions functions = { .object_name = "" };
	SCOPED(python_stacks_deinit)
	struct python_stacks python = { .codes = { .target.layout.calls = calls,
						   .memory.read = read_nothing,
						   .functions = &functions } };
	SCOPED(vector_free) byte_buffer capture = { 0 };
	SCOPED(vector_free) stack_frame_list frames = { 0 };

	vector_push(&python.eval_loop, (struct eval_loop_part){ '=', '=' + 1, false });
	make_capture(script, &capture);
	for (uint64_t i = 0; native[i]; i++)
		vector_push(&frames, (struct stack_frame){ native[i], ('0' + i) * 100,
							   .is_thread_root = native[i] == '$' });

	struct memory_range range = { PYTHON_CAPTURE_ADDRESS, buffer_bytes(&capture) };

	python_stacks_merge(&python, &(struct unwind_target){ .ranges = &range, .range_count = 1 },
			    &frames);

	char *letters = until_test_ends(mem_zalloc(frames.count + 1));

	for (size_t i = 0; i < frames.count; i++)
		letters[i] = letter_of(&frames.items[i]);
	return letters;
}

TEST(frames_go_outside_the_native_frame_that_holds_their_shim)
{
	const enum python_calls calls = PYTHON_CALL_HAS_SHIM;

	assert_string_equal(merged(calls, ".=.=$", "ab1c3"), ".-ab.-c$");
	assert_string_equal(merged(calls, "...=$", "ab1c3"), ".-ab.-c$"); // A nameless part of it.
	assert_string_equal(merged(calls, "=.=$", "c2"), "=.-c$"); // It is being entered.
	assert_string_equal(merged(calls, "=.=$", "0c2"), "=.-c$"); // It is being left.
	assert_string_equal(merged(calls, "=.=$", "a0b!"), "-a.-?$");
	assert_string_equal(merged(calls, "=.=$", "a!"), "-?.-?$");
	assert_string_equal(merged(calls, ".=.", "a1bc7d9"),
			    ".-a.~bcd"); // The native stack is cut.
	assert_string_equal(merged(calls, ".=$", ""), ".=$");
}

TEST(older_frames_are_matched_by_counting)
{
	const enum python_calls calls = PYTHON_CALL_PER_FRAME;

	assert_string_equal(merged(calls, ".=.=$", "AB"), ".-A.-B$");
	assert_string_equal(merged(calls, "=.=$", "B"), "=.-B$");
	assert_string_equal(merged(calls, "=.=$", "aB"), "=.-B$");
	assert_string_equal(merged(calls, "=.=$", "AbC"), "-A.-bC$"); // b is passing on a throw().
	assert_string_equal(merged(calls, "=.=$", "A!"), "-A.-?$");
	assert_string_equal(merged(calls, "=.=$", "XB"), "-?.-B$");
	assert_string_equal(merged(calls, ".=.=.", "ABC"), ".-A~BC");
}

// Most words are the same, so that they pass the walk's checks. Others pass for sizes.
static void fill_with_noise(uint64_t *words, size_t count, uint64_t usual, uint64_t *seed)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t choice = random_next(seed) % 16;

		words[i] = choice > 3 ? usual : random_next(seed) >> (choice ? 53 : 0);
	}
}

TEST(any_memory_and_any_layout_are_survived)
{
	uint64_t seed = 18, words[64];
	size_t frames = 0;

	cap_resources();
	for (unsigned round = 0; round < 100; round++) {
		struct python_layout layout;

		for (size_t i = 0; i < sizeof(layout); i++)
			((uint8_t *)&layout)[i] = random_next(&seed) & (round % 4 ? ~7 : ~0);
		layout.minor = 9 + round % 3;
		layout.calls = round / 3 % 3;
		fill_with_noise(words, ARRAY_SIZE(words), layout.code_size, &seed);
		frames += read_python_from_noise(layout,
						 (struct bytes){ (uint8_t *)words, sizeof(words) });
	}
	assert_true(frames > 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(line_tables_go_back_skip_far_and_leave_instructions_out),
		IN_SCRATCH(frames_go_outside_the_native_frame_that_holds_their_shim),
		IN_SCRATCH(older_frames_are_matched_by_counting),
		IN_SCRATCH(any_memory_and_any_layout_are_survived),
	};

	return RUN_TESTS(tests, argc, argv);
}
