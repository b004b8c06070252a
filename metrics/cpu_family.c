#include "metrics/cpu_family.h"

#include <string.h>

#include "base/file.h"
#include "base/suggest.h"
#include "os/sysfs.h"

enum maker {
	INTEL = 0, // The x86 ones are Linux's numbers.
	AMD = 2,
	ARM = 0x41,
};

struct identity {
	unsigned long maker, family, model; // Arm has no family, and calls the model a part.
};

static const struct model_range {
	const char *name;
	enum maker maker;
	unsigned family, first, last;
} ranges[] = {
	{ "broadwell", INTEL, 6, 0x4f, 0x4f }, { "broadwell", INTEL, 6, 0x56, 0x56 },
	{ "skylake", INTEL, 6, 0x55, 0x55 },   { "icelake", INTEL, 6, 0x6a, 0x6a },
	{ "icelake", INTEL, 6, 0x6c, 0x6c },   { "sapphirerapids", INTEL, 6, 0x8f, 0x8f },
	{ "zen2", AMD, 0x17, 0x30, 0x4f },     { "zen2", AMD, 0x17, 0x60, 0x7f },
	{ "zen2", AMD, 0x17, 0x90, 0xaf },     { "zen3", AMD, 0x19, 0x00, 0x0f },
	{ "zen3", AMD, 0x19, 0x20, 0x5f },     { "zen4", AMD, 0x19, 0x10, 0x1f },
	{ "zen4", AMD, 0x19, 0x60, 0xaf },     { "graviton2", ARM, 0, 0xd0c, 0xd0c },
	{ "graviton3", ARM, 0, 0xd40, 0xd40 }, { "graviton4", ARM, 0, 0xd4f, 0xd4f },
};

static char *read_cpu_file(const char *name)
{
	AUTO(free) char *path = sysfs_path("devices/system/cpu/%s", name);

	return file_read_line(path);
}

// Takes a label and four hexadecimal digits.
static bool take_field(const char **at, const char *label, unsigned long *out)
{
	char digits[5] = "";
	size_t length = strlen(label);

	if (strncmp(*at, label, length) != 0 || strnlen(*at + length, 4) < 4)
		return false;
	memcpy(digits, *at + length, 4);
	*out = strtoul(digits, NULL, 16);
	*at += length + 4;
	return true;
}

// "cpu:type:x86,ven0000fam0006mod0055:feature:..."
static bool identify_x86(struct identity *out)
{
	AUTO(free) char *alias = read_cpu_file("modalias");
	const char *at = alias;

	return at && take_field(&at, "cpu:type:x86,ven", &out->maker) &&
	       take_field(&at, "fam", &out->family) && take_field(&at, "mod", &out->model);
}

static bool identify_arm(struct identity *out)
{
	AUTO(free) char *text = read_cpu_file("cpu0/regs/identification/midr_el1");
	unsigned long midr = text ? strtoul(text, NULL, 16) : 0;

	*out = (struct identity){ .maker = midr >> 24 & 0xff, .model = midr >> 4 & 0xfff };
	return midr;
}

const char *cpu_family_detect(void)
{
	struct identity cpu;

	if (!identify_x86(&cpu) && !identify_arm(&cpu))
		return NULL;
	for (const struct model_range *range = ranges; range < ranges + ARRAY_SIZE(ranges);
	     range++) {
		if (cpu.maker == range->maker && cpu.family == range->family &&
		    cpu.model >= range->first && cpu.model <= range->last)
			return range->name;
	}
	return NULL;
}

bool cpu_cores_are_shared(void)
{
	AUTO(free) char *active = read_cpu_file("smt/active");

	return active && strcmp(active, "1") == 0;
}

struct error *cpu_family_check_name(const char *name)
{
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		if (strcasecmp(name, ranges[i].name) == 0)
			return NULL;
		suggestion_offer(&nearest, ranges[i].name);
	}
	return suggestion_error(&nearest, "CPU family",
				"use all, other, broadwell, skylake, icelake, sapphirerapids, "
				"zen2 to zen4, or graviton2 to graviton4");
}
