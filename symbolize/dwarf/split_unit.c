#include "symbolize/dwarf/split_unit.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "symbolize/elf_file.h"

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

bool names_supplement(Dwarf *dwarf)
{
	const char *name;
	const void *id;

	return dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) != 0;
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

bool skeleton_matches(const struct skeleton_unit *skeleton, int fd)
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

static bool is_special(const char *beside, const char *name)
{
	AUTO(free) char *path = path_beside(beside, name);
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

// libdw opens the .dwo itself, and would wait for a FIFO. It looks beside the file, then in the
// build folder; newer versions also try FILE.dwp.
static bool ask_libdw(const struct skeleton_unit *skeleton, const char *file, Dwarf_Die *out)
{
	AUTO(free) char *compiled = skeleton_path(skeleton);
	AUTO(free) char *package = mem_printf("%s.dwp", file);

	if (is_special(file, skeleton->name) || is_special(file, compiled) ||
	    is_special(file, package))
		return false;
	if (dwarf_cu_info(skeleton->unit, NULL, NULL, NULL, out, NULL, NULL, NULL) || !out->cu)
		return false;
	return !names_supplement(dwarf_cu_getdwarf(out->cu));
}

// libdw has no call that takes a .dwo file. So the name in the skeleton unit is overwritten with
// another for as long as libdw searches.
static bool ask_libdw_for(const char *substitute, const struct skeleton_unit *skeleton,
			  const char *file, Dwarf_Die *out)
{
	AUTO(free) char *original = mem_strdup(skeleton->name);
	char *name = (char *)skeleton->name;
	size_t size = strlen(substitute) + 1;

	memcpy(name, substitute, size);
	bool is_found = ask_libdw(skeleton, file, out);

	memcpy(name, original, size);
	return is_found;
}

bool skeleton_follow(const struct skeleton_unit *skeleton, int fd, const char *root, Dwarf_Die *out)
{
	AUTO(free) char *file = fd_path(fd);

	if (!file)
		return false;
	AUTO(free) char *cached = path_beside(file, skeleton->alias);

	if (access(cached, F_OK) == 0)
		return ask_libdw_for(skeleton->alias, skeleton, file, out);

	AUTO(free) char *compiled = skeleton_path(skeleton);
	AUTO(free) char *rooted = root ? mem_printf("%s/%s", root, compiled) : NULL;
	SCOPED(fd_close) int split = rooted ? file_open_regular(rooted, 0) : -1;
	AUTO(free) char *by_descriptor = mem_printf("/dev/fd/%d", split);

	if (split >= 0 && strlen(by_descriptor) <= strlen(skeleton->name) &&
	    skeleton_matches(skeleton, split))
		return ask_libdw_for(by_descriptor, skeleton, file, out);
	return ask_libdw(skeleton, file, out);
}
