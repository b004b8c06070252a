// Preloaded, it stands in for what a synthetic sysfs tree cannot do. It reads the working folder:
//
//   time      the nanoseconds that have passed on CLOCK_MONOTONIC
//   counters  a span in seconds, then lines of TYPE CONFIG CPU COUNT SHARE: an event counts that
//             much in each span, and runs for that percentage of it. CPU -1 is any.
//   group/    what a new resctrl group holds. Without it, the hardware has no more ids.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define REAL(function) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))

enum {
	MAX_DESCRIPTORS = 1024,
	NS_PER_SECOND = 1000000000
};

static struct counter {
	double rate, share; // A share of 0 is no counter.
} counters[MAX_DESCRIPTORS];

static const char *const group_files[] = { "tasks", "cpus_list", "mon_data" };

__attribute__((constructor)) static void spare_the_command(void)
{
	unsetenv("LD_PRELOAD");
}

static uint64_t time_passed(void)
{
	FILE *file = fopen("time", "re");
	char text[32] = "";

	if (!file || !fgets(text, sizeof(text), file))
		abort();
	fclose(file);
	return strtoull(text, NULL, 10);
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	if (clock_id != CLOCK_MONOTONIC)
		return REAL(clock_gettime)(clock_id, tp);

	uint64_t now = time_passed() + NS_PER_SECOND;

	*tp = (struct timespec){ (time_t)(now / NS_PER_SECOND), (long)(now % NS_PER_SECOND) };
	return 0;
}

static struct counter find_counter(const struct perf_event_attr *attr, int cpu)
{
	FILE *file = fopen("counters", "re");
	struct counter found = { 0 };
	char line[256];

	if (!file || !fgets(line, sizeof(line), file))
		abort();

	double span = strtod(line, NULL) * NS_PER_SECOND;

	while (!found.share && fgets(line, sizeof(line), file)) {
		char *at = line;
		unsigned long type = strtoul(at, &at, 0), config = strtoul(at, &at, 0);
		long only = strtol(at, &at, 0);
		double count = strtod(at, &at), share = strtod(at, &at);

		if (type == attr->type && config == attr->config && (only < 0 || only == cpu))
			found = (struct counter){ count / span, share / 100 };
	}
	fclose(file);
	return found;
}

static long open_counter(const struct perf_event_attr *attr, int cpu)
{
	struct counter counter = attr ? find_counter(attr, cpu) : (struct counter){ 0 };
	int fd = counter.share ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0 || fd >= MAX_DESCRIPTORS) {
		errno = ENOENT;
		return -1;
	}
	counters[fd] = counter;
	return fd;
}

long syscall(long sysno, ...)
{
	long words[5];
	va_list arguments;

	va_start(arguments, sysno);
	void *first = va_arg(arguments, void *);

	for (size_t i = 0; i < 5; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (sysno == SYS_perf_event_open)
		return open_counter(first, (int)words[1]);
	return REAL(syscall)(sysno, first, words[0], words[1], words[2], words[3], words[4]);
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
	if (fd < 0 || fd >= MAX_DESCRIPTORS || !counters[fd].share)
		return REAL(read)(fd, buf, nbytes);

	uint64_t enabled = time_passed();
	double running = (double)enabled * counters[fd].share;
	uint64_t reading[] = { (uint64_t)(running * counters[fd].rate + 0.5), enabled,
			       (uint64_t)running };

	memcpy(buf, reading, sizeof(reading));
	return sizeof(reading);
}

int close(int fd)
{
	if (fd >= 0 && fd < MAX_DESCRIPTORS)
		counters[fd].share = 0;
	return REAL(close)(fd);
}

int mkdir(const char *path, mode_t mode)
{
	if (access("group", F_OK)) {
		errno = ENOSPC;
		return -1;
	}
	if (REAL(mkdir)(path, mode))
		return -1;
	for (size_t i = 0; i < sizeof(group_files) / sizeof(*group_files); i++) {
		char link[256], target[256];

		snprintf(link, sizeof(link), "%s/%s", path, group_files[i]);
		snprintf(target, sizeof(target), "../../../../../group/%s", group_files[i]);
		if (symlink(target, link))
			abort();
	}
	return 0;
}

int rmdir(const char *path)
{
	for (size_t i = 0; i < sizeof(group_files) / sizeof(*group_files); i++) {
		char link[256];

		snprintf(link, sizeof(link), "%s/%s", path, group_files[i]);
		unlink(link);
	}
	return REAL(rmdir)(path);
}
