// The built-in metric groups, on synthetic sysfs trees: none was captured from a real machine.
#include <math.h>

#include "metrics/cpu_family.h"
#include "metrics/group.h"
#include "tests/support/synthetic.h"

#define DEVICES "sys/bus/event_source/devices/"
#define INTEL(model) "modalias=cpu:type:x86,ven0000fam0006mod" model ":feature:", INTEL_PMU
#define AMD(family_and_model) "modalias=cpu:type:x86,ven0002fam" family_and_model ":", AMD_PMU
#define ARM(midr) "cpu0/regs/identification/midr_el1=0x00000000" midr, ARM_PMU

#define INTEL_PMU                                                                              \
	"cpu/type=4 cpu/format/event=config:0-7 cpu/format/umask=config:8-15 "                 \
	"cpu/format/edge=config:18 cpu/format/cmask=config:24-31 cpu/events/slots=umask=4 "    \
	"cpu/events/topdown-retiring=umask=0x80 cpu/events/topdown-bad-spec=umask=0x81 "       \
	"cpu/events/topdown-fe-bound=umask=0x82 cpu/events/topdown-be-bound=umask=0x83 "       \
	"cpu/events/topdown-heavy-ops=umask=0x84 cpu/events/topdown-br-mispredict=umask=0x85 " \
	"cpu/events/topdown-fetch-lat=umask=0x86 cpu/events/topdown-mem-bound=umask=0x87"
#define AMD_PMU                                                                        \
	"cpu/type=4 cpu/format/event=config:0-7,32-35 cpu/format/umask=config:8-15 "   \
	"cpu/format/cmask=config:24-31 cpu/events/stalled-cycles-frontend=event=0xa9 " \
	"cpu/events/cpu-cycles=event=0x76"
#define ARM_PMU                                                                               \
	"armv8_pmuv3_0/type=8 armv8_pmuv3_0/cpus=0-3 armv8_pmuv3_0/format/event=config:0-15 " \
	"armv8_pmuv3_0/caps/slots=0x00000004"

static const struct machine {
	const char *family, *libpfm_name, *identity, *pmu;
} machines[] = {
	{ "broadwell", "bdw_ep", INTEL("004F") },
	{ "skylake", "skx", INTEL("0055") },
	{ "icelake", "icx", INTEL("006A") },
	{ "sapphirerapids", "spr", INTEL("008F") },
	{ "skylake_client", "skl", INTEL("009E") },
	{ "icelake_client", "icl", INTEL("008C") },
	{ "zen2", "amd64_fam17h_zen2", AMD("0017mod0031") },
	{ "zen3", "amd64_fam19h_zen3", AMD("0019mod0001") },
	{ "zen4", "amd64_fam19h_zen4", AMD("0019mod0011") },
	{ "graviton2", NULL, ARM("413fd0c1") },
	{ "graviton3", NULL, ARM("411fd401") },
	{ "graviton4", NULL, ARM("410fd4f1") },
	{ "neoverse_n2", NULL, ARM("410fd493") },
	{ "neoverse_n2_early", NULL, ARM("410fd490") },
	{ "ampereone", NULL, ARM("c00fac30") },
	{ "graniterapids", NULL, INTEL("00AD") },
	{ "sierraforest", NULL, INTEL("00AF") },
	{ "alderlake", NULL, INTEL("00B7") },
	{ "arrowlake", NULL, INTEL("00C6") },
	{ "zen5", NULL, AMD("001Amod0002") },
	{ "other", NULL, INTEL("00FE") },
};

static const char *const hardware_groups[] = {
	"ipc", "branch", "cache", "tlb", "flops", "topdown"
};

static void become(const char *family)
{
	const struct machine *machine = machines;

	while (strcmp(machine->family, family) != 0)
		machine++;
	shell("rm -rf sys");
	synthetic_plant("sys/devices/system/cpu", machine->identity);
	synthetic_plant(DEVICES, machine->pmu);
	setenv("HWPROF_SYSROOT", ".", true);
	setenv("XDG_CONFIG_HOME", "/nonexistent", true);
}

static size_t input_named(const struct metric_group *group, const char *name)
{
	const struct formula_set *set = &group->file.formulas;

	vector_each (input, &set->inputs) {
		if (strcmp(set->names.items[input->slot], name) == 0)
			return input - set->inputs.items;
	}
	fail_msg("%s has no event %s", group->path, name);
	return 0;
}

static uint64_t config_of(const struct metric_group *group, size_t input)
{
	assert_int_equal(group->input_of.items[input], input);
	return group->events.items[input].attr.config;
}

