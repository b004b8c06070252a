// Up to 3.12 a layout follows from the minor version, since CPython keeps its binary interface
// within one. From 3.13 the interpreter lists its own offsets at the start of _PyRuntime, and the
// version says where in that list each of them is. All of it holds for any 64-bit machine.
#include "runtimes/python/build.h"

#include <ctype.h>
#include <string.h>

#include "symbolize/named_symbols.h"

#define RUNTIME_SECTION ".PyRuntime" // From 3.10. It survives stripping.
#define OFFSETS_COOKIE "xdebugpy"
#define VERSION_TAG "cpython-3" // As in the names of .pyc files.

enum {
	OLDEST_MINOR = 9,
	FIRST_MINOR_WITH_OFFSETS = 13,
	NEWEST_MINOR = 15,
	FIRST_STABLE_LEVEL = 0xc, // A release candidate.
	OFFSET_WORDS = 64,
	WORD = 8,
	OBJECT_SIZE = 16,
	FREE_THREADED_OBJECT_SIZE = 32,
};

// clang-format off
static const struct python_layout fixed_layouts[] = {
	{ .minor = 9, .calls = PYTHON_CALL_PER_FRAME,
	  .runtime_interpreters = 32, .interpreter_next = 0, .interpreter_threads = 8,
	  .thread_next = 8, .thread_interpreter = 16, .thread_id = 176, .thread_frame = 24,
	  .frame_previous = 24, .frame_code = 32, .frame_instruction = 104, .frame_index_unit = 1,
	  .frame_state = 116, .frame_running_state = 1,
	  .object_size = OBJECT_SIZE, .code_size = 176,
	  .code_name = 112, .code_file = 104, .code_lines = 120, .code_first_line = 40,
	  .text_ascii = 48, .text_other = 72, .text_state_shift = 2 },
	{ .minor = 10, .calls = PYTHON_CALL_PER_FRAME,
	  .runtime_interpreters = 32, .interpreter_next = 0, .interpreter_threads = 8,
	  .thread_next = 8, .thread_interpreter = 16, .thread_id = 176, .thread_frame = 24,
	  .frame_previous = 24, .frame_code = 32, .frame_instruction = 96, .frame_index_unit = 2,
	  .frame_state = 108, .frame_running_state = 0,
	  .object_size = OBJECT_SIZE, .code_size = 176,
	  .code_name = 112, .code_file = 104, .code_lines = 120, .code_first_line = 40,
	  .text_ascii = 48, .text_other = 72, .text_state_shift = 2 },
	{ .minor = 11, .calls = PYTHON_CALL_HAS_CFRAME,
	  .runtime_interpreters = 40, .interpreter_next = 0, .interpreter_threads = 16,
	  .thread_next = 8, .thread_interpreter = 16, .thread_id = 152, .thread_frame = 56,
	  .thread_has_cframe = true, .cframe_frame = 8, .cframe_previous = 16,
	  .frame_previous = 48, .frame_code = 32, .frame_instruction = 56, .frame_state = 69,
	  .object_size = OBJECT_SIZE, .code_size = 184,
	  .code_name = 128, .code_file = 112, .code_lines = 136, .code_first_line = 72,
	  .text_ascii = 48, .text_other = 72, .text_state_shift = 2 },
	{ .minor = 12, .calls = PYTHON_CALL_HAS_SHIM,
	  .runtime_interpreters = 40, .interpreter_next = 0, .interpreter_threads = 72,
	  .thread_next = 8, .thread_interpreter = 16, .thread_id = 136, .thread_frame = 56,
	  .thread_has_cframe = true, .cframe_frame = 0,
	  .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_state = 70,
	  .object_size = OBJECT_SIZE, .code_size = 192, .code_version = 92,
	  .code_name = 128, .code_file = 112, .code_lines = 136, .code_first_line = 68,
	  .text_ascii = 40, .text_other = 56, .text_state_shift = 2 },
};
// clang-format on

// The words of _Py_DebugOffsets at which its parts start, where that differs between versions.
static const struct offset_list {
	uint8_t thread, thread_id, frame, code, object;
} offset_lists[] = {
	{ .thread = 19, .thread_id = 24, .frame = 28, .code = 34, .object = 44 }, // 3.13
	{ .thread = 22, .thread_id = 27, .frame = 31, .code = 39, .object = 50 }, // 3.14
	{ .thread = 22, .thread_id = 30, .frame = 39, .code = 47, .object = 58 }, // 3.15
};

