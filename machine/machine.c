#include "machine/machine.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/version.h"
#include "machine/dmi.h"
#include "machine/sections.h"
#include "os/sysfs.h"

// The machine reports 0 for a figure that it does not know.
static struct cell figure(uint64_t value)
{
	return value ? CELL(value) : UNKNOWN_CELL;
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
			const struct dmi *dmi, struct printer *printer)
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
	printer_field(printer, "clock_mhz", "Clock MHz", TYPE_INTEGER, figure(mhz));
	printer_text(printer, "clock_source", "Clock from", mhz ? source : "");
	printer_field(printer, "max_clock_mhz", "Highest MHz", TYPE_INTEGER, figure(highest));
}

static const char *model_name(const struct cpuinfo *cpu)
{
	static const char *const arm_cores[][2] = {
		{ "implementer 0x41 part 0xd0c", "Neoverse N1" },
		{ "implementer 0x41 part 0xd40", "Neoverse V1" },
		{ "implementer 0x41 part 0xd4f", "Neoverse V2" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(arm_cores); i++) {
		if (strcmp(cpu->model, arm_cores[i][0]) == 0)
			return arm_cores[i][1];
	}
	return *cpu->model ? cpu->model : "unknown";
}

static void print_summary(const struct topology *topology, const struct cpuinfo *cpu,
			  const struct dmi *dmi, struct printer *printer)
{
	struct utsname names;

	uname(&names);
	printer_begin_record(printer, "machine", "Machine");
	printer_text(printer, "hwprof", "hwprof", HWPROF_VERSION);
	printer_text(printer, "kernel", "Kernel", names.release);
	printer_text(printer, "architecture", "Architecture",
		     *topology->architecture ? topology->architecture : names.machine);
	printer_text(printer, "model", "CPU model", model_name(cpu));
	print_clock(topology, cpu, dmi, printer);
	printer_field(printer, "sockets", "Sockets", TYPE_INTEGER, figure(topology->sockets));
	printer_field(printer, "nodes", "NUMA nodes", TYPE_INTEGER, figure(topology->nodes.count));
	printer_field(printer, "cores", "Cores", TYPE_INTEGER, figure(topology->cores));
	printer_field(printer, "cpus", "CPUs", TYPE_INTEGER, figure(topology->cpus.count));
	printer_field(printer, "memory_bytes", "Memory", TYPE_BYTES, figure(topology->memory));
	printer_end_record(printer);
}

static void print_dimms(const struct dmi *dmi, const struct error *problem, struct printer *printer)
{
	static const struct printer_column columns[] = {
		{ "slot", "Slot", .type = TYPE_TEXT },
		{ "bytes", "Size", .type = TYPE_BYTES },
		{ "type", "Type", .type = TYPE_TEXT },
		{ "mt_per_second", "MT/s", .type = TYPE_INTEGER },
		{ "rated_mt_per_second", "Rated", .type = TYPE_INTEGER },
		{ "maker", "Maker", .type = TYPE_TEXT },
		{ "part", "Part", .type = TYPE_TEXT },
	};

	printer_begin_record(printer, "dmi", "Memory modules");
	if (problem) {
		printer_text(printer, "problem", "Not known", problem->message);
	} else {
		printer_field(printer, "filled_slots", "Filled slots", TYPE_INTEGER,
			      dmi->dimms.count);
		printer_field(printer, "empty_slots", "Empty slots", TYPE_INTEGER,
			      dmi->empty_slots);
	}
	printer_end_record(printer);

	printer_begin_table(printer, "dimms");
	printer_add_columns(printer, columns);
	vector_each (dimm, &dmi->dimms)
		printer_add_row(printer, dimm->slot, figure(dimm->size), dimm->type,
				figure(dimm->speed), figure(dimm->rated_speed), dimm->maker,
				dimm->part);
	printer_end_table(printer);
}

struct error *machine_describe(const struct output *output)
{
	SCOPED(topology_deinit) struct topology topology = { 0 };
	SCOPED(dmi_deinit) struct dmi dmi = { 0 };
	SCOPED(cpuinfo_deinit) struct cpuinfo cpu = cpuinfo_load();
	struct printer printer;

	TRY(topology_load(&topology));
	AUTO(error_free) struct error *dmi_problem = dmi_load(&dmi);

	printer_begin_sections(&printer, output);
	print_summary(&topology, &cpu, &dmi, &printer);
	topology_print(&topology, &printer);
	print_dimms(&dmi, dmi_problem, &printer);
	tuning_print(&topology, &cpu, &printer);
	abilities_print(&printer);
	printer_end(&printer);
	return NULL;
}
