// machine/tuning.c: the settings that change what a measurement finds.
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "machine/sections.h"
#include "os/sysfs.h"

enum {
	PREFETCHER_BITS = 6,
};

// A set bit turns its prefetcher off.
static const struct prefetch_register {
	const char *vendor;
	long first_family, last_family;
	uint32_t address;
	const char *bits[PREFETCHER_BITS];
} prefetch_registers[] = {
	{ "GenuineIntel", 6, 6, 0x1a4, { "L2 stream", "L2 adjacent", "L1 stream", "L1 stride" } },
	{ "AuthenticAMD",
	  0x19,
	  0x1a,
	  0xc0000108,
	  { "L1 stream", "L1 stride", "L1 region", "L2 stream", NULL, "L2 up/down" } },
};

static char *read_setting(const char *name)
{
	AUTO(free) char *path = sysroot_path("%s", name);

	return file_read_line(path);
}

// The distinct governors of all CPUs, as a list.
static char *governors(const struct topology *topology)
{
	char *all = NULL;

	vector_each (cpu, &topology->cpus) {
		AUTO(free)
		char *path =
			sysfs_path("devices/system/cpu/cpu%d/cpufreq/scaling_governor", cpu->id);
		AUTO(free) char *name = file_read_line(path);

		if (name && !(all && strstr(all, name)))
			text_append(&all, ", ", name);
	}
	return all;
}

static char *switch_state(const char *name, const char *off)
{
	AUTO(free) char *value = read_setting(name);

	return value ? mem_strdup(strcmp(value, off) == 0 ? "off" : "on") : NULL;
}

static char *turbo(void)
{
	char *state = switch_state("/sys/devices/system/cpu/intel_pstate/no_turbo", "1");

	return state ? state : switch_state("/sys/devices/system/cpu/cpufreq/boost", "0");
}

// The file reads "always [madvise] never".
static char *transparent_huge_pages(void)
{
	AUTO(free) char *line = read_setting("/sys/kernel/mm/transparent_hugepage/enabled");
	const char *choice = line ? strchr(line, '[') : NULL;

	return choice ? mem_copy(choice + 1, strcspn(choice + 1, "]")) : NULL;
}

static char *reserved_huge_pages(void)
{
	AUTO(free) char *folder = sysfs_path("kernel/mm/hugepages");
	SCOPED(names_free) name_list names = { 0 };
	char *all = NULL;

	folder_names(folder, &names);
	vector_each (name, &names) {
		AUTO(free) char *path = mem_printf("%s/%s/nr_hugepages", folder, *name);
		long count = file_read_number(path, -1);
		AUTO(free)
		char *item = mem_printf("%ld of %s", count, *name + strcspn(*name, "0123456789"));

		if (count >= 0)
			text_append(&all, ", ", item);
	}
	return all;
}

static char *read_prefetchers(const struct prefetch_register *control, int cpu)
{
	AUTO(free) char *path = sysroot_path("/dev/cpu/%d/msr", cpu);
	SCOPED(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	uint64_t value;
	char *all = NULL;

	if (fd < 0)
		return mem_strdup("unknown (needs root and `modprobe msr`)");
	if (pread(fd, &value, sizeof(value), control->address) != sizeof(value))
		return NULL;
	for (unsigned bit = 0; bit < PREFETCHER_BITS; bit++) {
		if (!control->bits[bit])
			continue;
		AUTO(free)
		char *item =
			mem_printf("%s %s", control->bits[bit], value >> bit & 1 ? "off" : "on");

		text_append(&all, ", ", item);
	}
	return all;
}

static char *prefetchers(const struct topology *topology, const struct cpuinfo *cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(prefetch_registers); i++) {
		const struct prefetch_register *control = &prefetch_registers[i];

		if (strcmp(cpu->vendor, control->vendor) == 0 &&
		    cpu->family >= control->first_family && cpu->family <= control->last_family)
			return read_prefetchers(control, topology->cpus.items[0].id);
	}
	return NULL;
}

// Frees the value.
static void print_setting(struct printer *printer, const char *key, const char *label, char *value)
{
	printer_text(printer, key, label, value ? value : "unknown");
	free(value);
}

void tuning_print(const struct topology *topology, const struct cpuinfo *cpu,
		  struct printer *printer)
{
	printer_begin_record(printer, "settings", "Settings");
	print_setting(printer, "governor", "Governor", governors(topology));
	print_setting(printer, "turbo", "Turbo", turbo());
	print_setting(printer, "smt", "SMT",
		      switch_state("/sys/devices/system/cpu/smt/active", "0"));
	print_setting(printer, "transparent_huge_pages", "THP", transparent_huge_pages());
	print_setting(printer, "reserved_huge_pages", "Huge pages", reserved_huge_pages());
	print_setting(printer, "numa_balancing", "NUMA balance",
		      switch_state("/proc/sys/kernel/numa_balancing", "0"));
	print_setting(printer, "nmi_watchdog", "NMI watchdog",
		      switch_state("/proc/sys/kernel/nmi_watchdog", "0"));
	print_setting(printer, "perf_event_paranoid", "Paranoid",
		      read_setting("/proc/sys/kernel/perf_event_paranoid"));
	print_setting(printer, "prefetchers", "Prefetchers", prefetchers(topology, cpu));
	printer_end_record(printer);
}
