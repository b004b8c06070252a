#include "runtimes/hotspot/library.h"

#include <sys/param.h>

#include "base/text.h"
#include "symbolize/named_symbols.h"

enum {
	MAX_RELEASE = 48,
	MAX_BANNER = 256,
};

static const char *const variable_names[VAR_COUNT] = {
	[VAR_FIELDS] = "gHotSpotVMStructs",
	[VAR_FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
	[VAR_FIELD_TYPE] = "gHotSpotVMStructEntryTypeNameOffset",
	[VAR_FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
	[VAR_FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
	[VAR_FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
	[VAR_TYPES] = "gHotSpotVMTypes",
	[VAR_TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
	[VAR_TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
	[VAR_TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
	[VAR_STUB_LIST] = "_ZN12StubCodeDesc5_listE",
	[VAR_RETURN_BARRIER] = "_ZN12StubRoutines19_cont_returnBarrierE",
	[VAR_TRAP_BLOB] = "_ZN13SharedRuntime19_uncommon_trap_blobE",
	[VAR_OPTIMIZER_TRAP_BLOB] = "_ZN11OptoRuntime19_uncommon_trap_blobE",
	[VAR_SWEEPS] = "_ZN14NMethodSweeper11_traversalsE",
	[VAR_MARKINGS] = "_ZN9CodeCache9_gc_epochE",
};

bool jvm_library_is(const struct elf_file *file)
{
	return elf_file_find_symbol(file, "JNI_CreateJavaVM", NULL);
}

static bool take_variable(void *context, const char *name, const GElf_Sym *symbol)
{
	uint64_t *variables = context;

	for (size_t i = 0; GELF_ST_TYPE(symbol->st_info) == STT_OBJECT && i < VAR_COUNT; i++) {
		if (strcmp(name, variable_names[i]) == 0)
			variables[i] = symbol->st_value;
	}
	return false;
}

// As in "OpenJDK 64-Bit Server VM (21.0.2+13) for linux-amd64 JRE (21.0.2+13), built on ...".
static char *find_banner(const struct elf_file *file)
{
	static const char middle[] = ") for linux-";
	struct bytes data = elf_file_section_bytes(file, ".rodata");
	const uint8_t *start =
		data.size ? memmem(data.data, data.size, middle, strlen(middle)) : NULL;

	if (!start)
		return mem_strdup("");
	while (start > data.data && start[-1])
		start--;
	return mem_copy(start, MIN((size_t)(data.data + data.size - start), MAX_BANNER));
}

struct error *jvm_library_read(const struct elf_file *file, uint64_t bias, struct jvm_library *out)
{
	static const char before_release[] = " JRE (";
	AUTO(free) char *banner = find_banner(file);
	const char *release = strstr(banner, before_release);

	*out = (struct jvm_library){ 0 };
	elf_file_visit_symbols(file, take_variable, out->variables);
	if (!release || !out->variables[VAR_FIELDS])
		return error_new("this JVM is not HotSpot");
	if (strstr(banner, "Zero VM"))
		return error_new("hwprof does not know HotSpot's Zero interpreter");
	release += strlen(before_release);
	out->version = MIN(strtoul(release, NULL, 10), UINT16_MAX);
	if (out->version < OLDEST_HOTSPOT || out->version > NEWEST_HOTSPOT)
		return error_new("it is Java %.*s, and hwprof knows %d to %d",
				 (int)MIN(strcspn(release, "+-)"), MAX_RELEASE), release,
				 OLDEST_HOTSPOT, NEWEST_HOTSPOT);
	for (size_t i = 0; i < VAR_COUNT; i++)
		out->variables[i] += out->variables[i] ? bias : 0;
	return NULL;
}
