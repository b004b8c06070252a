#include "metrics/cpu_family.h"

#include <string.h>

#include "base/suggest.h"
#include "base/text.h"
#include "os/cpu_identity.h"

enum {
	MAX_RANGES = 8,
	// Until r0p3, Neoverse N2 counts a stalled slot too many in each cycle.
	FIRST_FIXED_N2_REVISION = 3,
};

#define INTEL MAKER_INTEL, 6

// clang-format off
static const struct family {
	const char *name, *base;
	enum cpu_maker maker;
	unsigned number;
	unsigned models[MAX_RANGES][2]; // Each is a range of models, or one model.
} families[] = {
	{ "broadwell", NULL, INTEL, { { 0x4f }, { 0x56 } } },
	{ "skylake", NULL, INTEL, { { 0x55 } } },
	{ "skylake_client", "skylake", INTEL,
	  { { 0x4e }, { 0x5e }, { 0x8e }, { 0x9e }, { 0xa5, 0xa6 } } },
	{ "icelake", NULL, INTEL, { { 0x6a }, { 0x6c } } },
	{ "icelake_client", "icelake", INTEL, { { 0x7d, 0x7e }, { 0x8c, 0x8d }, { 0xa7 } } },
	{ "sapphirerapids", NULL, INTEL, { { 0x8f }, { 0xcf } } },
	{ "graniterapids", "sapphirerapids", INTEL, { { 0xad, 0xae } } },
	{ "sierraforest", NULL, INTEL, { { 0xaf } } },
	{ "alderlake", "sapphirerapids", INTEL,
	  { { 0x97 }, { 0x9a }, { 0xb7 }, { 0xba }, { 0xbf }, { 0xaa }, { 0xac }, { 0xb5 } } },
	{ "arrowlake", "sapphirerapids", INTEL, { { 0xbd }, { 0xc5, 0xc6 } } },
	{ "zen2", NULL, MAKER_AMD, 0x17, { { 0x30, 0xff } } },
	{ "zen3", NULL, MAKER_AMD, 0x19, { { 0x00, 0x0f }, { 0x20, 0x5f } } },
	{ "zen4", NULL, MAKER_AMD, 0x19, { { 0x10, 0x1f }, { 0x60, 0xff } } },
	{ "zen5", NULL, MAKER_AMD, 0x1a, { { 0x00, 0x2f }, { 0x40, 0x4f }, { 0x60, 0x7f } } },
	{ "graviton2", NULL, MAKER_ARM, 0, { { 0xd0c } } },
	{ "graviton3", NULL, MAKER_ARM, 0, { { 0xd40 } } },
	{ "graviton4", NULL, MAKER_ARM, 0, { { 0xd4f } } },
	{ "neoverse_n2", "graviton4", MAKER_ARM, 0, { { 0xd49 } } },
	{ "neoverse_n2_early", "graviton4", MAKER_ARM, 0, { { 0xd49 } } },
	{ "ampereone", NULL, MAKER_AMPERE, 0, { { 0xac3, 0xac4 } } },
};
// clang-format on

// For a CPU that is not listed above: the first row whose two aliases its PMU has.
static const struct {
	const char *name, *aliases[2];
	bool is_generic; // Its events need no main core PMU, which big.LITTLE lacks.
} families_by_aliases[] = {
	{ "other_slots", { "slots", "topdown-retiring" }, false },
	{ "other_topdown", { "topdown-retiring", "topdown-be-bound" }, false },
	{ "other_stall_slots", { "stall_slot", "op_retired" }, false },
	{ "other_stalls", { "stall_frontend", "stall_backend" }, true },
	// AMD's CPUs lack stalled-cycles-backend.
	{ "other_stalls", { "stalled-cycles-frontend", "cpu-cycles" }, true },
};

static bool includes(const struct family *family, const struct cpu_identity *cpu)
{
	if (cpu->maker != family->maker || cpu->family != family->number ||
	    (strcmp(family->name, "neoverse_n2") == 0 && cpu->revision < FIRST_FIXED_N2_REVISION))
		return false;
	for (size_t i = 0; i < MAX_RANGES; i++) {
		unsigned first = family->models[i][0], last = family->models[i][1] ?: first;

		if (last && cpu->model >= first && cpu->model <= last)
			return true;
	}
	return false;
}

const char *cpu_family_detect(void)
{
	struct cpu_identity cpu;

	if (!cpu_identify(&cpu))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		if (includes(&families[i], &cpu))
			return families[i].name;
	}
	return NULL;
}

const char *cpu_family_base(const char *family)
{
	for (size_t i = 0; family && i < ARRAY_SIZE(families); i++) {
		if (strcmp(family, families[i].name) == 0)
			return families[i].base;
	}
	return NULL;
}

const struct pmu *main_core_pmu(const pmu_list *pmus)
{
	vector_each (pmu, pmus) {
		if (pmu->is_core && (!pmu->is_hybrid || strcmp(pmu->name, "cpu_core") == 0))
			return pmu;
	}
	return NULL;
}

const char *cpu_family_by_aliases(const pmu_list *pmus)
{
	for (size_t i = 0; i < ARRAY_SIZE(families_by_aliases); i++) {
		const char *const *aliases = families_by_aliases[i].aliases;

		vector_each (pmu, pmus) {
			if ((families_by_aliases[i].is_generic ? pmu->is_core
							       : pmu == main_core_pmu(pmus)) &&
			    pmu_has_alias(pmu, aliases[0]) && pmu_has_alias(pmu, aliases[1]))
				return families_by_aliases[i].name;
		}
	}
	return NULL;
}

bool cpu_cores_are_shared(void)
{
	AUTO(free) char *path = sysfs_path("devices/system/cpu/smt/active");

	return file_read_number(path, 0) == 1;
}

struct error *cpu_family_check_name(const char *name)
{
	struct suggestion nearest = { .typed = name };
	AUTO(free) char *advice = mem_strdup("use all, other");

	for (size_t i = 0; i < ARRAY_SIZE(families_by_aliases); i++) {
		if (strcasecmp(name, families_by_aliases[i].name) == 0)
			return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		if (strcasecmp(name, families[i].name) == 0)
			return NULL;
		suggestion_offer(&nearest, families[i].name);
		text_append(&advice, ", ", families[i].name);
	}
	return suggestion_error(&nearest, "CPU family", advice);
}
