#include "symbolize/missing_sections.h"

#include <dwarf.h>
#include <sys/param.h>

#include "base/cursor.h"
#include "symbolize/section_table.h"

enum {
	MAX_SEGMENTS = 256
};

struct rebuilder {
	byte_buffer *image;
	VECTOR(Elf64_Phdr) segments; // Each lies within the image.
	struct section_table table;
};

static void rebuilder_deinit(struct rebuilder *rebuilder)
{
	vector_free(&rebuilder->segments);
	section_table_deinit(&rebuilder->table);
}

static bool read_segments(struct rebuilder *rebuilder)
{
	struct bytes image = buffer_bytes(rebuilder->image);
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)image.data;
	struct cursor cursor = cursor_over(image);

	if (image.size < sizeof(*header) || header->e_ident[EI_CLASS] != ELFCLASS64 ||
	    header->e_ident[EI_DATA] != ELFDATA2LSB)
		return false;
	cursor_bytes(&cursor, header->e_phoff);
	for (size_t i = 0; i < MIN(header->e_phnum, MAX_SEGMENTS); i++) {
		Elf64_Phdr segment;
		struct bytes raw = cursor_bytes(&cursor, sizeof(segment));

		if (!raw.data)
			break;
		memcpy(&segment, raw.data, sizeof(segment));
		if (segment.p_offset >= image.size)
			continue;
		segment.p_filesz = MIN(segment.p_filesz, image.size - segment.p_offset);
		vector_push(&rebuilder->segments, segment);
	}
	return rebuilder->segments.count;
}

// What is loaded from an address to the end of its segment. Address 0 stands for none.
static struct cursor loaded_at(const struct rebuilder *rebuilder, uint64_t address)
{
	vector_each (segment, &rebuilder->segments) {
		uint64_t skipped = address - segment->p_vaddr;

		if (address && segment->p_type == PT_LOAD && skipped < segment->p_filesz)
			return (struct cursor){
				.data = rebuilder->image->items + segment->p_offset + skipped,
				.size = segment->p_filesz - skipped,
			};
	}
	return (struct cursor){ 0 };
}

static Elf64_Phdr segment_of_type(const struct rebuilder *rebuilder, uint32_t type)
{
	vector_each (segment, &rebuilder->segments) {
		if (segment->p_type == type)
			return *segment;
	}
	return (Elf64_Phdr){ 0 };
}

// Cuts the size to the end of the segment. Returns the section's index, or 0 if it is not loaded.
static uint32_t add_section(struct rebuilder *rebuilder, const char *name, uint32_t type,
			    uint64_t address, uint64_t size)
{
	struct cursor loaded = loaded_at(rebuilder, address);

	if (!loaded.data)
		return 0;
	return section_table_add(&rebuilder->table, name,
				 (Elf64_Shdr){ .sh_type = type,
					       .sh_flags = SHF_ALLOC,
					       .sh_addr = address,
					       .sh_offset = loaded.data - rebuilder->image->items,
					       .sh_size = MIN(size, loaded.size) });
}

static void add_code(struct rebuilder *rebuilder)
{
	vector_each (segment, &rebuilder->segments) {
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			section_table_add(&rebuilder->table, ".text",
					  (Elf64_Shdr){ .sh_type = SHT_PROGBITS,
							.sh_flags = SHF_ALLOC | SHF_EXECINSTR,
							.sh_addr = segment->p_vaddr,
							.sh_offset = segment->p_offset,
							.sh_size = segment->p_filesz });
	}
}