// The words that are used: from the start of the list, and then from the start of each part.
// clang-format off
enum { LIST_VERSION = 1, LIST_FREE_THREADED = 2, LIST_INTERPRETERS = 5 };
enum { LIST_INTERPRETER_NEXT = 8, LIST_INTERPRETER_THREADS = 9 };
enum { THREAD_NEXT = 2, THREAD_INTERPRETER, THREAD_FRAME };
enum { FRAME_PREVIOUS = 1, FRAME_CODE, FRAME_INSTRUCTION, FRAME_OWNER = 5, FRAME_COPY = 7 };
enum { CODE_FILE = 1, CODE_QUALNAME = 3, CODE_LINES, CODE_FIRST_LINE };
enum { CODE_BYTECODE = 9, CODE_COPIES };
// clang-format on

enum {
	VERSION_AFTER_FIRST_LINE = 24 // The list lacks co_version, and how strings are laid out.
};

static bool has_symbol(const struct elf_file *file, const char *name)
{
	return elf_file_find_symbol(file, name, NULL);
}

// This is asked of every file, so it does not read through a large table of local symbols.
static bool exports_interpreter(const struct elf_file *file)
{
	static const char name[] = "PyEval_EvalFrameEx";
	struct bytes names = elf_file_section_bytes(file, ".dynstr");

	return names.size && memmem(names.data, names.size, name, sizeof(name)) &&
	       has_symbol(file, name);
}

bool python_is_in(const struct elf_file *file)
{
	return elf_file_section(file, RUNTIME_SECTION, &(GElf_Shdr){ 0 }) ||
	       exports_interpreter(file);
}

static uint64_t find_runtime(const struct elf_file *file)
{
	GElf_Shdr section;
	GElf_Sym symbol;

	if (elf_file_find_symbol(file, "_PyRuntime", &symbol))
		return symbol.st_value;
	return elf_file_section(file, RUNTIME_SECTION, &section) ? section.sh_addr : 0;
}

static uint32_t read_tagged_minor(const struct elf_file *file)
{
	struct bytes data = elf_file_section_bytes(file, ".rodata");
	const uint8_t *tag =
		data.size ? memmem(data.data, data.size, VERSION_TAG, strlen(VERSION_TAG)) : NULL;
	size_t start = tag ? tag - data.data + strlen(VERSION_TAG) : data.size;
	uint32_t minor = 0;

	for (size_t i = start; i < data.size && i < start + 2 && isdigit(data.data[i]); i++)
		minor = minor * 10 + data.data[i] - '0';
	return minor;
}

struct version {
	uint8_t minor; // Of Python 3. 0 if it is not known.
	bool is_stable;
};

static struct version read_version(const struct elf_file *file, const uint64_t *list)
{
	uint32_t hex = 0; // As PY_VERSION_HEX has it.
	GElf_Sym symbol;

	if (memcmp(list, OFFSETS_COOKIE, WORD) == 0)
		hex = list[LIST_VERSION];
	else if (elf_file_find_symbol(file, "Py_Version", &symbol))
		elf_file_read(file, symbol.st_value, &hex, sizeof(hex));
	else
		return (struct version){ read_tagged_minor(file), true };
	return (struct version){ hex >> 24 == 3 ? hex >> 16 : 0,
				 (hex >> 4 & 0xf) >= FIRST_STABLE_LEVEL };
}

// Takes an offset that must be at most `limit`.
static uint16_t take(uint64_t offset, uint16_t limit, bool *fits)
{
	*fits &= offset <= limit;
	return offset;
}

