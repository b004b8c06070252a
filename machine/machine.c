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

static void print_count(struct record_printer *printer, const char *key, const char *label,
			uint64_t count)
{
	record_printer_real(printer, key, label, count ? (double)count : NAN);
}

static void print_size(struct record_printer *printer, const char *key, const char *label,
		       uint64_t size)
{
	if (size)
		record_printer_number(printer, key, label, size, units_size(size).text);
	else
		record_printer_real(printer, key, label, NAN);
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
			const struct dmi *dmi, struct record_printer *printer)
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
	print_count(printer, "clock_mhz", "Clock MHz", mhz);
	record_printer_text(printer, "clock_source", "Clock from", mhz ? source : "");
	print_count(printer, "max_clock_mhz", "Highest MHz", highest);
}

static void print_summary(const struct topology *topology, const struct cpuinfo *cpu,
			  const struct dmi *dmi, struct record_printer *printer)
{
	struct utsname names;

	uname(&names);
	record_printer_begin_section(printer, "machine", "Machine");
	record_printer_text(printer, "hwprof", "hwprof", HWPROF_VERSION);
	record_printer_text(printer, "kernel", "Kernel", names.release);
	record_printer_text(printer, "architecture", "Architecture",
			    *topology->architecture ? topology->architecture : names.machine);
	record_printer_text(printer, "model", "CPU model", *cpu->model ? cpu->model : "unknown");
	print_clock(topology, cpu, dmi, printer);
	print_count(printer, "sockets", "Sockets", topology->sockets);
	print_count(printer, "nodes", "NUMA nodes", topology->nodes.count);
	print_count(printer, "cores", "Cores", topology->cores);
	print_count(printer, "cpus", "CPUs", topology->cpus.count);
	print_size(printer, "memory_bytes", "Memory", topology->memory);
	record_printer_end_record(printer);
}

static void print_dimms(const struct dmi *dmi, const struct error *gap,
			struct record_printer *printer)
{
	record_printer_begin_section(printer, "dmi", "Memory modules");
	if (gap) {
		record_printer_text(printer, "problem", "Not known", gap->message);
	} else {
		record_printer_real(printer, "filled_slots", "Filled slots", dmi->dimms.count);
		record_printer_real(printer, "empty_slots", "Empty slots", dmi->empty_slots);
	}
	record_printer_end_record(printer);

	record_printer_begin_list(printer, "dimms", true);
	vector_each (dimm, &dmi->dimms) {
		record_printer_begin_record(printer, NULL);
		record_printer_text(printer, "slot", "Slot", dimm->slot);
		print_size(printer, "bytes", "Size", dimm->size);
		record_printer_text(printer, "type", "Type", dimm->type);
		print_count(printer, "mt_per_second", "MT/s", dimm->speed);
		print_count(printer, "rated_mt_per_second", "Rated", dimm->rated_speed);
		record_printer_text(printer, "maker", "Maker", dimm->maker);
		record_printer_text(printer, "part", "Part", dimm->part);
		record_printer_end_record(printer);
	}
	record_printer_end_list(printer);
}

struct error *machine_describe(const struct output *output)
{
	SCOPED(topology_deinit) struct topology topology = { 0 };
	SCOPED(dmi_deinit) struct dmi dmi = { 0 };
	SCOPED(cpuinfo_deinit) struct cpuinfo cpu = cpuinfo_load();
	struct record_printer printer;

	TRY(topology_load(&topology));
	AUTO(error_free) struct error *dmi_gap = dmi_load(&dmi);

	record_printer_begin(&printer, output);
	print_summary(&topology, &cpu, &dmi, &printer);
	topology_print(&topology, &printer);
	print_dimms(&dmi, dmi_gap, &printer);
	tuning_print(&topology, &cpu, &printer);
	abilities_print(&printer);
	record_printer_end(&printer);
	return NULL;
}
