// The system-wide groups, through the real binary on synthetic machines. "Published" figures are
// from runs of pcm, likwid and pqos; the counts behind the others were chosen for the test.
#include <jansson.h>
#include <math.h>

#include "tests/support/stacks.h"
#include "tests/support/synthetic.h"

#define FIELDS "format/event=config:0-7 format/umask=config:8-15 "
#define SOCKET_PMU "cpumask=0,1 " FIELDS
#define ZEN3_FABRIC "cpumask=0,1 format/event=config:0-7,32-35,59-60 format/umask=config:8-15"
#define ZEN4_FABRIC "cpumask=0,1 format/event=config:0-7,32-37 format/umask=config:8-15,24-27"
#define MSR FIELDS "events/tsc=event=0 events/aperf=event=1 events/mperf=event=2 events/smi=event=4"
#define JOULES "2.3283064365386962890625e-10"
#define ZONES "sys/class/powercap"

enum {
	ANY = -1,
	HARDWARE = 0,
	CPU = 4,
	TYPE = 20, // And up.
};

// To the two decimals of the tables.
#define assert_figure(csv, key, value) \
	assert_between(synthetic_figure(csv, key), (value)-0.0051, (value) + 0.0051)

static const char *measure(const char *group)
{
	struct outcome outcome =
		synthetic_stat(until_test_ends(mem_printf("-a -x, -M %s", group)), "");

	assert_int_equal(outcome.status, 0);
	return outcome.out;
}

static void add_core_counters(void)
{
	synthetic_add_pmu("cpu", CPU, FIELDS);
	synthetic_add_pmu("msr", TYPE, MSR);
	synthetic_set_span(20);
	synthetic_count(HARDWARE, 1, ANY, 1059e9 / 40);
	synthetic_count(HARDWARE, 0, ANY, 1678e9 / 40);
	synthetic_count(TYPE, 0, ANY, 44e9);
	synthetic_count(TYPE, 2, ANY, 1678e9 / 40);
}

// Each thread has a 40th of the published totals.
TEST(core_gives_published_ratios)
{
	synthetic_become("broadwell");
	add_core_counters();
	synthetic_count(CPU, 0x02d1, ANY, 1647e6 / 40);
	synthetic_count(CPU, 0x10d1, ANY, 5514e6 / 40);
	synthetic_count(CPU, 0x04d1, ANY, (5514e6 - 4733e6) / 40);
	synthetic_count_in_turns(CPU, 0x20d1, ANY, 4733e6 / 40, 60);

	struct outcome run = synthetic_stat("-a -x, -M core", "");

	assert_figure(run.out, "S1,D0-C0,core.ipc", 0.63);
	assert_figure(run.out, "all,all,core.average_clock", 2097.5);
	assert_figure(run.out, "S0,all,core.busy_clock", 2200);
	assert_figure(run.out, "all,all,core.l2_hit_ratio", 23);
	assert_figure(run.out, "all,all,core.l3_hit_ratio", 14.16);
	assert_figure(run.out, "all,all,core.l3_mpki", 4.47);
	assert_contains(run.err, "estimates");
	assert_figure(measure("core -A"), "S1,CPU3,core.l2_mpki", 5.21);
}

TEST(core_never_divides_a_socket_by_some_of_its_cpus)
{
	synthetic_become("zen3");
	add_core_counters();
	synthetic_add_pmu("amd_l3", TYPE + 1, SOCKET_PMU);
	synthetic_count(TYPE + 1, 0xff04, ANY, 1059e6);
	synthetic_count(TYPE + 1, 0x0104, ANY, 105.9e6);
	assert_figure(measure("core"), "S0,all,core.l3_mpki", 2);
	assert_lacks(measure("core"), "D0-C0,core.l3");

	struct outcome run = synthetic_stat("-C 0 -x, -M core", "");

	assert_figure(run.out, "all,all,core.ipc", 0.63);
	assert_lacks(run.out, "core.l3");
	assert_contains(run.err, "amd_l3 counts whole sockets");
}

