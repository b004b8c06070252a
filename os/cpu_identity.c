#include "os/cpu_identity.h"

#include <string.h>

#include "os/cpuinfo.h"
#include "os/sysfs.h"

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
static bool identify_x86(struct cpu_identity *out)
{
	AUTO(free) char *alias = read_cpu_file("modalias");
	SCOPED(cpuinfo_deinit) struct cpuinfo info = cpuinfo_load();
	const char *at = alias;

	*out = (struct cpu_identity){ .revision = info.stepping };
	return at && take_field(&at, "cpu:type:x86,ven", &out->maker) &&
	       take_field(&at, "fam", &out->family) && take_field(&at, "mod", &out->model);
}

static bool identify_arm(struct cpu_identity *out)
{
	AUTO(free) char *text = read_cpu_file("cpu0/regs/identification/midr_el1");
	unsigned long midr = text ? strtoul(text, NULL, 16) : 0;

	*out = (struct cpu_identity){ .maker = midr >> 24 & 0xff,
				      .model = midr >> 4 & 0xfff,
				      .revision = (midr >> 16 & 0xf0) | (midr & 0xf),
				      .is_arm = true };
	return midr;
}

bool cpu_identify(struct cpu_identity *out)
{
	return identify_x86(out) || identify_arm(out);
}

char *cpu_identity_text(const struct cpu_identity *cpu)
{
	const char *maker = cpu->maker == MAKER_INTEL ? "GenuineIntel"
			    : cpu->maker == MAKER_AMD ? "AuthenticAMD"
						      : "Other";

	if (cpu->is_arm)
		return mem_printf("0x00000000%02lx0f%03lx0", cpu->maker, cpu->model);
	return mem_printf("%s-%lu-%lX-%lX", maker, cpu->family, cpu->model, cpu->revision);
}