TEST(every_group_loads_on_every_family)
{
	for (const struct machine *at = machines; at < machines + ARRAY_SIZE(machines); at++) {
		become(at->family);
		assert_string_equal(cpu_family_detect() ?: "other", at->family);
		for (size_t i = 0; i < ARRAY_SIZE(hardware_groups); i++) {
			SCOPED(metric_group_deinit) struct metric_group group = { 0 };
			SCOPED(formula_set_deinit) struct formula_set stored = { 0 };
			struct error *err = metric_group_load(hardware_groups[i], &group);

			if (strcmp(hardware_groups[i], "flops") == 0 &&
			    strstr("graviton2 ampereone other", at->family)) {
				assert_error(err, "no events for this CPU");
				continue;
			}
			assert_no_error(err);
			assert_no_error(formula_set_parse(
				until_test_ends(metric_group_formulas(&group)), &stored));
			assert_in_range(stored.metrics.count, 2, 13);
		}
	}
}

// The comment after an event is the vendor's name for it, if it is one word.
static unsigned compare_with_libpfm(const char *name, const char *root)
{
	SCOPED(metric_group_deinit) struct metric_group group = { 0 };
	const char *path = until_test_ends(mem_printf("%s/../metrics/groups/%s.group", root, name));
	struct bytes content = read_whole(path);
	char *rest = until_test_ends(mem_copy(content.data, content.size));
	unsigned number = 0, compared = 0;

	assert_no_error(metric_group_load(name, &group));
	vector_each (position, &group.file.positions) {
		SCOPED(events_free) event_list named = { 0 };
		const char *line = "";

		for (; number < position->line; number++)
			line = strsep(&rest, "\n");
		const char *comment = strstr(line, "# ");

		if (!comment || strchr(comment + 2, ' '))
			continue;
		AUTO(error_free) struct error *unknown = events_parse(comment + 2, &named);

		if (unknown)
			continue;
		if (named.items->attr.config !=
		    config_of(&group, position - group.file.positions.items))
			fail_msg("on %s, libpfm4 has %#llx for: %s", cpu_family_detect(),
				 named.items->attr.config, line);
		compared++;
	}
	return compared;
}

TEST(x86_encodings_agree_with_libpfm)
{
	unsigned compared = 0;

	skip_unless("test $(uname -m) = x86_64", "libpfm4's x86 tables");
	for (const struct machine *machine = machines; machine->libpfm_name; machine++) {
		become(machine->family);
		setenv("LIBPFM_FORCE_PMU", machine->libpfm_name, true);
		for (size_t i = 0; i < ARRAY_SIZE(hardware_groups); i++)
			compared += compare_with_libpfm(hardware_groups[i], getenv("TESTS"));
	}
	unsetenv("LIBPFM_FORCE_PMU");
	assert_in_range(compared, 149, 1000);
}

TEST(terms_are_placed_as_the_machine_says)
{
	SCOPED(metric_group_deinit) struct metric_group zen = { 0 };
	SCOPED(metric_group_deinit) struct metric_group arm = { 0 };

	become("zen4");
	assert_no_error(metric_group_load("topdown", &zen));
	assert_int_equal(config_of(&zen, input_named(&zen, "starved")), 0x1060001a0);
	assert_true(zen.events.items[input_named(&zen, "retired")].follows_leader);
	assert_false(zen.events.items[input_named(&zen, "sibling_slots")].follows_leader);

	become("graviton3");
	assert_no_error(metric_group_load("flops", &arm));
	assert_int_equal(config_of(&arm, input_named(&arm, "fixed")), 0x80c1);
	assert_int_equal(vector_last(&arm.events)->attr.type, 8);
	assert_true(vector_last(&arm.events)->follows_leader);
}

