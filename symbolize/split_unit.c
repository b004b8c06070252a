#include "symbolize/split_unit.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

DEFINE_AUTO(Elf *, elf_end);
DEFINE_AUTO(Dwarf *, dwarf_end);

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

bool skeleton_describe(Dwarf_CU *unit, struct skeleton *out)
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

static char *path_from(const char *folder, const char *path)
{
	return *path == '/' || !*folder ? mem_strdup(path) : mem_printf("%s/%s", folder, path);
}

char *skeleton_path(const struct skeleton *skeleton)
{
	return path_from(skeleton->build_folder, skeleton->name);
}

bool skeleton_matches(const struct skeleton *skeleton, int fd)
{
	AUTO(elf_end) Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	AUTO(dwarf_end) Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	uint64_t id;
	uint8_t type;

	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL);) {
		if (type == DW_UT_split_compile &&
		    !dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL))
			return id == skeleton->id;
	}
	return false;
}

static bool is_special(const char *folder, const char *name)
{
	AUTO(free) char *path = path_from(folder, name);
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

// libdw opens the .dwo itself, and would wait for a FIFO. It looks beside the file, then in the
// build folder; from version 0.191 it also tries FILE.dwp.
static bool ask_libdw(const struct skeleton *skeleton, const char *folder, const char *package,
		      Dwarf_Die *out)
{
	AUTO(free) char *compiled = skeleton_path(skeleton);
	const char *name;
	const void *id;

	if (is_special(folder, skeleton->name) || is_special(folder, compiled) ||
	    is_special(folder, package))
		return false;
	if (dwarf_cu_info(skeleton->unit, NULL, NULL, NULL, out, NULL, NULL, NULL) || !out->cu)
		return false;
	// No tool gives a .dwo a supplement, whose path libdw would open too.
	return dwelf_dwarf_gnu_debugaltlink(dwarf_cu_getdwarf(out->cu), &name, &id) == 0;
}

bool skeleton_follow(const struct skeleton *skeleton, int fd, Dwarf_Die *out)
{
	AUTO(free) char *by_descriptor = mem_printf("/proc/self/fd/%d", fd);
	AUTO(free) char *folder = realpath(by_descriptor, NULL);

	if (!folder)
		return false;
	AUTO(free) char *package = mem_printf("%s.dwp", folder);

	strrchr(folder, '/')[1] = '\0';
	AUTO(free) char *cached = path_from(folder, skeleton->alias);

	if (access(cached, F_OK))
		return ask_libdw(skeleton, folder, package, out);

	// libdw cannot be handed a file, and the name may be absolute, so for the length of the
	// call the alias is written over it.
	AUTO(free) char *original = mem_strdup(skeleton->name);
	char *name = (char *)skeleton->name;
	size_t size = strlen(skeleton->alias) + 1;

	memcpy(name, skeleton->alias, size);
	bool is_found = ask_libdw(skeleton, folder, package, out);

	memcpy(name, original, size);
	return is_found;
}