static void add_channel(unsigned number, double read_mb, double clocks)
{
	synthetic_add_pmu(until_test_ends(mem_printf("uncore_imc_%u", number)), TYPE + number,
			  SOCKET_PMU);
	synthetic_count(TYPE + number, 0x304, ANY, read_mb * 1e6 / 64);
	synthetic_count(TYPE + number, 0xc04, ANY, 0);
	synthetic_count(TYPE + number, 0, ANY, clocks);
}

TEST(mem_counts_each_live_channel_once)
{
	static const double published[] = { 5619.41, 5600.66, 5585.95, 5587.52 };

	synthetic_become("broadwell");
	for (unsigned i = 0; i < ARRAY_SIZE(published); i++)
		add_channel(i, published[i], 1e9);
	add_channel(4, 0, 0);
	add_channel(5, 0, 1e9);
	synthetic_add_pmu("uncore_imc_free_running_0", TYPE, SOCKET_PMU);

	const char *csv = measure("mem");

	assert_figure(csv, "S0,uncore_imc_1,mem.read", 5600.66);
	assert_figure(csv, "S1,all,mem.read", 22393.54);
	assert_figure(csv, "all,all,mem.total", 2 * 22393.54);
	assert_figure(csv, "S0,uncore_imc_5,mem.read", 0);
	assert_lacks(csv, "uncore_imc_4");
	assert_lacks(measure("mem --per-socket"), "uncore_imc");
}

