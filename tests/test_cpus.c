// Hybrid CPUs, drivers that refuse what others take, event lists and `machine --check`. The PMUs
// are synthetic sysfs trees, with tests/programs/picky_pmu.c for their drivers.
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine/check/loops.h"
#include "record/sources/perf/planner.h"
#include "tests/support/perf_pipe.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"
#include "tests/support/synthetic.h"

#define MOCKED "HWPROF_SYSROOT=. LD_PRELOAD=./pmu.so ASAN_OPTIONS=verify_asan_link_order=0 $HWPROF "
#define INTEL_FORMAT                                                                  \
	"format/event=config:0-7 format/umask=config:8-15 format/cmask=config:24-31 " \
	"format/offcore_rsp=config1:0-63 format/ldlat=config1:0-15 "

static void prepare(void)
{
	need_perf_events();
	shell("cc -D_GNU_SOURCE -shared -fPIC -o pmu.so $TESTS/programs/picky_pmu.c -ldl");
	shell("mkdir -p sys/devices/system/cpu && cp /sys/devices/system/cpu/online "
	      "sys/devices/system/cpu");
}

static void add_two_kinds(void)
{
	synthetic_add_pmu("cpu_core", 4, INTEL_FORMAT "cpus=0");
	synthetic_add_pmu("cpu_atom", 10, INTEL_FORMAT "cpus=1");
}

// The events that were opened, each once.
static const char *opened(const char *fields)
{
	return shell("cut -d' ' -f%s opened | uniq | tail -n 8; rm opened", fields).out;
}

TEST(one_name_covers_both_kinds_of_core)
{
	need_two_cpus();
	prepare();
	add_two_kinds();
	build_program("shares", "");
	shell(MOCKED "record -q -g taskset -c 0 ./shares 100");
	assert_between(share_of(folded(""), "main;sixty"), 0.4, 0.8);
	assert_contains(report_rows("--event cycles --sort core", "core", "samples"), "cpu_core=");
	assert_contains(report_rows("--event cpu_core/cycles/ -s sym", "sym", "samples"), "sixty=");
	assert_lacks(report_rows("--event cpu_atom/cycles/ -s sym", "sym", "samples"), "sixty=");
	shell(MOCKED "record -q -M ipc taskset -c 0 ./shares 100");
	assert_contains(shell("$HWPROF report").out, "ipc: Instructions per cycle");
}

static void write_events(const char *first, const char *second)
{
	FILE *pipe = perf_pipe_open("perf.data");

	perf_pipe_event(pipe, 1, first, (struct perf_event_attr){ 0 });
	perf_pipe_event(pipe, 2, second, (struct perf_event_attr){ 0 });
	for (uint64_t i = 0; i < 3; i++)
		perf_pipe_record(pipe, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
				 WORDS(1 + !i, 0, PIPE_TASK(7), 0));
	fclose(pipe);
}

static const char *event_names(void)
{
	return shell("$HWPROF report -s comm --format csv perf.data | sed 1d | cut -d, -f1").out;
}

TEST(only_the_same_named_event_of_two_kinds_is_merged)
{
	write_events("cpu_core/cycles:ppp/", "cpu_atom/cycles:ppp/");
	assert_string_equal(event_names(), "cycles:ppp\n");
	assert_string_equal(report_rows("-s core perf.data", "core", "samples"),
			    "cpu_core=2 cpu_atom=1");
	write_events("armv8_cortex_a76/cycles/u", "armv8_cortex_a55/cycles/u");
	assert_string_equal(event_names(), "cycles:u\n");
	write_events("cpu_core/cycles/", "cpu_atom/instructions/");
	assert_string_equal(event_names(), "cpu_core/cycles/\ncpu_atom/instructions/\n");
	write_events("cpu_core/event=1/", "cpu_atom/event=1/");
	assert_string_equal(event_names(), "cpu_core/event=1/\ncpu_atom/event=1/\n");
}

TEST(an_export_passes_over_an_event_that_never_fired)
{
	FILE *pipe = perf_pipe_open("perf.data");

	perf_pipe_event(pipe, 1, "mem-loads-aux", (struct perf_event_attr){ 0 });
	perf_pipe_event(pipe, 2, "mem-loads", (struct perf_event_attr){ 0 });
	perf_pipe_record(pipe, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
			 WORDS(2, 0, PIPE_TASK(7), 0));
	fclose(pipe);
	assert_contains(folded("perf.data"), " 1000\n");
}

static void write_runs(const char *path, unsigned samples)
{
	struct sketch sketch = sketch_begin(path);

	for (int run = 0; run < 5; run++) {
		sketch.run.id++;
		if (run)
			sketch_segment(&sketch);
		sketch_samples(&sketch, "main", samples);
		writer_add(sketch.writer, &(struct trace_end){ 0 });
	}
	sketch_finish(&sketch);
}

TEST(a_gate_without_samples_does_not_pass)
{
	write_runs("some", 10000);
	write_runs("alike", 10000);
	write_runs("none", 0);
	shell("$HWPROF diff --strict --fail-above 3 some alike");
	assert_int_equal(try_shell("$HWPROF diff --strict --fail-above 3 some none").status, 4);
	assert_int_not_equal(try_shell("$HWPROF diff --strict --fail-above 3 none some").status, 0);
}