// False if the list is not as that version's releases have it.
static bool read_offsets(const uint64_t *list, uint8_t minor, struct python_layout *out)
{
	const struct offset_list *parts = &offset_lists[minor - FIRST_MINOR_WITH_OFFSETS];
	const uint64_t *thread = list + parts->thread, *frame = list + parts->frame;
	const uint64_t *code = list + parts->code;
	bool is_free_threaded = list[LIST_FREE_THREADED];
	bool has_copies = is_free_threaded && minor >= 14;
	uint8_t object_size = is_free_threaded ? FREE_THREADED_OBJECT_SIZE : OBJECT_SIZE;
	bool fits = memcmp(list, OFFSETS_COOKIE, WORD) == 0 && list[parts->object] == object_size;
	uint64_t thread_id = list[parts->thread_id], owner = frame[FRAME_OWNER];
	uint64_t bytecode = code[CODE_BYTECODE];

	*out = (struct python_layout){
		.minor = minor,
		.calls = PYTHON_CALL_HAS_SHIM,
		.runtime_interpreters = take(list[LIST_INTERPRETERS], UINT16_MAX, &fits),
		.interpreter_next = take(list[LIST_INTERPRETER_NEXT], UINT16_MAX, &fits),
		.interpreter_threads = take(list[LIST_INTERPRETER_THREADS], UINT16_MAX, &fits),
		.thread_id = take(thread_id, UINT8_MAX, &fits),
		.thread_next = take(thread[THREAD_NEXT], thread_id, &fits),
		.thread_interpreter = take(thread[THREAD_INTERPRETER], thread_id, &fits),
		.thread_frame = take(thread[THREAD_FRAME], thread_id, &fits),
		.frame_state = take(owner, UINT8_MAX, &fits),
		.frame_previous = take(frame[FRAME_PREVIOUS], owner, &fits),
		.frame_code = take(frame[FRAME_CODE], owner, &fits),
		.frame_instruction = take(frame[FRAME_INSTRUCTION], owner, &fits),
		.frame_bytecode_copy = has_copies ? take(frame[FRAME_COPY], owner, &fits) : 0,
		.object_size = object_size,
		.code_size = take(bytecode, UINT8_MAX, &fits),
		.code_name = take(code[CODE_QUALNAME], bytecode, &fits),
		.code_file = take(code[CODE_FILE], bytecode, &fits),
		.code_lines = take(code[CODE_LINES], bytecode, &fits),
		.code_first_line = take(code[CODE_FIRST_LINE], bytecode, &fits),
		.code_version = code[CODE_FIRST_LINE] + VERSION_AFTER_FIRST_LINE,
		.code_bytecode_copies = has_copies ? take(code[CODE_COPIES], bytecode, &fits) : 0,
		.text_ascii = object_size + 3 * WORD,
		.text_other = object_size + 5 * WORD,
		.text_state_shift = has_copies ? 8 : 2,
	};
	return fits;
}

struct error *python_build_read(const struct elf_file *file, struct python_target *out)
{
	uint64_t list[OFFSET_WORDS] = { 0 };

	*out = (struct python_target){ .runtime = find_runtime(file) };
	if (out->runtime)
		elf_file_read(file, out->runtime, list, sizeof(list));

	struct version version = read_version(file, list);
	unsigned minor = version.minor;

	if (!minor)
		return error_new("it is a Python other than CPython 3.%d to 3.%d", OLDEST_MINOR,
				 NEWEST_MINOR);
	if (minor < OLDEST_MINOR || minor > NEWEST_MINOR)
		return error_new("it is CPython 3.%u, and hwprof knows 3.%d to 3.%d", minor,
				 OLDEST_MINOR, NEWEST_MINOR);
	if (!version.is_stable)
		return error_new("it is an alpha or a beta of CPython 3.%u", minor);
	if (file->header.e_ident[EI_CLASS] != ELFCLASS64)
		return error_new("it is a 32-bit build of CPython 3.%u", minor);
	if (!out->runtime || (minor <= 10 && !has_symbol(file, PYTHON_EVAL_LOOP)))
		return error_new("it is CPython 3.%u without the symbols that CPython exports",
				 minor);
	if (minor >= FIRST_MINOR_WITH_OFFSETS)
		return read_offsets(list, minor, &out->layout)
			       ? NULL
			       : error_new("it is CPython 3.%u with an unusual layout", minor);
	if (has_symbol(file, "_Py_ForgetReference"))
		return error_new("it is CPython 3.%u built with --with-trace-refs", minor);
	out->layout = fixed_layouts[minor - OLDEST_MINOR];
	return NULL;
}