TEST(mem_gives_published_totals_on_each_xeon)
{
	static const struct {
		const char *family;
		uint64_t reads, writes, clocks;
	} xeons[] = {
		{ "skylake", 0x304, 0xc04, 0 },
		{ "icelake", 0xf04, 0x3004, 0 },
		{ "sapphirerapids", 0xcf05, 0xf005, 0x101 },
		{ "other", 1, 2, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(xeons); i++) {
		synthetic_become(xeons[i].family);
		synthetic_add_pmu("uncore_imc_0", TYPE,
				  SOCKET_PMU
				  "events/cas_count_read=event=1 events/cas_count_write=event=2 "
				  "events/cas_count_read.scale=6.103515625e-5 "
				  "events/cas_count_write.scale=6.103515625e-5");
		synthetic_set_span(10.0069);
		synthetic_count(TYPE, xeons[i].reads, ANY, 6741864667);
		synthetic_count(TYPE, xeons[i].writes, ANY, 7841600162);
		synthetic_count(TYPE, xeons[i].clocks, ANY, 1e9);

		const char *csv = measure("mem");

		assert_figure(csv, "S0,all,mem.read", 43118.18);
		assert_figure(csv, "S0,all,mem.write", 50151.64);
		assert_figure(csv, "S0,all,mem.volume", 431.4793 + 501.8624);
	}
}

// The last of a series has the count given, and the others have nothing behind them.
static void count_series(unsigned first, unsigned length, uint64_t umask, double count)
{
	for (uint64_t i = 0, code = first; i < length; i++, code += 0x40)
		synthetic_count_in_turns(TYPE,
					 (code & 0xff) | (code >> 8) << 32 | (umask & 0xff) << 8 |
						 (umask >> 8) << 24,
					 ANY, i + 1 == length ? count : 0, 50);
}

TEST(mem_on_amd_and_graviton)
{
	synthetic_become("zen3");
	synthetic_add_pmu("amd_df", TYPE, ZEN3_FABRIC);
	synthetic_count(TYPE, 0x1000038c7, ANY, 1e8);
	count_series(0x07, 8, 0x38, 0);
	assert_figure(measure("mem"), "S1,amd_df_7,mem.total", 6400);
	assert_lacks(measure("mem"), "mem.read");

	synthetic_become("zen4");
	synthetic_add_pmu("amd_df", TYPE, ZEN4_FABRIC);
	synthetic_count(TYPE, 0x20700fedf, ANY, 1e8);
	count_series(0x1f, 12, 0x7fe, 0);
	count_series(0x1f, 12, 0xbfe, 2e7);
	count_series(0x1f, 12, 0x7ff, 1e7);
	count_series(0x1f, 12, 0xbff, 1e7);
	assert_figure(measure("mem"), "S0,amd_df_11,mem.read", 7680);
	assert_figure(measure("mem"), "all,all,mem.write", 2560);

	// The controllers' own counters are better, and each is of one socket.
	synthetic_add_pmu("amd_umc_12", TYPE + 1,
			  "cpumask=1 format/event=config:0-7 format/rdwrmask=config:8-9");
	synthetic_count(TYPE + 1, 0x10a, ANY, 1e6);
	synthetic_count(TYPE + 1, 0x20a, ANY, 2e6);
	assert_figure(measure("mem"), "S1,amd_umc_12,mem.write", 128);
	assert_figure(measure("mem"), "all,all,mem.total", 192);

	for (int is_fourth = 0; is_fourth <= 1; is_fourth++) {
		synthetic_become(is_fourth ? "graviton4" : "graviton3");
		synthetic_add_pmu("arm_cmn_0", TYPE,
				  "cpumask=0 format/type=config:0-15 format/eventid=config:16-26");
		synthetic_count(TYPE, is_fourth ? 0xd0200 : 0xd0005, ANY, 1e9);
		assert_figure(measure("mem"), "all,all,mem.total", 64000);
	}
}

TEST(a_channel_that_fails_makes_its_totals_unknown)
{
	synthetic_become("skylake");
	add_channel(0, 100, 1e9);
	synthetic_add_pmu("uncore_imc_1", TYPE + 1, SOCKET_PMU);

	struct outcome run = synthetic_stat("-a -x, -M mem", "");

	assert_figure(run.out, "S0,uncore_imc_0,mem.read", 100);
	assert_true(isnan(synthetic_figure(run.out, "S0,all,mem.read")));
	assert_contains(run.err, "no counter for uncore_imc_1");
}

TEST(link_gives_published_utilisation)
{
	synthetic_become("broadwell");
	synthetic_add_pmu("uncore_qpi_0", TYPE, SOCKET_PMU);
	synthetic_set_span(20);
	synthetic_count(TYPE, 0x200, ANY, 200e9 / 8);
	synthetic_count(TYPE, 0x400, ANY, 72e9 / 8);
	synthetic_count(TYPE, 0x14, ANY, 16e9 * 20 / 16); // Of a link of 16 GB/s.
	assert_figure(measure("link"), "S0,uncore_qpi_0,link.utilisation", 85);
	assert_figure(measure("link"), "all,all,link.sent", 20000);

	synthetic_become("icelake");
	synthetic_add_pmu("uncore_upi_0", TYPE, SOCKET_PMU);
	synthetic_count(TYPE, 0x0f02, ANY, 9e8);
	synthetic_count(TYPE, 0x9702, ANY, 6e8);
	synthetic_count(TYPE, 0x01, ANY, 1.2e9);
	assert_figure(measure("link"), "S1,all,link.sent", 6400);
	assert_figure(measure("link"), "S1,all,link.utilisation", 50);

	synthetic_become("zen2");
	synthetic_add_pmu("amd_df", TYPE, ZEN3_FABRIC);
	count_series(0x7c7, 4, 0x02, 1e8);
	assert_figure(measure("link"), "S0,all,link.sent", 3200);

	synthetic_become("zen4");
	synthetic_add_pmu("amd_df", TYPE, ZEN4_FABRIC);
	count_series(0xb5f, 8, 0xf3e, 1e8);
	assert_figure(measure("link"), "S0,amd_df_7,link.sent", 6400);
}

static void add_power_pmu(void)
{
	synthetic_become("broadwell");
	synthetic_add_pmu("power", TYPE,
			  SOCKET_PMU "events/energy-pkg=event=2 events/energy-pkg.scale=" JOULES
				     " events/energy-ram=event=3 events/energy-ram.scale=" JOULES);
	synthetic_set_span(19.954);
}

static void add_published_energy(void)
{
	add_power_pmu();
	synthetic_count(TYPE, 2, 0, 5751615520768);
	synthetic_count(TYPE, 2, 1, 22058738 * 0x1p18);
	synthetic_count(TYPE, 3, 0, 30697043 * 0x1p16);
	synthetic_count(TYPE, 3, 1, 31974483 * 0x1p16);
}

TEST(energy_gives_published_figures_in_each_layout)
{
	add_published_energy();
	assert_string_equal(synthetic_stat("-a -M energy", "").out,
			    "energy, from 0.000 to 19.954 s\n\n"
			    "Metric          S0       S1      all\n"
			    "Package J  1339.15  1346.36  2685.51\n"
			    "Package W    67.11    67.47   134.59\n"
			    "DRAM J      468.40   487.89   956.29\n"
			    "DRAM W       23.47    24.45    47.92\n\n");
	assert_contains(measure("energy"), "time,socket,part,metric,value,unit\n"
					   "19.954000000,S0,all,energy.package_energy,1339.152");

	const char *lines = synthetic_stat("-a -j -M energy", "").out;
	json_t *first = json_loadb(lines, strcspn(lines, "\n"), 0, NULL);

	assert_non_null(first);
	assert_string_equal(json_string_value(json_object_get(first, "socket")), "S0");
	assert_between(json_number_value(json_object_get(first, "value")), 1339.15, 1339.16);
	json_decref(first);
}

TEST(intervals_count_only_their_own_time)
{
	add_published_energy();

	struct outcome run = synthetic_stat("-a -x, -I 10000 -M energy -o figures",
					    "echo 10000000000 >next; mv next time; "
					    "until grep -q ^10 figures; do sleep 0.01; done");
	const char *csv = (const char *)read_whole("figures").data;

	assert_int_equal(run.status, 0);
	assert_contains(csv, "\n10.000000000,S0,all,energy.package_energy,671.1");
	assert_contains(csv, "\n19.954000000,S0,all,energy.package_energy,668.0");
	assert_contains(csv, "\n19.954000000,S0,all,energy.package_power,67.11");
}

// As in a virtual machine that only pretends to have RAPL.
TEST(a_counter_that_never_moves_is_not_zero)
{
	add_power_pmu();
	synthetic_count(TYPE, 2, ANY, 0);

	struct outcome run = synthetic_stat("-a -x, -M energy", "");

	assert_true(isnan(synthetic_figure(run.out, "all,all,energy.package_power")));
	assert_contains(run.err, "package never moved");
}

TEST(energy_from_powercap_survives_a_wrap)
{
	synthetic_become("skylake");
	synthetic_set_span(19.954);
	synthetic_plant(ZONES, "intel-rapl:a/name=package-1 intel-rapl:a/energy_uj=262000000000 "
			       "intel-rapl:a/max_energy_range_uj=262143328850 "
			       "intel-rapl:a:0/name=dram intel-rapl:a:0/energy_uj=5 "
			       "intel-rapl:b/name=psys intel-rapl:b/energy_uj=1 "
			       "intel-rapl-mmio:0/name=package-1 intel-rapl-mmio:0/energy_uj=1");

	const char *csv = synthetic_stat("-a -x, -M energy",
					 "echo 1195821150 >" ZONES "/intel-rapl:a/energy_uj; "
					 "echo 468400005 >" ZONES "/intel-rapl:a:0/energy_uj")
				  .out;

	assert_figure(csv, "all,all,energy.package_energy", 1339.15);
	assert_figure(csv, "S1,all,energy.package_power", 67.11);
	assert_figure(csv, "S1,all,energy.dram_energy", 468.4);
}

TEST(freq_gives_turbostats_figures)
{
	synthetic_become("icelake");
	synthetic_add_pmu("msr", TYPE, MSR);
	synthetic_add_pmu("cstate_core", TYPE + 1, SOCKET_PMU "events/c6-residency=event=2");
	synthetic_add_pmu("cstate_pkg", TYPE + 2, SOCKET_PMU "events/c6-residency=event=2");
	synthetic_plant("sys/class/hwmon", "hwmon0/name=nvme hwmon0/temp1_input=99000 "
					   "hwmon1/name=coretemp hwmon1/temp1_input=58500 "
					   "'hwmon1/temp1_label=Package id 1'");
	shell("cd sys/devices/system/cpu; for cpu in cpu?; do s=$cpu/cpuidle/state0; mkdir -p $s; "
	      "echo C1-SKX >$s/name; echo 7 >$s/time; done");
	synthetic_set_span(2);
	synthetic_count(TYPE, 0, ANY, 4.4e9);
	synthetic_count(TYPE, 1, ANY, 1.5e9);
	synthetic_count(TYPE, 2, ANY, 1.1e9);
	synthetic_count(TYPE, 4, ANY, 3);
	synthetic_count(TYPE + 1, 2, ANY, 2.2e9);
	synthetic_count(TYPE + 2, 2, ANY, 0.44e9);

	const char *csv = synthetic_stat("-a -x, -M freq",
					 "for f in sys/devices/system/cpu/cpu?/cpuidle/*/time; do "
					 "echo 1500007 >$f; done")
				  .out;

	assert_figure(csv, "S0,D0-C0,freq.busy", 25);
	assert_figure(csv, "all,all,freq.average_clock", 750);
	assert_figure(csv, "all,all,freq.busy_clock", 3000);
	assert_figure(csv, "S1,D0-C0,freq.in_core_c6", 50);
	assert_figure(csv, "all,all,freq.in_package_c6", 10);
	assert_figure(csv, "all,all,freq.idle", 75);
	assert_figure(csv, "S1,all,freq.idle_C1_SKX", 75);
	assert_figure(csv, "S1,all,freq.temperature", 58.5);
	assert_figure(csv, "all,all,freq.smi", 3);
}

TEST(amd_sensors_are_shown_only_if_they_match_the_sockets)
{
	synthetic_become("zen4");
	synthetic_add_pmu("msr", TYPE, MSR);
	synthetic_count(TYPE, 0, ANY, 2e9);
	synthetic_plant("sys/class/hwmon", "hwmon0/name=k10temp hwmon0/temp1_input=41250");
	shell("mkdir 0000:00:19.3 0000:00:1a.3; ln -s $PWD/0000:00:19.3 "
	      "sys/class/hwmon/hwmon0/device");
	assert_figure(measure("freq"), "S1,all,freq.temperature", 41.25);
	shell("ln -sfn $PWD/0000:00:1a.3 sys/class/hwmon/hwmon0/device");
	assert_lacks(measure("freq"), "temperature");
}

TEST(graviton_cores_count_on_the_arm_pmu)
{
	synthetic_become("graviton3");
	synthetic_add_pmu("armv8_pmuv3_0", TYPE, "cpus=0-3 format/event=config:0-15");
	synthetic_count(HARDWARE, 0, ANY, 2.6e9);
	synthetic_count(HARDWARE, 1, ANY, 5.2e9);
	synthetic_count(TYPE, 0x16, ANY, 1e8);
	synthetic_count(TYPE, 0x17, ANY, 1e7);

	const char *csv = measure("core,freq");

	assert_figure(csv, "all,all,core.ipc", 2);
	assert_figure(csv, "S0,D0-C0,core.l2_hit_ratio", 90);
	assert_figure(csv, "all,all,freq.average_clock", 2600);
}

TEST(a_machine_without_sources_gets_reasons)
{
	static const char *const families[] = { "broadwell",	  "skylake",   "icelake",
						"sapphirerapids", "zen2",      "zen3",
						"zen4",		  "graviton2", "graviton3",
						"graviton4",	  "other" };

	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		synthetic_become(families[i]);
		assert_string_equal(
			shell(SYNTHETIC_HWPROF "list groups | grep -c 'Because.*; it needs '").out,
			"6\n");
	}

	struct outcome run = synthetic_stat("-a -M energy", "touch ran");

	assert_int_equal(run.status, 125);
	assert_string_equal(run.out, "");
	assert_contains(run.err, "no power PMU, and powercap has no package zone; it needs");
	shell("test ! -e ran");
}

