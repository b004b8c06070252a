// Preloaded, it stands in for a PMU: each hardware event opens as cpu-clock, unless the driver that
// $PMU_DRIVER names would refuse it. Those that open are logged to the file `opened`.
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((constructor)) static void spare_the_command(void)
{
	unsetenv("LD_PRELOAD");
}

static int is_driver(const char *name)
{
	const char *driver = getenv("PMU_DRIVER");

	return driver && strcmp(driver, name) == 0;
}

static int refusal_of(const struct perf_event_attr *attr)
{
	if (is_driver("arm-6.1") && attr->type == PERF_TYPE_HARDWARE && attr->config >> 32)
		return ENOENT;
	if (is_driver("apple") && !attr->exclude_guest)
		return EOPNOTSUPP;
	if (is_driver("intel-6.1") && attr->inherit && attr->sample_type & PERF_SAMPLE_READ)
		return EINVAL;
	return attr->precise_ip > 2 ? EOPNOTSUPP : 0;
}

static void log_event(const struct perf_event_attr *attr)
{
	FILE *file = fopen("opened", "ae");

	if (!file)
		abort();
	fprintf(file,
		"type=%u config=%#llx config1=%#llx precise=%d user_chain=%d branches=%#llx\n",
		attr->type, attr->config, attr->config1, (int)attr->precise_ip,
		!attr->exclude_callchain_user, attr->branch_sample_type);
	fclose(file);
}

long syscall(long sysno, ...)
{
	struct perf_event_attr clock;
	long words[5];
	va_list arguments;

	va_start(arguments, sysno);
	struct perf_event_attr *attr = va_arg(arguments, void *);

	for (size_t i = 0; i < 5; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (sysno == SYS_perf_event_open && attr && attr->type != PERF_TYPE_SOFTWARE) {
		if ((errno = refusal_of(attr)))
			return -1;
		log_event(attr);
		clock = *attr;
		clock.type = PERF_TYPE_SOFTWARE;
		clock.config = clock.config1 = clock.config2 = clock.precise_ip = 0;
		clock.sample_type &= ~(__u64)PERF_SAMPLE_BRANCH_STACK;
		attr = &clock;
	}
	return ((typeof(&syscall))dlsym(RTLD_NEXT, "syscall"))(sysno, attr, words[0], words[1],
							       words[2], words[3], words[4]);
}
