#include "machine/machine.h"

#include <math.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/units.h"
#include "base/version.h"
#include "machine/abilities.h"
#include "machine/cpuinfo.h"
#include "machine/dmi.h"
#include "machine/layout.h"
#include "machine/tuning.h"
#include "os/sysfs.h"

static void print_count(struct sheet *sheet, const char *key, const char *label, uint64_t count)
{
	sheet_real(sheet, key, label, count ? (double)count : NAN);
}

static void print_size(struct sheet *sheet, const char *key, const char *label, uint64_t size)
{
	if (size)
		sheet_number(sheet, key, label, size, units_size(size).text);
	else
		sheet_real(sheet, key, label, NAN);
}

// The highest of any CPU, or 0.
static long cpufreq_mhz(const struct topology *topology, const char *name)
{
	long highest = 0;

	vector_each (cpu, &topology->cpus) {
		AUTO(free)
		char *path = sysfs_path("devices/system/cpu/cpu%d/cpufreq/%s", cpu->id, name);
		long mhz = file_read_number(path, 0) / 1000;

		if (mhz > highest)
			highest = mhz;
	}
	return highest;
}

static void print_clock(const struct topology *topology, const struct cpuinfo *cpu,
			const struct dmi *dmi, struct sheet *sheet)
{
	const char *source = "cpufreq, base";
	long mhz = cpufreq_mhz(topology, "base_frequency");
	long highest = cpufreq_mhz(topology, "cpuinfo_max_freq");

	// Without cpufreq the kernel's figure is steady, and a hypervisor's DMI tables are made up.
	if (!mhz && (!highest || !dmi->boot_mhz)) {
		mhz = cpu->mhz;
		source = "/proc/cpuinfo, now";
	}
	if (!mhz) {
		mhz = dmi->boot_mhz;
		source = "DMI, at boot";
	}
	print_count(sheet, "clock_mhz", "Clock MHz", mhz);
	sheet_text(sheet, "clock_source", "Clock from", mhz ? source : "");
	print_count(sheet, "max_clock_mhz", "Highest MHz", highest);
}

static void print_summary(const struct topology *topology, const struct cpuinfo *cpu,
			  const struct dmi *dmi, struct sheet *sheet)
{
	struct utsname names;

	uname(&names);
	sheet_begin_section(sheet, "machine", "Machine");
	sheet_text(sheet, "hwprof", "hwprof", HWPROF_VERSION);
	sheet_text(sheet, "kernel", "Kernel", names.release);
	sheet_text(sheet, "architecture", "Architecture",
		   *topology->architecture ? topology->architecture : names.machine);
	sheet_text(sheet, "model", "CPU model", *cpu->model ? cpu->model : "unknown");
	print_clock(topology, cpu, dmi, sheet);
	print_count(sheet, "sockets", "Sockets", topology->sockets);
	print_count(sheet, "nodes", "NUMA nodes", topology->nodes.count);
	print_count(sheet, "cores", "Cores", topology->cores);
	print_count(sheet, "cpus", "CPUs", topology->cpus.count);
	print_size(sheet, "memory_bytes", "Memory", topology->memory);
	sheet_end_record(sheet);
}

static void print_dimms(const struct dmi *dmi, const struct error *gap, struct sheet *sheet)
{
	sheet_begin_section(sheet, "dmi", "Memory modules");
	if (gap) {
		sheet_text(sheet, "problem", "Not known", gap->message);
	} else {
		sheet_real(sheet, "filled_slots", "Filled slots", dmi->dimms.count);
		sheet_real(sheet, "empty_slots", "Empty slots", dmi->empty_slots);
	}
	sheet_end_record(sheet);

	sheet_begin_list(sheet, "dimms", true);
	vector_each (dimm, &dmi->dimms) {
		sheet_begin_record(sheet, NULL);
		sheet_text(sheet, "slot", "Slot", dimm->slot);
		print_size(sheet, "bytes", "Size", dimm->size);
		sheet_text(sheet, "type", "Type", dimm->type);
		print_count(sheet, "mt_per_second", "MT/s", dimm->speed);
		print_count(sheet, "rated_mt_per_second", "Rated", dimm->rated_speed);
		sheet_text(sheet, "maker", "Maker", dimm->maker);
		sheet_text(sheet, "part", "Part", dimm->part);
		sheet_end_record(sheet);
	}
	sheet_end_list(sheet);
}

struct error *machine_describe(const struct output *output)
{
	SCOPED(topology_deinit) struct topology topology = { 0 };
	SCOPED(dmi_deinit) struct dmi dmi = { 0 };
	SCOPED(cpuinfo_deinit) struct cpuinfo cpu = cpuinfo_load();
	struct sheet sheet;

	TRY(topology_load(&topology));
	AUTO(error_free) struct error *dmi_gap = dmi_load(&dmi);

	sheet_begin(&sheet, output);
	print_summary(&topology, &cpu, &dmi, &sheet);
	topology_print(&topology, &sheet);
	print_dimms(&dmi, dmi_gap, &sheet);
	tuning_print(&topology, &cpu, &sheet);
	abilities_print(&sheet);
	sheet_end(&sheet);
	return NULL;
}