TEST(arms_drivers_get_what_they_take)
{
	need_two_cpus();
	prepare();
	synthetic_add_pmu("armv8_cortex_a55", 8,
			  "cpus=0 format/event=config:0-15 events/cpu_cycles=event=0x11");
	synthetic_add_pmu("armv8_cortex_a76", 9,
			  "cpus=1 format/event=config:0-15 events/cpu_cycles=event=0x11");
	assert_lacks(shell("PMU_DRIVER=arm-6.1 " MOCKED "record true").err, "cpu-clock");
	assert_contains(opened("1,2"), "type=8 config=0x11\ntype=9 config=0x11\n");
	assert_lacks(shell("PMU_DRIVER=apple " MOCKED "record true").err, "cpu-clock");
}

TEST(a_group_keeps_its_precision_where_it_cannot_be_read)
{
	prepare();
	shell("PMU_DRIVER=intel-6.1 " MOCKED "record -g -e '{cycles,instructions}:SP' true");
	assert_string_equal(opened("4,5"), "precise=2 user_chain=1\n");
}

TEST(a_later_run_follows_the_kernels_lower_rate)
{
	SCOPED(plan_deinit) struct record_plan plan = { 0 };

	need_perf_events();
	events_add(&plan.events, "cycles")->attr =
		(struct perf_event_attr){ .freq = true, .sample_freq = INT32_MAX };
	vector_push(&plan.rows, (struct trace_event){ .frequency = INT32_MAX });
	planner_lower_rates(&plan, NULL);
	assert_int_equal(plan.events.items->attr.sample_freq,
			 atoi(shell("cat /proc/sys/kernel/perf_event_max_sample_rate").out));
	assert_int_equal(plan.rows.items->frequency, plan.events.items->attr.sample_freq);
}

TEST(branches_and_loads_are_asked_of_the_cpu)
{
	prepare();
	synthetic_add_pmu("cpu", 4,
			  INTEL_FORMAT "events/mem-loads=event=0xcd,umask=1,ldlat=3 "
				       "events/mem-loads-aux=event=3,umask=0x82 "
				       "events/mem-stores=event=0xcd,umask=2");
	shell(MOCKED "record -j any_call,u true");
	assert_string_equal(opened("6"), "branches=0x11\n");
	shell(MOCKED "record -d true");
	assert_contains(
		opened("2,4"),
		"config=0x8203 precise=2\nconfig=0x1cd precise=2\nconfig=0x2cd precise=2\n");
	assert_contains(try_shell(MOCKED "record -j cnd true").err, "did you mean 'cond'");
}

TEST(a_machine_without_them_refuses)
{
	prepare();
	assert_contains(try_shell("HWPROF_SYSROOT=. $HWPROF record -d true").err,
			"cannot sample loads and stores");
	assert_contains(try_shell("$HWPROF record -d -e cpu-clock true").err, "-e page-faults");
	assert_contains(try_shell("$HWPROF record -W -e page-faults true").err, "leave out -W");
	assert_contains(try_shell("$HWPROF record -b -e cpu-clock true").err, "hardware event");
	assert_contains(try_shell("$HWPROF record -b --sampler ptrace true").err, "perf events");
	if (!has_pmu())
		assert_contains(try_shell("$HWPROF record -b true").err,
				"cannot record such branches");
	shell("test ! -e hwprof.data");
}

static void write_text(const char *path, const char *text)
{
	write_whole(path, (struct bytes){ (const uint8_t *)text, strlen(text) });
}

#define LISTED "HWPROF_EVENT_LISTS=lists " MOCKED

TEST(events_come_from_intels_lists)
{
	need_two_cpus();
	prepare();
	add_two_kinds();
	synthetic_plant("sys/devices/system/cpu", "modalias=cpu:type:x86,ven0000fam0006mod00FE:");
	shell("mkdir lists");
	write_text("lists/mapfile.csv",
		   "Family-model,Version,Filename,EventType\r\n"
		   "GenuineIntel-6-F,1,/absent.json,core\r\n"
		   "GenuineIntel-6-FE,1,/big.json,hybridcore,0x40,1,Core\r\n"
		   "GenuineIntel-6-FE,1,/small.json,hybridcore,0x20,1,Atom\r\n");
	write_text("lists/big.json",
		   "\xef\xbb\xbf{\"Events\": [{\"EventName\": \"NEW.MISS\", \"EventCode\": "
		   "\"0x2A,0x2B\", "
		   "\"UMask\": \"0x01\", \"CounterMask\": \"10\", \"MSRIndex\": \"0x1a6,0x1a7\", "
		   "\"MSRValue\": \"0x10001\", \"BriefDescription\": \"Misses\"},"
		   "{\"EventName\": \"ODD\", \"MSRIndex\": \"0x999\", \"MSRValue\": \"1\"}]}");
	write_text("lists/small.json",
		   "{\"Events\": [{\"EventName\": \"NEW.MISS\", \"EventCode\": \"0xb7\"}]}");
	shell(LISTED "record -e new.miss:u true");
	assert_contains(opened("1-3"), "type=10 config=0xb7 config1=0\n"
				       "type=4 config=0xa00012a config1=0x10001\n");
	shell(LISTED "record -e cpu_core/NEW.MISS,cmask=1/ true");
	assert_string_equal(opened("2"), "config=0x100012a\n");
	assert_contains(shell(LISTED "list vendor").out, "Misses");
	assert_contains(try_shell(LISTED "record -e odd true").err, "cannot set");
	assert_contains(try_shell(LISTED "record -e NEW.MIS true").err, "did you mean 'NEW.MISS'");
	write_text("lists/small.json", "{\n[");
	assert_contains(try_shell(LISTED "record -e new.miss true").err, "small.json:2");
	write_text("lists/mapfile.csv", "AuthenticAMD-25-.*,1,zen,core");
	assert_contains(try_shell(LISTED "record -e new.miss true").err, "GenuineIntel-6-FE");
}