// On the real kernel.
TEST(list_and_stat_agree_on_this_machine)
{
	json_t *listed = json_loads(shell("$HWPROF list groups --format json").out, 0, NULL);
	size_t index, found = 0;
	json_t *group;

	json_array_foreach(json_object_get(listed, "groups"), index, group)
	{
		if (!json_is_true(json_object_get(group, "system_wide")))
			continue;

		const char *name = json_string_value(json_object_get(group, "name"));
		struct outcome run = try_shell("$HWPROF stat -a -x, -o - -M %s sleep 0.02", name);

		found++;
		if (json_is_true(json_object_get(group, "available"))) {
			assert_int_equal(run.status, 0);
			assert_contains(run.out, "time,socket");
		} else {
			assert_int_equal(run.status, 125);
			assert_contains(run.err,
					json_string_value(json_object_get(group, "reason")));
		}
	}
	json_decref(listed);
	assert_in_range(found, 6, 99);
}

TEST(a_users_group_counts_on_the_real_kernel)
{
	need_system_wide_events();
	shell("printf 'needs nothing\\ngauge time core = cpu-clock\\n"
	      "metric share \"Share\" = time / elapsed / 1e9\\n' >own.group");

	const char *csv = shell("$HWPROF stat -C 0 -x, -o - -I 50 --duration 0.1 -M own.group").out;

	assert_between(synthetic_figure(csv, "all,all,own.group.share"), 0.9, 1.1);
}

