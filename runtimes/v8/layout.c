#include "runtimes/v8/layout.h"

#include <string.h>

#include "base/text.h"
#include "symbolize/named_symbols.h"

#define VERSION_PREFIX "_ZN2v88internal7Version6"
#define BYTECODE_SIZES "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"

#define NODE_18_SHARED .shared_name = 16, .shared_script = 32, .shared_literal_id = 52
#define NODE_23_SHARED                                                   \
	.shared_name = 24, .shared_script = 40, .shared_literal_id = 60, \
	.has_fixed_scope_position = true

// Those of node 18 to 24, in order.
static const struct v8_version versions[] = {
	{ 10, 2, NODE_18_SHARED, .bytecode_positions = 32, .code_data = 16, .code_positions = 24,
	  .code_flags = 48, .code_size = 40, .deopt_literals = 2 },
	{ 10, 8, NODE_18_SHARED, .bytecode_positions = 32, .code_data = 16, .code_positions = 24,
	  .code_flags = 48, .code_size = 40, .deopt_literals = 2 },
	{ 11, 3, NODE_18_SHARED, .bytecode_positions = 32, .code_data = 16, .code_positions = 24,
	  .code_instructions = 32, .code_flags = 48, .code_size = 56, .deopt_literals = 2 },
	{ 11, 8, NODE_18_SHARED, .bytecode_positions = 32, .code_data = 8, .code_positions = 16,
	  .code_instructions = 24, .code_flags = 40, .code_size = 44, .deopt_literals = 2 },
	{ 12, 4, NODE_18_SHARED, .bytecode_positions = 24, .code_data = 8, .code_positions = 16,
	  .code_instructions = 32, .code_flags = 48, .code_size = 52, .deopt_literals = 2,
	  .operand_counts = "5333213432103311111111111111111101111121" },
	{ 12, 9, NODE_23_SHARED, .bytecode_positions = 24, .code_data = 8, .code_positions = 16,
	  .code_instructions = 32, .code_flags = 48, .code_size = 52, .deopt_literals = 2,
	  .operand_counts = "53332134332100331111111111111111111101111121" },
	{ 13, 6, NODE_23_SHARED, .bytecode_positions = 24, .code_data = 8, .code_positions = 16,
	  .code_instructions = 32, .code_flags = 52, .code_size = 56, .deopt_literals = 3,
	  .safepoint_count = 4, .operand_counts = "643321343331003311101111111111111111101111121" },
};

// All that the symbols say.
struct exported {
	struct v8_layout layout;
	int32_t major, minor, tagged_size, smi_shift;
	const struct elf_file *file;
};

struct constant {
	const char *name; // After "v8dbg_".
	size_t offset;
	bool is_optional;
};

#define IN_LAYOUT(member) offsetof(struct exported, layout.member)

// Where two symbols give one member, the later one holds if the build has it.
static const struct constant constants[] = {
	{ "TaggedSize", offsetof(struct exported, tagged_size), false },
	{ "SmiShiftSize", offsetof(struct exported, smi_shift), false },
	{ "CodeKindBaseline", IN_LAYOUT(baseline_kind), false },
	{ "JSFunctionRegister", IN_LAYOUT(closure_register), false },
	{ "InterpreterBytecodeArrayRegister", IN_LAYOUT(bytecode_register), false },
	{ "InterpreterBytecodeOffsetRegister", IN_LAYOUT(offset_register), false },
	{ "class_JSFunction__shared__SharedFunctionInfo", IN_LAYOUT(closure_shared), false },
	{ "class_BytecodeArray__data__uintptr_t", IN_LAYOUT(bytecode_header), false },
	{ "class_Code__instruction_start__uintptr_t", IN_LAYOUT(instructions_header), true },
	{ "class_InstructionStream__instruction_start__uintptr_t", IN_LAYOUT(instructions_header),
	  true },
	{ "type_BytecodeArray__BYTECODE_ARRAY_TYPE", IN_LAYOUT(types[V8_BYTECODE]), false },
	{ "type_ByteArray__BYTE_ARRAY_TYPE", IN_LAYOUT(types[V8_BYTES]), false },
	{ "type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE", IN_LAYOUT(types[V8_TRUSTED_BYTES]),
	  true },
	{ "type_Code__CODE_TYPE", IN_LAYOUT(types[V8_CODE]), false },
	{ "type_Code__CODE_TYPE", IN_LAYOUT(types[V8_INSTRUCTIONS]), false },
	{ "type_InstructionStream__INSTRUCTION_STREAM_TYPE", IN_LAYOUT(types[V8_INSTRUCTIONS]),
	  true },
	{ "type_DebugInfo__DEBUG_INFO_TYPE", IN_LAYOUT(types[V8_DEBUG_INFO]), false },
	{ "type_InterpreterData__INTERPRETER_DATA_TYPE", IN_LAYOUT(types[V8_INTERPRETER_DATA]),
	  false },
	{ "type_Map__MAP_TYPE", IN_LAYOUT(types[V8_MAP]), false },
	{ "type_Oddball__ODDBALL_TYPE", IN_LAYOUT(types[V8_ODDBALL]), false },
	{ "type_ScopeInfo__SCOPE_INFO_TYPE", IN_LAYOUT(types[V8_SCOPE_INFO]), false },
	{ "type_Script__SCRIPT_TYPE", IN_LAYOUT(types[V8_SCRIPT]), false },
	{ "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE", IN_LAYOUT(types[V8_SHARED]),
	  false },
	{ "type_SharedFunctionInfoWrapper__SHARED_FUNCTION_INFO_WRAPPER_TYPE",
	  IN_LAYOUT(types[V8_SHARED_WRAPPER]), true },
};

