// stat/system/file_sensors.c: sensors that are files of powercap, hwmon and cpuidle.
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "os/sysfs.h"
#include "stat/system/sensor_setup.h"

enum {
	FIRST_AMD_NODE_SLOT = 0x18
};

static char *read_in(const char *folder, const char *entry, const char *file)
{
	AUTO(free) char *path = mem_printf("%s/%s/%s", folder, entry, file);

	return file_read_line(path);
}

// The number that follows a prefix, or -1.
static int number_after(const char *text, const char *prefix)
{
	return text && text_starts_with(text, prefix) ? atoi(text + strlen(prefix)) : -1;
}

// intel-rapl:1:0 is inside intel-rapl:1, whose name tells the socket.
static int socket_of_zone(const char *folder, const char *zone)
{
	const char *end = strchrnul(strchr(zone, ':') + 1, ':');
	AUTO(free) char *outer = mem_copy(zone, end - zone);
	AUTO(free) char *name = read_in(folder, outer, "name");

	return number_after(name, "package-");
}

// A package's zone is called package-0, or package-0-die-1.
static struct error *add_zone(struct monitor *monitor, size_t input, const char *folder,
			      const char *zone, const char *wanted)
{
	AUTO(free) char *name = read_in(folder, zone, "name");
	AUTO(free) char *range = mem_printf("%s/%s/max_energy_range_uj", folder, zone);
	AUTO(free) char *path = mem_printf("%s/%s/energy_uj", folder, zone);
	struct scope scope = { socket_of_zone(folder, zone), NO_PART };

	if (!name || !text_starts_with(name, wanted) || scope.socket < 0)
		return NULL;
	if (access(path, R_OK))
		return error_advise(error_system(errno, "cannot read %s", path), "use sudo");
	monitor_add_sensor(monitor, input, scope,
			   (struct sensor){ .kind = SENSOR_RISING_FILE,
					    .weight = 1e-6,
					    .path = TAKE(path),
					    .range = file_read_number(range, 0) });
	return NULL;
}

struct error *sensors_from_powercap(struct monitor *monitor, size_t input, const char *zone)
{
	AUTO(free) char *folder = sysfs_path("class/powercap");
	SCOPED(names_free) name_list entries = { 0 };
	size_t before = monitor->sensors.count;

	folder_names(folder, &entries);
	vector_each (entry, &entries) {
		// AMD's have this name too. intel-rapl-mmio repeats a package.
		if (text_starts_with(*entry, "intel-rapl:"))
			TRY(add_zone(monitor, input, folder, *entry, zone));
	}
	return monitor->sensors.count > before ? NULL : error_new("powercap has no %s zone", zone);
}

// Each of AMD's sockets is a PCI device: 0000:00:18.3, 0000:00:19.3.
static int socket_of_k10temp(const char *folder, const char *chip)
{
	AUTO(free) char *link = mem_printf("%s/%s/device", folder, chip);
	AUTO(free) char *device = realpath(link, NULL);
	const char *slot = device ? strrchr(path_base(device), ':') : NULL;

	return slot ? (int)strtol(slot + 1, NULL, 16) - FIRST_AMD_NODE_SLOT : -1;
}

// The first sensor of either driver is the whole package's.
static int socket_of_chip(const char *folder, const char *chip)
{
	AUTO(free) char *driver = read_in(folder, chip, "name");
	AUTO(free) char *label = read_in(folder, chip, "temp1_label");

	if (driver && strcmp(driver, "k10temp") == 0)
		return socket_of_k10temp(folder, chip);
	return number_after(label, "Package id ");
}

struct error *sensors_from_hwmon(struct monitor *monitor, size_t input)
{
	AUTO(free) char *folder = sysfs_path("class/hwmon");
	SCOPED(names_free) name_list chips = { 0 };
	size_t before = monitor->sensors.count;

	folder_names(folder, &chips);
	vector_each (chip, &chips) {
		struct scope scope = { socket_of_chip(folder, *chip), NO_PART };

		if (scope.socket < 0)
			continue;
		// Some CPUs have a sensor for each die, numbered as if it were a socket.
		if (!monitor_has_socket(monitor, scope.socket))
			return error_new("the sensors of hwmon do not match the sockets");
		monitor_add_sensor(
			monitor, input, scope,
			(struct sensor){ .kind = SENSOR_LEVEL_FILE,
					 .weight = 1e-3,
					 .path = mem_printf("%s/%s/temp1_input", folder, *chip) });
	}
	return monitor->sensors.count > before ? NULL
					       : error_new("hwmon has no sensor of a package");
}

static struct error *find_state_input(struct monitor *monitor, const char *state, size_t *out)
{
	AUTO(free) char *input = mem_printf("seconds_in_%s", state);
	AUTO(free)
	char *metric =
		mem_printf("idle_%s \"Idle %s\" %% = 100 * %s / elapsed", state, state, input);

	*out = monitor_find_input(monitor, input);
	if (*out < monitor->formulas.inputs.count)
		return NULL;
	TRY(monitor_add_input(
		monitor, input,
		(struct gauge_traits){ .granularity = GRANULARITY_CORE, .pooling = POOL_MEAN }));
	return formula_set_add(&monitor->formulas, "metric", metric);
}

static struct error *add_state(struct monitor *monitor, size_t input, int cpu, const char *folder,
			       const char *entry)
{
	AUTO(free) char *state = read_in(folder, entry, "name");
	size_t inputs[2] = { input };

	if (!state)
		return error_new("cannot read %s/%s/name", folder, entry);
	for (char *letter = state; *letter; letter++)
		*letter = isalnum((unsigned char)*letter) ? *letter : '_';
	TRY(find_state_input(monitor, state, &inputs[1]));
	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++)
		monitor_add_sensor(
			monitor, inputs[i], monitor_core(monitor, cpu),
			(struct sensor){ .kind = SENSOR_RISING_FILE,
					 .weight = 1e-6,
					 .path = mem_printf("%s/%s/time", folder, entry) });
	return NULL;
}

struct error *sensors_from_cpuidle(struct monitor *monitor, size_t input)
{
	vector_each (cpu, &monitor->cpus) {
		AUTO(free) char *folder = sysfs_path("devices/system/cpu/cpu%d/cpuidle", *cpu);
		SCOPED(names_free) name_list entries = { 0 };
		size_t before = monitor->sensors.count;

		folder_names(folder, &entries);
		vector_each (entry, &entries) {
			if (text_starts_with(*entry, "state"))
				TRY(add_state(monitor, input, *cpu, folder, *entry));
		}
		if (monitor->sensors.count == before)
			return error_new("cpuidle has no states for CPU %d", *cpu);
	}
	return NULL;
}