// Both lists are of NAME=NUMBER words. Other events are unknown, and two seconds have elapsed.
static const char *derive(const char *name, const char *counted, const char *expected)
{
	SCOPED(metric_group_deinit) struct metric_group group = { 0 };
	double counts[MAX_FORMULA_NAMES], values[MAX_FORMULA_NAMES];
	char *rest = until_test_ends(mem_strdup(counted));

	assert_no_error(metric_group_load(name, &group));
	for (size_t i = 0; i < group.events.count; i++)
		counts[i] = NAN;
	while (rest) {
		size_t input = input_named(&group, strsep(&rest, "="));

		counts[input] = strtod(strsep(&rest, " "), NULL);
	}
	const char *verdict = metric_group_evaluate(&group, counts, 2, values);

	for (rest = until_test_ends(mem_strdup(expected)); rest;) {
		const char *metric = strsep(&rest, "=");
		double wanted = strtod(strsep(&rest, " "), NULL), value = INFINITY;

		for (size_t i = 0; i < metric_group_size(&group); i++) {
			if (strcmp(metric_group_metric(&group, i)->name, metric) == 0)
				value = values[i];
		}
		if (isnan(wanted) ? !isnan(value) : !(fabs(value - wanted) <= 1e-6 * wanted))
			fail_msg("%s is %.9g, not %.9g", metric, value, wanted);
	}
	return until_test_ends(mem_strdup(verdict ?: ""));
}

// The counts and results are those of a published run of likwid's TLB_DATA.
TEST(tlb_gives_the_worked_figures)
{
	become("broadwell");
	derive("tlb",
	       "instructions=3.875063e9 store_instructions=3.875063e9 cycles=1.260274e9 "
	       "load_walks=4925 store_walks=1290 load_walk_cycles=429207 store_walk_cycles=168698",
	       "cpi=0.3252267 load_walk_rate=1.270947e-3 load_walk_time=87.14863 "
	       "store_walk_rate=3.328978e-4 store_walk_time=130.7736");
	derive("tlb",
	       "instructions=3.875258e9 store_instructions=3.875258e9 cycles=2.377920e10 "
	       "load_walks=1.002010e9 store_walks=17921 load_walk_cycles=1.870362e10 "
	       "store_walk_cycles=1450194",
	       "cpi=6.136159 load_walk_rate=258.5660 load_walk_time=18.66610 "
	       "store_walk_rate=4.624466e-3 store_walk_time=80.92149");
}

TEST(ratios_and_rates_come_out)
{
	become("skylake");
	derive("branch", "branches=42132948 branch_misses=2001520",
	       "branch_miss_ratio=4.750486 ipc=nan");
	derive("cache", "l2_hits=30 l2_misses=10 llc_hits=0 llc_misses=0 l2_instructions=500",
	       "l2_miss_ratio=25 l2_mpki=20 llc_miss_ratio=nan llc_mpki=0");
	derive("flops", "dp_scalar=1e6 dp_128=1e6 dp_256=1e6 dp_512=1e6",
	       "dp_rate=7.5 dp_vectorised=75 sp_rate=nan");
}

#define SKYLAKE_LEVEL_1 "cycles=1000 undelivered=400 issued=1100 retired=1000 recovery=25"

TEST(topdown_on_intel_names_the_bottleneck)
{
	become("skylake");
	assert_contains(derive("topdown", SKYLAKE_LEVEL_1,
			       "frontend=10 speculation=5 retiring=25 backend=60 memory_bound=nan"),
			"for data or for its execution units");
	assert_contains(derive("topdown",
			       SKYLAKE_LEVEL_1 " starved=60 branch_misses=8 clears=2 stalls=500 "
					       "load_stalls=500 store_stalls=100 one_port=150 "
					       "two_ports=200 fused=100 instructions=900",
			       "fetch_latency=6 fetch_bandwidth=4 mispredicts=4 machine_clears=1 "
			       "memory_bound=45 core_bound=15 heavy_operations=5"),
			"caches or memory");
	synthetic_plant("sys/devices/system/cpu", "smt/active=1");
	assert_string_equal(derive("topdown", SKYLAKE_LEVEL_1, "retiring=nan"), "");
	derive("topdown", SKYLAKE_LEVEL_1 " alone=0 running=10", "retiring=50");

	become("sapphirerapids");
	assert_contains(
		derive("topdown",
		       "slots=1000 retiring_slots=200 bad_slots=400 frontend_slots=210 "
		       "backend_slots=190 dropped=10 mispredict_slots=350 latency_slots=110",
		       "frontend=20 speculation=41 backend=19 fetch_latency=10"),
		"mispredicted branches");
}

#define ARM_COUNTS                                                                              \
	"cycles=1000 stalled=4000 frontend_slots=3200 backend_slots=800 retired=90 issued=100 " \
	"branch_misses=10"

