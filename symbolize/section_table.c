#include "symbolize/section_table.h"

#include <string.h>
#include <sys/param.h>

byte_buffer section_image_start(void)
{
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_REL,
		.e_version = EV_CURRENT,
		.e_ehsize = sizeof(header),
	};
	byte_buffer image = { 0 };

	buffer_append(&image, &header, sizeof(header));
	return image;
}

uint32_t section_table_add(struct section_table *table, const char *name, Elf64_Shdr header)
{
	if (!table->headers.count) { // Index 0 stands for no section, and for no name.
		vector_resize(&table->headers, 1);
		vector_resize(&table->names, 1);
	}
	header.sh_name = table->names.count;
	buffer_append(&table->names, name, strlen(name) + 1);
	vector_push(&table->headers, header);
	return table->headers.count - 1;
}

void section_table_append(struct section_table *table, const char *name, struct bytes content,
			  byte_buffer *image)
{
	section_table_add(table, name,
			  (Elf64_Shdr){ .sh_type = SHT_PROGBITS,
					.sh_offset = image->count,
					.sh_size = content.size });
	buffer_append(image, content.data, content.size);
}

void section_table_write(struct section_table *table, byte_buffer *image)
{
	uint32_t names =
		section_table_add(table, ".shstrtab",
				  (Elf64_Shdr){ .sh_type = SHT_STRTAB, .sh_offset = image->count });

	table->headers.items[names].sh_size = table->names.count;
	buffer_append(image, table->names.items, table->names.count);

	size_t offset = roundup(image->count, sizeof(uint64_t));
	Elf64_Ehdr *header = (Elf64_Ehdr *)image->items;

	header->e_shoff = offset;
	header->e_shentsize = sizeof(Elf64_Shdr);
	header->e_shnum = table->headers.count;
	header->e_shstrndx = names;
	vector_resize(image, offset);
	buffer_append(image, table->headers.items, table->headers.count * sizeof(Elf64_Shdr));
}

void section_table_deinit(struct section_table *table)
{
	vector_free(&table->headers);
	vector_free(&table->names);
}
