// symbolize/elf_file.h: an open ELF file: its identity, its sections, and where it loads.
#pragma once

#include <gelf.h>

#include "base/bytes.h"
#include "base/error.h"

DEFINE_AUTO(Elf *, elf_end);

enum {
	MAX_BUILD_ID_SIZE = 64
};

enum elf_access {
	ELF_MAY_CHANGE, // Sections are read into memory, so truncating the file cannot crash us.
	ELF_STAYS, // The file is mapped, which is faster.
	ELF_PRIVATE, // Mapped too, and its sections can be changed in memory.
};

struct elf_load {
	uint64_t offset, address, size;
};

struct elf_file {
	Elf *elf;
	GElf_Ehdr header;
	struct bytes build_id; // Empty if there is none.
	VECTOR(struct elf_load) loads;
	int fd; // -1 for an image in memory.
	byte_buffer image; // Also for a file that has no section headers of its own.
	VECTOR(void *) replacements; // The contents that sections were given.
	bool has_zstd; // Among the sections that were unpacked.
	uint8_t build_id_storage[MAX_BUILD_ID_SIZE];
};

// Each takes over the descriptor or the image, even when it fails.
MUST_USE struct error *elf_file_from_fd(int fd, enum elf_access access, struct elf_file **out);
MUST_USE struct error *elf_file_from_image(byte_buffer *image, struct elf_file **out);
// For an untrusted path: NULL unless it is a regular ELF file.
struct elf_file *elf_file_try_open(const char *path, enum elf_access access);
void elf_file_close(struct elf_file *file);
DEFINE_AUTO(struct elf_file *, elf_file_close);

// NULL if there is no such section, or if the file holds only its header.
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
struct bytes elf_file_section_bytes(const struct elf_file *file, const char *name);
// Makes libelf and libdw see these bytes, which it takes over, as the content of the section.
void elf_file_replace(struct elf_file *file, const char *name, void *content, size_t size);
// The same for bytes that the caller keeps, and for a file that libdw has opened.
void elf_section_lend(Elf_Scn *section, struct bytes content);
// Decompresses a section in memory, if it is compressed. libelf knows zstd only from 0.189.
void elf_file_unpack(struct elf_file *file, const char *name);
bool elf_file_is_zstd(const struct elf_file *file, const char *name); // And not yet unpacked.
// Whether its compressed sections, unpacked, are too much for a recorder. libdw unpacks them all.
bool elf_file_unpacks_large(const struct elf_file *file);

// False if no PT_LOAD segment covers it. Address minus offset can differ between segments.
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);
bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset);

// Copies what would be loaded at the address, up to the segment's end. Returns the size copied.
size_t elf_file_read(const struct elf_file *file, uint64_t address, void *out, size_t size);
