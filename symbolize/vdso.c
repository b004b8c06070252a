#include "symbolize/vdso.h"

#include <link.h>
#include <sys/auxv.h>

#include "base/cursor.h"
#include "symbolize/unwind_entries.h"

#define SONAME "linux-vdso.so.1"
#define ENDBR64 0xfa1e0ff3

enum {
	MAX_JUMP_SIZE = 9,
	JMP_NEAR = 0xe9,
	JMP_SHORT = 0xeb,
};

struct body {
	uint64_t key; // Its address.
	const char *name;
	unsigned jumps;
};

struct elf_file *vdso_open_own(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it.
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	struct elf_file *file = NULL;
	byte_buffer image = { 0 };

	if (!header)
		return NULL;
	// The section headers come last.
	buffer_append(&image, header, header->e_shoff + header->e_shnum * header->e_shentsize);
	error_free(elf_file_from_image(&image, &file));
	return file;
}

static bool is_vdso(const struct elf_file *file)
{
	struct bytes names = elf_file_section_bytes(file, ".dynstr");

	return names.size && memmem(names.data, names.size, SONAME, sizeof(SONAME));
}

// Where an x86-64 function leads if it is nothing but a jump; otherwise 0.
static uint64_t jump_target(const struct elf_file *file, const struct function *function)
{
	uint8_t bytes[MAX_JUMP_SIZE];

	if (function->size > sizeof(bytes))
		return 0;
	size_t size = elf_file_read(file, function->start, bytes, function->size);
	struct cursor code = cursor_over((struct bytes){ bytes, size }), probe = code;

	if (cursor_le32(&probe) == ENDBR64)
		code = probe;
	uint8_t opcode = cursor_u8(&code);
	int32_t distance =
		opcode == JMP_SHORT ? (int8_t)cursor_u8(&code) : (int32_t)cursor_le32(&code);

	if ((opcode != JMP_NEAR && opcode != JMP_SHORT) || code.overrun)
		return 0;
	return function->start + code.pos + distance;
}

void vdso_name_bodies(const struct elf_file *file, struct symbols *symbols)
{
	SCOPED(intern_free) INTERN(struct body) bodies = { 0 };
	SCOPED(vector_free) unwind_entry_list entries = { 0 };

	if (file->header.e_machine != EM_X86_64 || !is_vdso(file))
		return;
	vector_each (symbol, &symbols->list) {
		uint64_t target = jump_target(file, &symbol->function);

		if (!target || symbols_find(symbols, target))
			continue;
		struct body *body = intern_item(&bodies, target);

		body->name = symbol->function.name;
		body->jumps++;
	}
	unwind_entries_read(file, &entries);
	vector_each (body, &bodies) {
		AUTO(free) char *name = mem_printf("%s.part.0", body->name);
		struct unwind_entry entry;

		if (body->jumps == 1 && unwind_entries_find(&entries, body->key, &entry) &&
		    entry.start == body->key)
			symbols_add(symbols, entry.start, entry.end - entry.start, name);
	}
	symbols_sort(symbols);
}