TEST(refuses_what_cannot_go_together)
{
	static const char *const commands[] = { "stat -M mem,os", "stat -M mem -r 2",
						"stat -M mem -m", "stat -M mem -e cs",
						"record -M mem" };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		struct outcome run = try_shell("$HWPROF %s true", commands[i]);

		assert_int_equal(run.status, 2);
		assert_contains(run.err, "system-wide");
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(core_gives_published_ratios),
		IN_SCRATCH(core_never_divides_a_socket_by_some_of_its_cpus),
		IN_SCRATCH(mem_counts_each_live_channel_once),
		IN_SCRATCH(mem_gives_published_totals_on_each_xeon),
		IN_SCRATCH(mem_on_amd_and_graviton),
		IN_SCRATCH(a_channel_that_fails_makes_its_totals_unknown),
		IN_SCRATCH(link_gives_published_utilisation),
		IN_SCRATCH(energy_gives_published_figures_in_each_layout),
		IN_SCRATCH(intervals_count_only_their_own_time),
		IN_SCRATCH(a_counter_that_never_moves_is_not_zero),
		IN_SCRATCH(energy_from_powercap_survives_a_wrap),
		IN_SCRATCH(freq_gives_turbostats_figures),
		IN_SCRATCH(amd_sensors_are_shown_only_if_they_match_the_sockets),
		IN_SCRATCH(graviton_cores_count_on_the_arm_pmu),
		IN_SCRATCH(a_machine_without_sources_gets_reasons),
		IN_SCRATCH(list_and_stat_agree_on_this_machine),
		IN_SCRATCH(a_users_group_counts_on_the_real_kernel),
		IN_SCRATCH(refuses_what_cannot_go_together),
	};

	return RUN_TESTS(tests, argc, argv);
}
