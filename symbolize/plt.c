#include "symbolize/plt.h"

#include <sys/param.h>

#include "base/cursor.h"

enum {
	ARM_HEADER_SIZE = 32
};

static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

struct slot {
	uint64_t key; // Its address in the GOT.
	const char *name;
};

typedef INTERN(struct slot) slot_table;

struct stub {
	uint64_t start, size, slot;
};

typedef VECTOR(struct stub) stub_list;

static bool fills_slot_with_function(uint32_t type)
{
	return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
	       type == R_AARCH64_JUMP_SLOT;
}

static const char *target_of(const GElf_Rela *relocation, Elf *elf, Elf_Scn *symbol_section,
			     const struct symbols *symbols)
{
	uint32_t type = GELF_R_TYPE(relocation->r_info);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE) {
		const struct symbol *resolver = symbols_find(symbols, relocation->r_addend);
		bool is_exact =
			resolver && resolver->function.start == (uint64_t)relocation->r_addend;
		const struct symbol *ifunc = is_exact ? symbols_ifunc_at(symbols, resolver) : NULL;

		return ifunc ? ifunc->function.name : NULL;
	}
	if (!fills_slot_with_function(type) || !gelf_getshdr(symbol_section, &header) ||
	    !gelf_getsym(elf_getdata(symbol_section, NULL), GELF_R_SYM(relocation->r_info),
			 &symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static void name_slots(slot_table *slots, Elf *elf, const struct symbols *symbols)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Rela relocation;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
		    !(header.sh_flags & SHF_ALLOC))
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		Elf_Scn *symbol_section = elf_getscn(elf, header.sh_link);

		for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
			uint32_t id = intern_find(slots, relocation.r_offset);

			if (id != INTERN_NONE)
				slots->items[id].name =
					target_of(&relocation, elf, symbol_section, symbols);
		}
	}
}

static void skip_if(struct cursor *code, const char *bytes, size_t size)
{
	if (cursor_left(code) >= size && memcmp(code->data + code->pos, bytes, size) == 0)
		code->pos += size;
}

// [endbr64] [mov $index, %r11d] [bnd] jmp *slot(%rip), at a multiple of 8 bytes.
static void find_x86_stubs(struct bytes section, uint64_t address, stub_list *stubs)
{
	for (size_t at = 0; at + 8 <= section.size; at += 8) {
		struct cursor code = { .data = section.data, .size = section.size, .pos = at };

		skip_if(&code, "\xf3\x0f\x1e\xfa", 4);
		if (cursor_left(&code) > 6 && memcmp(code.data + code.pos, "\x41\xbb", 2) == 0)
			code.pos += 6;
		skip_if(&code, "\xf2", 1);
		if (cursor_le16(&code) != 0x25ff)
			continue;
		int32_t distance = cursor_le32(&code);
		uint64_t slot = address + code.pos + distance;
		// A lazy stub goes on to push its index.
		bool is_long = code.pos - at > 8 || cursor_u8(&code) == 0x68;

		vector_push(stubs, (struct stub){ address + at, is_long ? 16 : 8, slot });
		at += is_long ? 8 : 0;
	}
}

// [bti c] adrp x16, page; ldr x17, [x16, offset]; add; [autia1716] br x17
static void find_arm_stubs(struct bytes section, uint64_t address, stub_list *stubs)
{
	struct cursor code = cursor_over(section);

	for (uint32_t previous = 0, word; cursor_left(&code) >= 16; previous = word) {
		uint64_t here = address + code.pos;

		word = cursor_le32(&code);
		if ((word & 0x9f00001f) != 0x90000010)
			continue;
		uint64_t pages = (word >> 29 & 3) | (word >> 5 & 0x7ffff) << 2;
		uint64_t page = (here & ~UINT64_C(0xfff)) + (((pages ^ 0x100000) - 0x100000) << 12);
		uint64_t slot = page + (cursor_le32(&code) >> 10 & 0xfff) * 8;
		uint64_t start = previous == 0xd503245f ? here - 4 : here;

		cursor_le32(&code);
		if (cursor_le32(&code) != 0xd61f0220)
			cursor_le32(&code);
		vector_push(stubs, (struct stub){ start, address + code.pos - start, slot });
	}
}

void plt_read(const struct elf_file *file, const struct symbols *functions, struct symbols *out)
{
	SCOPED(vector_free) stub_list stubs = { 0 };
	SCOPED(intern_free) slot_table slots = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		GElf_Shdr header;

		if (!elf_file_section(file, sections[i], &header))
			continue;
		struct bytes code = elf_file_section_bytes(file, sections[i]);

		if (file->header.e_machine == EM_X86_64)
			find_x86_stubs(code, header.sh_addr, &stubs);
		else if (file->header.e_machine == EM_AARCH64)
			find_arm_stubs(code, header.sh_addr, &stubs);
	}
	vector_each (stub, &stubs)
		intern_id(&slots, stub->slot);
	name_slots(&slots, file->elf, functions);
	vector_each (stub, &stubs) {
		const char *target = intern_item(&slots, stub->slot)->name;
		AUTO(free) char *name = target && *target ? mem_printf("%s@plt", target) : NULL;

		if (name)
			symbols_add(out, stub->start, stub->size, name);
	}
	symbols_sort(out);
}

bool plt_holds(const struct elf_file *file, uint64_t address)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		GElf_Shdr header;

		if (elf_file_section(file, sections[i], &header) &&
		    address - header.sh_addr < header.sh_size)
			return true;
	}
	return false;
}

bool plt_header_holds(const struct elf_file *file, uint64_t address)
{
	GElf_Shdr header;

	return file->header.e_machine == EM_AARCH64 && elf_file_section(file, ".plt", &header) &&
	       address - header.sh_addr < MIN(header.sh_size, ARM_HEADER_SIZE);
}