TEST(events_come_from_perfs_and_arms_lists)
{
	prepare();
	synthetic_add_pmu("armv8_pmuv3_0", 8, "cpus=0 format/event=config:0-15");
	synthetic_plant("sys/devices/system/cpu", "cpu0/regs/identification/midr_el1=0x411fd8e2");
	shell("mkdir -p lists/arm/new");
	write_text("lists/mapfile.csv", "# MIDR\n0x00000000410fd8e0,v1,arm/new,core\n");
	write_text("lists/common.json", "[{\"EventName\": \"OP_SPEC\", \"EventCode\": \"0x3B\"},"
					"{\"EventName\": \"ABSENT\", \"EventCode\": \"0x3C\"}]");
	write_text("lists/arm/new/a.json",
		   "[{\"ArchStdEvent\": \"op_spec\"}, {\"MetricName\": \"m\"}]");
	write_text("lists/arm/new/b.json", "{\"events\": {\"OWN\": {\"code\": \"0x80C1\"}}}");
	shell(LISTED "record -e op_spec,own true");
	assert_contains(opened("2"), "config=0x3b\nconfig=0x80c1\n");
	assert_contains(try_shell(LISTED "record -e absent true").err, "unknown event");
}

static long steps_of(enum loop_kind kind, uint64_t rounds)
{
	SCOPED(loop_memory_free) struct loop_memory memory = { 0 };
	long steps = 0;
	int status;

	assert_no_error(loop_prepare(kind, &memory, &(uint64_t){ 0 }));

	pid_t pid = fork();

	if (!pid) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		raise(SIGSTOP);
		loop_run(kind, &memory, rounds);
		raise(SIGKILL);
	}
	for (; waitpid(pid, &status, 0) == pid && WIFSTOPPED(status); steps++)
		ptrace(PTRACE_SINGLESTEP, pid, 0, 0);
	return steps;
}

TEST(the_checks_loops_have_the_instructions_that_it_expects)
{
	const double expected[] = { [LOOP_PLAIN] = 20,
				    [LOOP_RANDOM] = RANDOM_LOOP_INSTRUCTIONS,
				    [LOOP_CACHED] = 3,
				    [LOOP_DOUBLE] = 10,
				    [LOOP_PACKED] = 10 };

	need_ptrace();
	for (size_t kind = 0; kind < ARRAY_SIZE(expected); kind++) {
		if (expected[kind])
			assert_between((steps_of(kind, 101) - steps_of(kind, 1)) / 100.0,
				       expected[kind] - 0.1, expected[kind] + 0.1);
	}
}

// Clocks in place of counters count nanoseconds, which no event of these loops does.
TEST(the_check_tells_right_counts_from_wrong_ones)
{
	prepare();
	synthetic_add_pmu("cpu", 4, INTEL_FORMAT);

	struct outcome check = try_shell(MOCKED "machine --check");

	assert_int_equal(check.status, 1);
	assert_contains(check.out, "ok      page-faults");
	assert_contains(check.out, "WRONG   branch.branch_share");
	assert_contains(check.err, "bug report");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(one_name_covers_both_kinds_of_core),
		IN_SCRATCH(only_the_same_named_event_of_two_kinds_is_merged),
		IN_SCRATCH(an_export_passes_over_an_event_that_never_fired),
		IN_SCRATCH(a_gate_without_samples_does_not_pass),
		IN_SCRATCH(arms_drivers_get_what_they_take),
		IN_SCRATCH(a_group_keeps_its_precision_where_it_cannot_be_read),
		IN_SCRATCH(a_later_run_follows_the_kernels_lower_rate),
		IN_SCRATCH(branches_and_loads_are_asked_of_the_cpu),
		IN_SCRATCH(a_machine_without_them_refuses),
		IN_SCRATCH(events_come_from_intels_lists),
		IN_SCRATCH(events_come_from_perfs_and_arms_lists),
		IN_SCRATCH(the_checks_loops_have_the_instructions_that_it_expects),
		IN_SCRATCH(the_check_tells_right_counts_from_wrong_ones),
	};

	return RUN_TESTS(tests, argc, argv);
}
