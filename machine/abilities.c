// machine/abilities.c: what this user can measure here, found by trying.
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "events/open.h"
#include "events/pmu.h"
#include "machine/sections.h"

enum {
	KALLSYMS_HEAD = 1 << 16, // Reaches past the per-CPU symbols, whose addresses may be 0.
	LARGE_RING = 4 << 20,
};

static struct perf_event_attr user_clock(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = NS_PER_MS,
		.disabled = true,
		.exclude_kernel = true,
		.exclude_hv = true,
	};
}

static struct error *try_on_thread(const char *name, const struct perf_event_attr *attr)
{
	int code = event_probe(attr);

	return code ? event_refusal(code, name, attr, 0) : NULL;
}

static struct error *try_on_cpu(const char *name, const struct perf_event_attr *attr, int cpu)
{
	int code = event_probe_on_cpu(attr, cpu);

	return code ? event_refusal(code, name, attr, -1) : NULL;
}

static struct error *probe_user(void)
{
	struct perf_event_attr attr = user_clock();

	return try_on_thread("cpu-clock:u", &attr);
}

static struct error *probe_kernel(void)
{
	struct perf_event_attr attr = user_clock();

	attr.exclude_kernel = false;
	return try_on_thread("cpu-clock", &attr);
}

static struct error *probe_system(void)
{
	struct perf_event_attr attr = user_clock();

	return try_on_cpu("cpu-clock", &attr, sched_getcpu());
}

static struct error *probe_counters(void)
{
	struct perf_event_attr attr = user_clock();

	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	attr.sample_period = 0;
	return try_on_thread("cycles:u", &attr);
}

static struct error *probe_ptrace(void)
{
	pid_t child = fork();

	if (child < 0)
		return error_system(errno, "cannot start a process");
	if (!child) {
		sleep(10); // Ends by itself if we are killed.
		_exit(0);
	}
	int code = ptrace(PTRACE_SEIZE, child, NULL, NULL) ? errno : 0;

	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	if (!code)
		return NULL;
	return error_advise(error_system(code, "cannot trace a child"),
			    "set kernel.yama.ptrace_scope to 1 or less, or grant CAP_SYS_PTRACE");
}

static struct error *probe_kallsyms(void)
{
	AUTO(free) char *path = sysroot_path("/proc/kallsyms");
	SCOPED(vector_free) byte_buffer head = { 0 };

	TRY(error_advise(file_read(path, KALLSYMS_HEAD, &head),
			 "it needs a kernel with CONFIG_KALLSYMS"));
	vector_push(&head, '\0');
	for (const char *line = (char *)head.items; line; line = strchr(line + 1, '\n')) {
		if (strtoull(line, NULL, 16))
			return NULL;
		if (!*line)
			break;
	}
	return error_new("/proc/kallsyms hides its addresses; set kernel.kptr_restrict to 0 and "
			 "kernel.perf_event_paranoid to 1, or grant CAP_SYSLOG");
}

static struct error *probe_tracepoints(void)
{
	SCOPED(events_free) event_list events = { 0 };

	TRY(events_parse("sched:sched_switch", &events));
	return try_on_thread(events.items[0].name, &events.items[0].attr);
}

static struct error *probe_locked_memory(void)
{
	struct perf_event_attr attr = user_clock();
	SCOPED(fd_close) int fd = event_open(&attr, 0, -1, -1);
	size_t size = LARGE_RING + getpagesize();

	if (fd < 0)
		return event_refusal(errno, "cpu-clock:u", &attr, 0);
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED)
		return error_advise(error_system(errno, "cannot lock a 4 MiB ring"),
				    "raise `ulimit -l` or kernel.perf_event_mlock_kb");
	munmap(ring, size);
	return NULL;
}

// Needs a PMU with one of these prefixes, and the right to count whole CPUs.
static struct error *probe_pmu(const char *const *prefixes, const char *remedy)
{
	SCOPED(pmus_free) pmu_list pmus = { 0 };

	pmus_load(&pmus);
	vector_each (pmu, &pmus) {
		for (const char *const *prefix = prefixes; *prefix; prefix++) {
			if (text_starts_with(pmu->name, *prefix))
				return probe_system();
		}
	}
	return error_new("the kernel has no such event source; %s", remedy);
}

static struct error *probe_uncore(void)
{
	static const char *const names[] = { "uncore_imc", "amd_df", "amd_umc", "arm_cmn", NULL };

	return probe_pmu(names, "it needs bare metal, and the module intel-uncore, amd-uncore "
				"or arm-cmn");
}

static struct error *probe_energy(void)
{
	static const char *const names[] = { "power", NULL };
	AUTO(free) char *path = sysfs_path("class/powercap/intel-rapl:0/energy_uj");

	if (file_read_number(path, -1) >= 0)
		return NULL;
	return probe_pmu(names,
			 "it needs x86 bare metal and the module rapl, or root for powercap");
}

static struct error *probe_resctrl(void)
{
	AUTO(free) char *monitor = sysfs_path("fs/resctrl/info/L3_MON");
	AUTO(free) char *groups = sysfs_path("fs/resctrl/mon_groups");

	if (access(monitor, F_OK))
		return error_new("resctrl offers no monitoring; it needs bare metal, and "
				 "`mount -t resctrl resctrl /sys/fs/resctrl`");
	if (access(groups, W_OK))
		return error_advise(error_system(errno, "cannot write %s", groups), "run as root");
	return NULL;
}

static const struct ability {
	const char *key, *title;
	struct error *(*probe)(void);
} abilities[] = {
	{ "user", "Sample your own programs", probe_user },
	{ "kernel", "Sample the kernel", probe_kernel },
	{ "system", "Watch the whole system (-a)", probe_system },
	{ "ptrace", "Sample with ptrace", probe_ptrace },
	{ "kallsyms", "Name kernel functions", probe_kallsyms },
	{ "tracepoints", "Tracepoints", probe_tracepoints },
	{ "locked_memory", "Large sample buffers", probe_locked_memory },
	{ "counters", "Hardware counters", probe_counters },
	{ "uncore", "Memory controller counters", probe_uncore },
	{ "energy", "Energy", probe_energy },
	{ "resctrl", "Cache occupancy", probe_resctrl },
};

// Not a table, which would shorten the remedy.
static void print_line(const struct ability *ability, const struct error *reason, FILE *out)
{
	fprintf(out, "  %-5s%s\n", reason ? "no" : "yes", ability->title);
	if (reason) {
		AUTO(free) char *text = text_printable(reason->message);

		fprintf(out, "         %s\n", text);
	}
}

void abilities_print(struct printer *printer)
{
	static const struct printer_column columns[] = {
		{ .key = "name" },
		{ "available", .type = TYPE_BOOL },
		{ .key = "reason" },
	};

	printer_heading(printer, "What this user can measure");
	printer_begin_table(printer, "abilities");
	printer_add_columns(printer, columns);
	for (size_t i = 0; i < ARRAY_SIZE(abilities); i++) {
		AUTO(error_free) struct error *reason = abilities[i].probe();

		if (printer_is_for_people(printer))
			print_line(&abilities[i], reason, printer->output->file);
		printer_add_row(printer, abilities[i].key, !reason, reason ? reason->message : "");
	}
	printer_end_table(printer);
}
