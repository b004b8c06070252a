#include "stat/system/resctrl.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "os/sysfs.h"

#define GROUP_PREFIX "hwprof-"
#define DOMAIN_PREFIX "mon_L3_"
#define OCCUPANCY "llc_occupancy"

enum {
	LOCK_TRIES = 200,
	LOCK_PAUSE_US = 10000
};

// Returns -1 with errno set.
static int lock_folder(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB))
		fd_close(&fd);
	return fd;
}

// A lock, unlike a process id, ends with its owner and means the same in every container.
static void remove_stale_groups(const char *root)
{
	AUTO(free) char *folder = mem_printf("%s/mon_groups", root);
	SCOPED(names_free) name_list names = { 0 };

	folder_names(folder, &names);
	vector_each (name, &names) {
		if (!text_starts_with(*name, GROUP_PREFIX))
			continue;

		AUTO(free) char *path = mem_printf("%s/%s", folder, *name);
		SCOPED(fd_close) int lock = lock_folder(path);

		if (lock >= 0)
			rmdir(path);
	}
}

static struct error *refusal(int code, const char *action)
{
	AUTO(free) char *path = sysfs_path("fs/resctrl/info/last_cmd_status");
	AUTO(free) char *status = file_read_line(path);
	struct error *err = error_system(code, "cannot %s a resctrl group", action);

	if (code == EACCES || code == EPERM)
		return error_advise(err, "use sudo");
	if (status && strcmp(status, "ok") != 0)
		err = error_advise(err, "the kernel says \"%s\"", status);
	if (code == ENOSPC || code == EBUSY)
		return error_advise(err, "remove a group from mon_groups, or try again shortly");
	return err;
}

static struct error *write_members(const char *folder, const char *file, const char *text)
{
	AUTO(free) char *path = mem_printf("%s/%s", folder, file);
	SCOPED(fd_close) int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	// A thread that has ended meanwhile is no failure.
	if (fd < 0 || (write(fd, text, strlen(text)) < 0 && errno != ESRCH))
		return refusal(errno, "join");
	return NULL;
}

static struct error *add_cpus(const char *folder, const cpu_list *cpus)
{
	AUTO(free) char *text = cpus_spell(cpus);

	return write_members(folder, "cpus_list", text);
}

static struct error *add_members(const char *folder, const struct target *target, pid_t child)
{
	SCOPED(vector_free) task_list tasks = { 0 };

	if (target_is_cpus(target))
		return add_cpus(folder, &target->cpus);
	if (target_is_command(target))
		vector_push(&tasks, child);
	target_list_threads(target, &tasks);
	vector_each (task, &tasks) {
		AUTO(free) char *text = mem_printf("%d\n", *task);

		TRY(write_members(folder, "tasks", text));
	}
	return NULL;
}

static int socket_of_cache(struct monitor *monitor, long id)
{
	SCOPED(vector_free) cpu_list online = { 0 };

	error_free(cpus_online(&online));
	vector_each (cpu, &online) {
		AUTO(free)
		char *path = sysfs_path("devices/system/cpu/cpu%d/cache/index3/id", *cpu);

		if (file_read_number(path, -1) == id)
			return monitor_socket(monitor, *cpu);
	}
	return ANY_SOCKET;
}

static struct error *add_group(struct monitor *monitor, size_t input, const char *group,
			       const char *file)
{
	AUTO(free) char *folder = mem_printf("%s/mon_data", group);
	SCOPED(names_free) name_list domains = { 0 };
	bool is_level = strcmp(file, OCCUPANCY) == 0;

	folder_names(folder, &domains);
	vector_each (domain, &domains) {
		if (!text_starts_with(*domain, DOMAIN_PREFIX))
			continue;

		AUTO(free) char *path = mem_printf("%s/%s/%s", folder, *domain, file);
		int socket = socket_of_cache(monitor, atol(*domain + strlen(DOMAIN_PREFIX)));

		if (access(path, F_OK))
			return error_new("resctrl has no %s on this CPU", file);
		monitor_add_sensor(
			monitor, input, monitor_part(monitor, socket, *domain + strlen("mon_")),
			(struct sensor){ .kind = is_level ? SENSOR_LEVEL_FILE : SENSOR_RISING_FILE,
					 .weight = 1,
					 .path = TAKE(path) });
	}
	return NULL;
}

