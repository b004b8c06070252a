#include "symbolize/dwarf/split_unit.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "symbolize/dwarf/sections.h"
#include "symbolize/dwarf/supplement.h"

enum {
	MAX_SUBSTITUTE_SIZE = 32
};

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

void split_search_deinit(struct split_search *search)
{
	vector_each (package, &search->packages)
		package_destroy(*package);
	vector_each (package, &search->unpacked)
		package_destroy(*package);
	vector_free(&search->packages);
	vector_free(&search->unpacked);
}

bool skeleton_describe(Dwarf_CU *unit, struct skeleton_unit *out)
{
	Dwarf_Die die;
	uint8_t type;

	if (dwarf_cu_info(unit, NULL, &type, &die, NULL, &out->id, NULL, NULL) ||
	    type != DW_UT_skeleton)
		return false;
	out->unit = unit;
	out->name = text_of(&die, DW_AT_dwo_name) ?: text_of(&die, DW_AT_GNU_dwo_name);
	out->build_folder = text_of(&die, DW_AT_comp_dir) ?: "";
	if (!out->name)
		return false;
	snprintf(out->alias, sizeof(out->alias), "%016" PRIx64, out->id);
	out->alias[strnlen(out->name, sizeof(out->alias) - 1)] = '\0';
	return true;
}

char *skeleton_path(const struct skeleton_unit *skeleton)
{
	if (*skeleton->name == '/' || !*skeleton->build_folder)
		return mem_strdup(skeleton->name);
	return mem_printf("%s/%s", skeleton->build_folder, skeleton->name);
}

// NULL if there is no such folder.
static char *path_under(const char *folder, const char *name)
{
	return folder ? mem_printf("%s/%s", folder, name) : NULL;
}

// Takes over the path, which may be NULL.
static void add_package(struct split_search *search, char *path)
{
	struct elf_file *file = path ? elf_file_try_open(path, search->access) : NULL;

	if (file)
		vector_push(&search->packages, package_create(file));
	free(path);
}

static void seek_packages(struct split_search *search)
{
	AUTO(free) char *opened = fd_path(search->original->fd);
	AUTO(free) char *beside_binary = mem_printf("%s.dwp", search->path);

	search->has_sought_packages = true;
	add_package(search, path_under(search->cache_entry, CACHED_PACKAGE));
	add_package(search, path_under(search->root, beside_binary));
	add_package(search, mem_strdup(beside_binary));
	if (opened && strcmp(opened, search->path) != 0)
		add_package(search, mem_printf("%s.dwp", opened));
}

struct package *skeleton_find_package(struct split_search *search,
				      const struct skeleton_unit *skeleton)
{
	if (!search->has_sought_packages)
		seek_packages(search);
	vector_each (package, &search->packages) {
		if (package_lists(*package, skeleton->id))
			return *package;
	}
	return NULL;
}

static bool holds_unit(struct elf_file *file, uint64_t wanted)
{
	struct supplement_link link;
	GElf_Shdr header;
	uint64_t id;
	uint8_t type;

	// libdw would open a supplement without checking it, and misread a package.
	if (supplement_link_read(file, &link) || elf_file_section(file, ".debug_cu_index", &header))
		return false;
	elf_file_unpack(file, ".debug_info.dwo");
	elf_file_unpack(file, ".debug_abbrev.dwo");
	elf_file_unpack(file, ".debug_str.dwo");

	AUTO(dwarf_end) Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);

	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL);) {
		if (type == DW_UT_split_compile &&
		    !dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL))
			return id == wanted;
	}
	return false;
}

// Takes over the path, which may be NULL.
static struct elf_file *open_dwo(const struct split_search *search, char *path, uint64_t id)
{
	AUTO(free) char *owned = path;
	AUTO(elf_file_close)
	struct elf_file *file = path ? elf_file_try_open(path, search->access) : NULL;

	return file && holds_unit(file, id) ? TAKE(file) : NULL;
}

