#include "symbolize/elf_file.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "symbolize/missing_sections.h"

enum {
	MAX_LOADS = 256,
	MAX_SIZE_WITHOUT_SECTIONS = 1 << 29, // Such a file is read whole.
	COMPRESSED_BY_ZSTD = 2, // ELFCOMPRESS_ZSTD, which older headers lack.
	MAX_EXPANSION = 1032, // As much as zlib can reach.
	LARGE_UNPACKED_SIZE = 256 << 20,
};

static void read_loads(struct elf_file *file)
{
	size_t count = 0;
	GElf_Phdr segment;

	elf_getphdrnum(file->elf, &count);
	for (size_t i = 0; i < count && gelf_getphdr(file->elf, i, &segment); i++) {
		struct elf_load load = { segment.p_offset, segment.p_vaddr, segment.p_filesz };

		if (segment.p_type == PT_LOAD && file->loads.count < MAX_LOADS)
			vector_push(&file->loads, load);
	}
}

static struct error *read_headers(struct elf_file *file)
{
	const void *id;

	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return error_new("it is not an ELF file");
	read_loads(file);

	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);

	if (size > 0 && size <= MAX_BUILD_ID_SIZE)
		file->build_id = (struct bytes){ memcpy(file->build_id_storage, id, size), size };
	return NULL;
}

static struct elf_file *elf_file_create(int fd)
{
	struct elf_file *file = mem_zalloc(sizeof(*file));

	elf_version(EV_CURRENT);
	file->fd = fd;
	return file;
}

static void restore_sections(struct elf_file *file)
{
	struct stat status;

	if (elf_nextscn(file->elf, NULL) || !file->loads.count || fstat(file->fd, &status) ||
	    status.st_size > MAX_SIZE_WITHOUT_SECTIONS)
		return;
	vector_resize(&file->image, (size_t)status.st_size);
	if (pread(file->fd, file->image.items, status.st_size, 0) != status.st_size ||
	    !missing_sections_add(&file->image))
		return;

	Elf *restored = elf_memory((char *)file->image.items, file->image.count);

	if (restored) {
		elf_end(file->elf);
		file->elf = restored;
	}
}

struct error *elf_file_from_fd(int fd, enum elf_access access, struct elf_file **out)
{
	static const Elf_Cmd commands[] = { [ELF_MAY_CHANGE] = ELF_C_READ,
					    [ELF_STAYS] = ELF_C_READ_MMAP,
					    [ELF_PRIVATE] = ELF_C_READ_MMAP_PRIVATE };
	AUTO(elf_file_close) struct elf_file *file = elf_file_create(fd);

	file->elf = elf_begin(fd, commands[access], NULL);
	TRY(read_headers(file));
	restore_sections(file);
	*out = TAKE(file);
	return NULL;
}

struct error *elf_file_from_image(byte_buffer *image, struct elf_file **out)
{
	AUTO(elf_file_close) struct elf_file *file = elf_file_create(-1);

	file->image = *image;
	*image = (byte_buffer){ 0 };
	file->elf = elf_memory((char *)file->image.items, file->image.count);
	TRY(read_headers(file));
	*out = TAKE(file);
	return NULL;
}

struct elf_file *elf_file_try_open(const char *path, enum elf_access access)
{
	struct elf_file *file = NULL;
	int fd = file_open_regular(path, 0);

	if (fd >= 0)
		error_free(elf_file_from_fd(fd, access, &file));
	return file;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	fd_close(&file->fd);
	vector_each (content, &file->replacements)
		free(*content);
	vector_free(&file->replacements);
	vector_free(&file->image);
	vector_free(&file->loads);
	free(file);
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
			continue;
		const char *its_name = elf_strptr(file->elf, names, header->sh_name);

		if (its_name && strcmp(its_name, name) == 0)
			return section;
	}
	return NULL;
}

struct bytes elf_file_section_bytes(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, name, &header), NULL);

	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size }
				   : (struct bytes){ 0 };
}

void elf_section_lend(Elf_Scn *section, struct bytes content)
{
	// Which of the two libdw reads depends on its version.
	Elf_Data *const views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };

	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		if (!views[i])
			continue;
		views[i]->d_buf = (void *)content.data;
		views[i]->d_size = content.size;
		views[i]->d_type = ELF_T_BYTE;
	}
}

void elf_file_replace(struct elf_file *file, const char *name, void *content, size_t size)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, name, &header);

	vector_push(&file->replacements, content);
	if (!section)
		return;
	elf_section_lend(section, (struct bytes){ content, size });
	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	header.sh_size = size;
	gelf_update_shdr(section, &header);
}

static bool read_compression(const struct elf_file *file, const char *name, GElf_Chdr *out)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, name, &header);

	return section && header.sh_flags & SHF_COMPRESSED && gelf_getchdr(section, out);
}

bool elf_file_is_zstd(const struct elf_file *file, const char *name)
{
	GElf_Chdr packed;

	return read_compression(file, name, &packed) && packed.ch_type == COMPRESSED_BY_ZSTD;
}

bool elf_file_unpacks_large(const struct elf_file *file)
{
	uint64_t total = 0;
	GElf_Chdr packed;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getchdr(section, &packed))
			continue;
		if (packed.ch_size > LARGE_UNPACKED_SIZE - total)
			return true;
		total += packed.ch_size;
	}
	return false;
}

void elf_file_unpack(struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	GElf_Chdr packed;

	if (!read_compression(file, name, &packed))
		return;
	if (packed.ch_type != COMPRESSED_BY_ZSTD) {
		elf_compress(elf_file_section(file, name, &header), 0, 0);
		return;
	}

	struct bytes raw = elf_file_section_bytes(file, name);
	size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	bool is_credible = raw.size > skipped && packed.ch_size / MAX_EXPANSION <= raw.size;
	void *content = is_credible ? calloc(packed.ch_size + 1, 1) : NULL; // Ends a last string.
	bool is_whole = content && ZSTD_decompress(content, packed.ch_size, raw.data + skipped,
						   raw.size - skipped) == packed.ch_size;

	file->has_zstd = true;
	elf_file_replace(file, name, content, is_whole ? packed.ch_size : 0);
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	vector_each (load, &file->loads) {
		if (offset - load->offset < load->size) {
			*address = load->address + (offset - load->offset);
			return true;
		}
	}
	return false;
}

static const struct elf_load *load_at(const struct elf_file *file, uint64_t address)
{
	vector_each (load, &file->loads) {
		if (address - load->address < load->size)
			return load;
	}
	return NULL;
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	const struct elf_load *load = load_at(file, address);

	if (load)
		*offset = load->offset + (address - load->address);
	return load;
}

size_t elf_file_read(const struct elf_file *file, uint64_t address, void *out, size_t size)
{
	const struct elf_load *load = load_at(file, address);

	if (!load)
		return 0;
	uint64_t offset = load->offset + (address - load->address);

	size = MIN(size, load->size - (address - load->address));
	if (file->fd >= 0) {
		ssize_t got = pread(file->fd, out, size, offset);

		return MAX(got, 0);
	}
	if (offset >= file->image.count)
		return 0;
	size = MIN(size, file->image.count - offset);
	memcpy(out, file->image.items + offset, size);
	return size;
}
