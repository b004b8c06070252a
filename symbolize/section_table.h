// symbolize/section_table.h: writes section headers, so that libelf and libdw can read what we
// prepared.
#pragma once

#include <elf.h>

#include "base/bytes.h"

// Start with zeros.
struct section_table {
	VECTOR(Elf64_Shdr) headers;
	byte_buffer names;
};

// The start of an image that will hold nothing but sections.
byte_buffer section_image_start(void);
// Returns the section's index.
uint32_t section_table_add(struct section_table *table, const char *name, Elf64_Shdr header);
// Appends the content to the image, and its header to the table.
void section_table_append(struct section_table *table, const char *name, struct bytes content,
			  byte_buffer *image);
// Appends the table to an image that starts with a 64-bit ELF header, and points that header at it.
void section_table_write(struct section_table *table, byte_buffer *image);
void section_table_deinit(struct section_table *table);
