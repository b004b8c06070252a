#include "unwind/libunwind_step.h"

#include <dwarf.h>
#include <libunwind.h>

#include "base/cursor.h"
#include "base/memory.h"
#include "unwind/rules.h"

// Exported for remote unwinders, but declared in no installed header.
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
			unw_proc_info_t *out, int need_unwind_info, void *context);

enum {
	TABLE_HEADER_SIZE = 12,
	TABLE_ENTRY_SIZE = 8
};

struct session {
	const struct unwind_target *target;
	const struct registers *registers;
	uint64_t pc; // Within the call, for a return address.
	struct code code;
	bool ran_out;
};

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *out,
			  int need_unwind_info, void *context)
{
	struct session *session = context;
	const struct elf_file *file = rules_file(session->code.rules);
	struct cursor index = cursor_over(elf_file_section_bytes(file, ".eh_frame_hdr"));
	uint32_t encodings = cursor_le32(&index);
	uint32_t count = cursor_le64(&index) >> 32;
	GElf_Shdr header;

	// Any other error would make libunwind guess a frame.
	if (index.overrun || encodings >> 24 != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
	    !elf_file_section(file, ".eh_frame_hdr", &header))
		return -UNW_EINVAL;
	uint64_t address = header.sh_addr + session->code.bias;
	unw_dyn_info_t table = {
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.start_ip = ip,
		.end_ip = ip + 1,
		.u.rti = { .segbase = address,
			   .table_data = address + TABLE_HEADER_SIZE,
			   .table_len = (uint64_t)count * TABLE_ENTRY_SIZE / sizeof(unw_word_t) },
	};

	return search_unwind_table(space, ip, &table, out, need_unwind_info, context) ? -UNW_EINVAL
										      : 0;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *context)
{
	(void)space, (void)info, (void)context;
}

static int get_dyn_info_list_addr(unw_addr_space_t space, unw_word_t *address, void *context)
{
	(void)space, (void)address, (void)context;
	return -UNW_ENOINFO;
}

static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int is_write,
		      void *context)
{
	struct session *session = context;
	const struct elf_file *file = rules_file(session->code.rules);
	uint64_t in_file = address - session->code.bias, unused;

	(void)space;
	if (is_write)
		return -UNW_EINVAL;
	*value = 0;
	if (target_read_word(session->target, address, value) ||
	    elf_file_read(file, in_file, value, sizeof(*value)))
		return 0;
	// It reads the pointer to a personality routine too, which may lie in the GOT.
	session->ran_out |= !elf_file_offset_of(file, in_file, &unused);
	return -UNW_EINVAL;
}

static int access_reg(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int is_write,
		      void *context)
{
	struct session *session = context;

	(void)space;
#ifdef __aarch64__
	bool is_pc = number == UNW_AARCH64_PC;
#else
	bool is_pc = number == UNW_REG_IP;
#endif
	if (is_write || !(is_pc || registers_have(session->registers, number)))
		return -UNW_EBADREG;
	*value = is_pc ? session->pc : session->registers->value[number];
	return 0;
}

static enum step step_with(unw_addr_space_t space, struct session *session,
			   struct registers *caller)
{
	const struct arch *arch = session->target->arch;
	unw_cursor_t cursor;
	unw_word_t value;

	if (unw_init_remote(&cursor, space, session))
		return STEP_FAILED;
	// On aarch64 it calls every failure the end of the stack. Real roots never get here.
	if (unw_step(&cursor) <= 0)
		return session->ran_out ? STEP_OUT_OF_STACK : STEP_FAILED;
	// On both architectures libunwind numbers the registers as DWARF does.
	for (unsigned i = 0; i < arch->preserved_count; i++) {
		unsigned number = arch->preserved[i];

		if (unw_get_reg(&cursor, number, &value) == 0)
			registers_set(caller, number, value);
		else if (registers_have(session->registers, number))
			registers_set(caller, number, session->registers->value[number]);
	}
	if (unw_get_reg(&cursor, UNW_REG_IP, &caller->pc) ||
	    unw_get_reg(&cursor, UNW_REG_SP, &value))
		return STEP_FAILED;
	registers_set(caller, arch->sp, value);
	return STEP_DONE;
}

enum step libunwind_step(const struct unwind_target *target, bool is_return,
			 struct registers *registers)
{
	unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = get_dyn_info_list_addr,
		.access_mem = access_mem,
		.access_reg = access_reg,
	};
	struct session session = { .target = target,
				   .registers = registers,
				   .pc = registers->pc - is_return };
	struct registers caller = { 0 };

	if (target->arch != &ARCH_NATIVE ||
	    !target->find_code(target->context, session.pc, &session.code) || !session.code.rules)
		return STEP_FAILED;
	// A new space each time, as libunwind would cache by address and dlclose reuses addresses.
	unw_addr_space_t space = unw_create_addr_space(&accessors, 0);

	if (!space)
		mem_exhausted();
	enum step status = step_with(space, &session, &caller);

	unw_destroy_addr_space(space);
	if (status == STEP_DONE)
		*registers = caller;
	return status;
}