TEST(topdown_on_amd_and_arm_names_the_bottleneck)
{
	become("zen4");
	assert_contains(derive("topdown",
			       "cycles=1000 frontend_slots=300 backend_slots=600 dispatched=5100 "
			       "retired=4800 stalls=100 load_stalls=20",
			       "frontend=5 backend=10 speculation=5 retiring=80 memory_bound=2"),
			"useful work");
	become("graviton3");
	assert_contains(
		derive("topdown", ARM_COUNTS, "frontend=36 backend=10 speculation=9 retiring=45"),
		"fetched and decoded");
	become("graviton4");
	derive("topdown", ARM_COUNTS, "frontend=39 backend=7 speculation=9 retiring=45");
}

TEST(newer_cores_have_their_own_widths)
{
	become("zen5");
	derive("topdown",
	       "cycles=1000 frontend_slots=800 backend_slots=1600 dispatched=5600 retired=4800 "
	       "starved=50",
	       "frontend=10 backend=20 speculation=10 retiring=60 fetch_latency=5");
	become("neoverse_n2");
	derive("topdown", ARM_COUNTS, "frontend=63 backend=13 speculation=6 retiring=18");
	become("neoverse_n2_early");
	derive("topdown", ARM_COUNTS, "frontend=43 backend=13 speculation=8 retiring=36");
	become("ampereone");
	derive("topdown", "cycles=1000 backend_slots=800 retired=2000 issued=2400",
	       "frontend=20 backend=20 speculation=10 retiring=50");
}

TEST(an_unknown_cpu_takes_the_kernels_aliases_or_says_so)
{
	SCOPED(metric_group_deinit) struct metric_group group = { 0 };
	const char *counts = "retiring_slots=40 bad_slots=10 frontend_slots=20 backend_slots=30";

	become("other");
	derive("topdown", counts, "frontend=20 backend=30");
	shell("rm " DEVICES "cpu/events/slots");
	derive("topdown", counts, "frontend=20 backend=30");
	shell("rm -r " DEVICES "cpu/events");
	assert_error(metric_group_load("topdown", &group), "does not know GenuineIntel-6-FE");
}

TEST(a_group_keeps_to_the_performance_cores_unless_it_is_generic)
{
	SCOPED(metric_group_deinit) struct metric_group cache = { 0 };
	SCOPED(metric_group_deinit) struct metric_group branch = { 0 };

	become("alderlake");
	shell("cd " DEVICES " && cp -r cpu cpu_atom && mv cpu cpu_core");
	synthetic_plant(DEVICES, "cpu_core/cpus=0-1 cpu_atom/cpus=2-3 cpu_atom/type=10");
	assert_no_error(metric_group_load("cache", &cache));
	assert_int_equal(cache.events.count, 8);
	vector_each (event, &cache.events)
		assert_contains(event->name, "cpu_core/");
	assert_no_error(metric_group_load("branch", &branch));
	assert_int_equal(branch.events.count, 2 * 4);
}

TEST(an_event_of_several_pmus_is_their_scaled_sum)
{
	SCOPED(metric_group_deinit) struct metric_group group = { 0 };
	double bytes;

	become("skylake");
	for (int box = 0; box < 2; box++)
		synthetic_plant(until_test_ends(mem_printf(DEVICES "uncore_imc_%d", box)),
				"type=20 cpumask=0 format/event=config:0-7 events/read=event=4 "
				"events/read.scale=64 events/read.unit=B");
	shell("printf 'event r = imc/read/\\nevent w = imc/event=5/\\n"
	      "metric b \"B\" = r + w' >mem.group");
	assert_no_error(metric_group_load("mem.group", &group));
	assert_string_equal(group.events.items[1].name, "uncore_imc_0/w/");
	assert_false(group.events.items[2].follows_leader);
	metric_group_evaluate(&group, (double[]){ 1, 2, 3, 4 }, 1, &bytes);
	assert_true(bytes == 4 * 64 + 6);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(every_group_loads_on_every_family),
		IN_SCRATCH(x86_encodings_agree_with_libpfm),
		IN_SCRATCH(terms_are_placed_as_the_machine_says),
		IN_SCRATCH(tlb_gives_the_worked_figures),
		IN_SCRATCH(ratios_and_rates_come_out),
		IN_SCRATCH(topdown_on_intel_names_the_bottleneck),
		IN_SCRATCH(topdown_on_amd_and_arm_names_the_bottleneck),
		IN_SCRATCH(newer_cores_have_their_own_widths),
		IN_SCRATCH(an_unknown_cpu_takes_the_kernels_aliases_or_says_so),
		IN_SCRATCH(a_group_keeps_to_the_performance_cores_unless_it_is_generic),
		IN_SCRATCH(an_event_of_several_pmus_is_their_scaled_sum),
	};

	return RUN_TESTS(tests, argc, argv);
}