// Nothing gives the size of .eh_frame, but it ends in an empty entry.
static void add_unwind_data(struct rebuilder *rebuilder)
{
	Elf64_Phdr index = segment_of_type(rebuilder, PT_GNU_EH_FRAME);
	struct cursor cursor = loaded_at(rebuilder, index.p_vaddr);
	uint8_t encoding = cursor_le32(&cursor) >> 8;
	uint64_t here = index.p_vaddr + cursor.pos;
	uint64_t entries = here + (int32_t)cursor_le32(&cursor);

	if (cursor.overrun || encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return;
	add_section(rebuilder, ".eh_frame_hdr", SHT_PROGBITS, index.p_vaddr, index.p_filesz);
	add_section(rebuilder, ".eh_frame", SHT_PROGBITS, entries,
		    entries < index.p_vaddr ? index.p_vaddr - entries : UINT64_MAX);
}

static uint64_t dynamic_value(const struct rebuilder *rebuilder, uint64_t wanted)
{
	struct cursor cursor = loaded_at(rebuilder, segment_of_type(rebuilder, PT_DYNAMIC).p_vaddr);

	for (uint64_t tag; (tag = cursor_le64(&cursor)) != DT_NULL;) {
		uint64_t value = cursor_le64(&cursor);

		if (tag == wanted)
			return value;
	}
	return 0;
}

// The last symbol ends the chain that starts last.
static uint64_t count_by_gnu_hash(struct cursor table)
{
	uint32_t buckets = cursor_le32(&table);
	uint32_t first_hashed = cursor_le32(&table);
	uint32_t filter_words = cursor_le32(&table);
	uint64_t last = 0;

	cursor_le32(&table);
	cursor_array(&table, filter_words, sizeof(uint64_t));
	for (uint32_t i = 0; i < buckets && !table.overrun; i++) {
		uint32_t chain = cursor_le32(&table);

		last = MAX(last, chain);
	}
	cursor_array(&table, last - first_hashed, sizeof(uint32_t));
	while (!(cursor_le32(&table) & 1) && !table.overrun)
		last++;
	return table.overrun ? 0 : last + 1;
}

// Only the hash tables tell how many symbols there are.
static uint64_t count_symbols(const struct rebuilder *rebuilder)
{
	struct cursor classic = loaded_at(rebuilder, dynamic_value(rebuilder, DT_HASH));

	cursor_le32(&classic);
	return cursor_le32(&classic)
		       ?: count_by_gnu_hash(
				  loaded_at(rebuilder, dynamic_value(rebuilder, DT_GNU_HASH)));
}

static uint16_t code_section_at(const struct rebuilder *rebuilder, uint64_t address)
{
	vector_each (header, &rebuilder->table.headers) {
		if (header->sh_flags & SHF_EXECINSTR && address - header->sh_addr < header->sh_size)
			return header - rebuilder->table.headers.items;
	}
	return SHN_ABS;
}

// The symbols still give the indexes of the sections that are gone.
static void renumber_symbols(struct rebuilder *rebuilder, const Elf64_Shdr *section)
{
	for (uint64_t at = 0; at < section->sh_size; at += sizeof(Elf64_Sym)) {
		uint8_t *raw = rebuilder->image->items + section->sh_offset + at;
		Elf64_Sym symbol;

		memcpy(&symbol, raw, sizeof(symbol));
		if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx < SHN_LORESERVE)
			symbol.st_shndx = code_section_at(rebuilder, symbol.st_value);
		memcpy(raw, &symbol, sizeof(symbol));
	}
}

static void add_symbols(struct rebuilder *rebuilder)
{
	uint64_t address = dynamic_value(rebuilder, DT_SYMTAB);
	uint64_t room = loaded_at(rebuilder, address).size / sizeof(Elf64_Sym);
	uint64_t count = count_symbols(rebuilder);
	uint32_t names =
		add_section(rebuilder, ".dynstr", SHT_STRTAB, dynamic_value(rebuilder, DT_STRTAB),
			    dynamic_value(rebuilder, DT_STRSZ));

	if (!names || !count || count > room)
		return;
	add_section(rebuilder, ".gnu.version", SHT_GNU_versym, dynamic_value(rebuilder, DT_VERSYM),
		    count * sizeof(Elf64_Versym));
	add_section(rebuilder, ".dynsym", SHT_DYNSYM, address, count * sizeof(Elf64_Sym));

	Elf64_Shdr *symbols = vector_last(&rebuilder->table.headers);

	symbols->sh_link = names;
	symbols->sh_entsize = sizeof(Elf64_Sym);
	renumber_symbols(rebuilder, symbols);
}

bool missing_sections_add(byte_buffer *image)
{
	SCOPED(rebuilder_deinit) struct rebuilder rebuilder = { .image = image };

	if (!read_segments(&rebuilder))
		return false;
	add_code(&rebuilder);
	add_unwind_data(&rebuilder);
	add_symbols(&rebuilder);
	section_table_write(&rebuilder.table, image);
	return true;
}