struct search {
	struct exported exported;
	uint64_t addresses[ARRAY_SIZE(constants)]; // 0 for a symbol that is missing.
};

static bool is_of_v8(void *context, const char *name, const GElf_Sym *symbol)
{
	(void)context, (void)symbol;
	return strcmp(name, VERSION_PREFIX "major_E") == 0 || strcmp(name, "v8dbg_SmiTag") == 0;
}

bool v8_is_in(const struct elf_file *file)
{
	return elf_file_visit_symbols(file, is_of_v8, NULL);
}

static void read_bytecode_sizes(struct exported *exported, const GElf_Sym *symbol)
{
	size_t count = symbol->st_size / V8_OPERAND_SCALES;

	for (size_t scale = 0; scale < V8_OPERAND_SCALES && count <= V8_MAX_OPCODES; scale++)
		elf_file_read(exported->file, symbol->st_value + scale * count,
			      exported->layout.bytecode_sizes[scale], count);
}

static bool take_symbol(void *context, const char *name, const GElf_Sym *symbol)
{
	struct search *search = context;
	struct exported *exported = &search->exported;

	if (text_starts_with(name, "v8dbg_")) {
		for (size_t i = 0; i < ARRAY_SIZE(constants); i++) {
			if (strcmp(name + strlen("v8dbg_"), constants[i].name) == 0)
				search->addresses[i] = symbol->st_value;
		}
	} else if (strcmp(name, VERSION_PREFIX "major_E") == 0) {
		elf_file_read(exported->file, symbol->st_value, &exported->major, sizeof(int32_t));
	} else if (strcmp(name, VERSION_PREFIX "minor_E") == 0) {
		elf_file_read(exported->file, symbol->st_value, &exported->minor, sizeof(int32_t));
	} else if (strcmp(name, BYTECODE_SIZES) == 0) {
		read_bytecode_sizes(exported, symbol);
	}
	return false;
}

// A constant that is zero lies in .bss, of which the file has no bytes.
static struct error *read_constants(struct search *search)
{
	for (size_t i = 0; i < ARRAY_SIZE(constants); i++) {
		if (search->addresses[i])
			elf_file_read(search->exported.file, search->addresses[i],
				      (char *)&search->exported + constants[i].offset,
				      sizeof(int32_t));
		else if (!constants[i].is_optional)
			return error_new("it lacks the symbol v8dbg_%s", constants[i].name);
	}
	if (search->exported.tagged_size != 8 || search->exported.smi_shift != 31)
		return error_new("it was built with compressed pointers");
	if (search->exported.layout.instructions_header <= 0)
		return error_new("its symbols do not say where machine code starts");
	return NULL;
}

// V8 numbers the registers as instructions do.
static int32_t dwarf_register(const struct elf_file *file, int32_t number)
{
	static const uint8_t x86_64[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return file->header.e_machine == EM_X86_64 && (uint32_t)number < ARRAY_SIZE(x86_64)
		       ? x86_64[number]
		       : number;
}

struct error *v8_layout_read(const struct elf_file *file, struct v8_layout *out)
{
	struct search search = { .exported.file = file };
	const struct exported *exported = &search.exported;

	elf_file_visit_symbols(file, take_symbol, &search);
	if (!exported->major)
		return error_new("its V8 does not say which version it is");
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		if (versions[i].major != exported->major || versions[i].minor != exported->minor)
			continue;
		TRY(error_wrap(read_constants(&search), "its build of V8 %d.%d is not known",
			       exported->major, exported->minor));
		*out = exported->layout;
		out->version = versions[i];
		out->closure_register = dwarf_register(file, out->closure_register);
		out->bytecode_register = dwarf_register(file, out->bytecode_register);
		out->offset_register = dwarf_register(file, out->offset_register);
		return NULL;
	}
	return error_new("it holds V8 %d.%d, and hwprof knows only those of node 18 to 24",
			 exported->major, exported->minor);
}