struct elf_file *skeleton_find_dwo(const struct split_search *search,
				   const struct skeleton_unit *skeleton)
{
	AUTO(free) char *compiled = skeleton_path(skeleton);
	AUTO(free) char *opened = fd_path(search->original->fd);
	uint64_t id = skeleton->id;

	return open_dwo(search, path_under(search->cache_entry, skeleton->alias), id)
		?: open_dwo(search, path_under(search->root, compiled), id)
		?: open_dwo(search, mem_strdup(compiled), id)
		?: open_dwo(search, path_beside(opened ?: search->path, skeleton->name), id)
		?: open_dwo(search, path_beside(search->path, skeleton->name), id);
}

// So that a substitute fits over any name, even the last.
static void pad_strings(struct split_search *search, Dwarf *dwarf)
{
	struct bytes strings = dwarf_section_bytes(dwarf, ".debug_str");
	uint8_t *copy = mem_zalloc(strings.size + MAX_SUBSTITUTE_SIZE);

	if (strings.size)
		memcpy(copy, strings.data, strings.size);
	elf_file_replace(search->file, ".debug_str", copy, strings.size);
	search->padded_strings = (struct bytes){ copy, strings.size };
}

static bool ask_libdw(const struct skeleton_unit *skeleton, Dwarf_Die *out)
{
	return !dwarf_cu_info(skeleton->unit, NULL, NULL, NULL, out, NULL, NULL, NULL) && out->cu;
}

static bool is_where_compiled(const struct skeleton_unit *skeleton, int fd)
{
	AUTO(free) char *compiled = skeleton_path(skeleton);
	AUTO(free) char *opened = fd_path(fd);

	return opened && strcmp(opened, compiled) == 0;
}

// libdw has no call that takes a .dwo file: it opens what the skeleton names. So that name, and
// what follows it, is overwritten with the path of our descriptor for as long as libdw searches.
static bool give_to_libdw(const struct split_search *search, const struct skeleton_unit *skeleton,
			  int fd, Dwarf_Die *out)
{
	char substitute[MAX_SUBSTITUTE_SIZE], original[MAX_SUBSTITUTE_SIZE];
	size_t size = snprintf(substitute, sizeof(substitute), "/proc/self/fd/%d", fd) + 1;
	char *name = (char *)skeleton->name;
	bool is_padded = (uintptr_t)name - (uintptr_t)search->padded_strings.data <
			 search->padded_strings.size;

	if (fd < 0)
		return false;
	if (!is_padded && strlen(name) + 1 < size) // The name is in the unit itself.
		return is_where_compiled(skeleton, fd) && ask_libdw(skeleton, out);
	memcpy(original, name, size);
	memcpy(name, substitute, size);

	bool is_found = ask_libdw(skeleton, out);

	memcpy(name, original, size);
	return is_found;
}

static bool follow_into(const struct split_search *search, const struct skeleton_unit *skeleton,
			struct package *package, Dwarf_Die *out)
{
	SCOPED(fd_close) int fd = package_extract(package, skeleton->id);

	if (!give_to_libdw(search, skeleton, fd, out))
		return false;
	package_lend_strings(package, dwarf_cu_getdwarf(out->cu));
	return true;
}

bool skeleton_follow(struct split_search *search, Dwarf_CU *unit, Dwarf_Die *out)
{
	struct skeleton_unit skeleton;

	if (!search->padded_strings.data)
		pad_strings(search, dwarf_cu_getdwarf(unit));
	if (!skeleton_describe(unit, &skeleton))
		return false;

	struct package *package = skeleton_find_package(search, &skeleton);

	if (package)
		return follow_into(search, &skeleton, package, out);

	AUTO(elf_file_close) struct elf_file *dwo = skeleton_find_dwo(search, &skeleton);

	if (!dwo || !dwo->has_zstd)
		return dwo && give_to_libdw(search, &skeleton, dwo->fd, out);
	package = *vector_push(&search->unpacked, package_create(TAKE(dwo)));

	bool is_found = follow_into(search, &skeleton, package, out);

	package_close_fd(package); // A program may have thousands of units.
	return is_found;
}