// Every task is in one control group, whose figures include those of its monitoring groups.
static void find_control_groups(const char *root, name_list *out)
{
	SCOPED(names_free) name_list names = { 0 };

	vector_push(out, mem_strdup(root));
	folder_names(root, &names);
	vector_each (name, &names) {
		if (strcmp(*name, "mon_groups") != 0)
			vector_push(out, mem_printf("%s/%s", root, *name));
	}
}

// All users of resctrl take this lock. Signals are blocked, so the wait must end by itself.
static struct error *lock_root(const char *root, int *out)
{
	for (int tries = LOCK_TRIES; (*out = lock_folder(root)) < 0; tries--) {
		if (errno != EWOULDBLOCK || !tries)
			return error_advise(error_system(errno, "cannot lock %s", root),
					    "`lslocks` shows who holds it");
		usleep(LOCK_PAUSE_US);
	}
	return NULL;
}

static struct error *make_group(struct resctrl *resctrl, const char *root)
{
	AUTO(free) char *folder = mem_printf("%s/mon_groups/" GROUP_PREFIX "%d", root, getpid());

	if (mkdir(folder, 0755))
		return refusal(errno, "create");
	resctrl->lock = lock_folder(folder);
	resctrl->own = TAKE(folder);
	if (resctrl->lock < 0)
		return refusal(errno, "lock");
	TRY(add_members(resctrl->own, resctrl->target, resctrl->child));
	vector_push(&resctrl->groups, mem_strdup(resctrl->own));
	return NULL;
}

static struct error *choose_groups(struct resctrl *resctrl)
{
	const struct target *target = resctrl->target;
	AUTO(free) char *root = sysfs_path("fs/resctrl");
	AUTO(free) char *monitoring = mem_printf("%s/info/L3_MON", root);
	SCOPED(fd_close) int root_lock = -1;

	if (access(monitoring, F_OK))
		return error_new("resctrl does not monitor the cache here");
	if (target) {
		if (target_has_tasks(target) && target->cpus.count)
			return error_usage("resctrl follows either tasks or CPUs, so leave out -C");
		// This keeps another hwprof from removing our group before we have locked it.
		TRY(lock_root(root, &root_lock));
		remove_stale_groups(root);
		if (!target_is_cpus(target) || target->cpus.count)
			return make_group(resctrl, root);
	}
	find_control_groups(root, &resctrl->groups);
	return NULL;
}

struct error *sensors_from_resctrl(struct monitor *monitor, size_t input, const char *file,
				   struct resctrl *resctrl)
{
	size_t before = monitor->sensors.count;

	if (!resctrl->groups.count && !resctrl->failure)
		resctrl->failure = choose_groups(resctrl);
	if (resctrl->failure)
		return error_copy(resctrl->failure);
	monitor->follows_target = true;
	vector_each (group, &resctrl->groups)
		TRY(add_group(monitor, input, *group, file));
	return monitor->sensors.count > before ? NULL : error_new("resctrl lists no cache");
}

// In bytes, or 0 if the CPU does not say.
static uint64_t hardware_unit(void)
{
#ifdef __x86_64__
	unsigned width, unit, last_id, features;

	if (__get_cpuid_count(0xf, 1, &width, &unit, &last_id, &features) && features & 1)
		return unit;
#endif
	return 0;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

void resctrl_note_steps(struct resctrl *resctrl, const struct monitor *monitor)
{
	vector_each (entry, &monitor->sensors) {
		const struct sensor *sensor = &entry->sensor;

		if (sensor->path && sensor->number > 0 && text_ends_with(sensor->path, OCCUPANCY))
			resctrl->step = common_divisor(resctrl->step, sensor->number);
	}
}

// Sub-NUMA clustering divides the CPU's unit, so it is stated only if the readings agree with it.
void resctrl_explain_steps(const struct resctrl *resctrl, const struct diagnostics *diagnostics)
{
	uint64_t unit = hardware_unit();

	if (!resctrl->step)
		return;
	note(diagnostics, NOTE_INFO,
	     "every occupancy was a multiple of %s; the hardware's unit is %s",
	     units_size(resctrl->step).text,
	     unit && resctrl->step % unit == 0 ? units_size(unit).text : "that, or a part of it");
}

void resctrl_deinit(struct resctrl *resctrl)
{
	if (resctrl->own) {
		rmdir(resctrl->own);
		fd_close(&resctrl->lock);
	}
	free(TAKE(resctrl->own));
	names_free(&resctrl->groups);
	error_free(TAKE(resctrl->failure));
}
