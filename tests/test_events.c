// The event syntax and `hwprof list`. The sysfs trees here are synthetic: written by the tests in
// the kernel's layout, not captured from hardware.
#include "events/event.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define DEVICES "sys/bus/event_source/devices"

// Writes files, given as "PATH=CONTENT PATH=CONTENT", in a folder of the synthetic machine.
static void plant(const char *folder, const char *files)
{
	shell("mkdir -p %s && cd %s && set -f && for file in %s; do path=${file%%%%=*}; "
	      "mkdir -p $(dirname $path) && echo ${file#*=} >$path; done",
	      folder, folder, files);
	setenv("HWPROF_SYSROOT", ".", true);
}

static void plant_intel_core(const char *folder)
{
	plant(folder, "type=4 format/event=config:0-7 format/umask=config:8-15 "
		      "format/inv=config:23 format/ldlat=config1:0-15 "
		      "events/mem-loads=event=0xcd,umask=0x1,ldlat=3");
}

static void plant_server(void)
{
	plant_intel_core(DEVICES "/cpu");
	plant(DEVICES "/amd_df", "type=11 cpumask=0 format/event=config:0-7,32-37 "
				 "format/umask=config:8-15,24-27 format/node=config2:4-7 "
				 "format/far=config3:0 events/link=event=1,node=?");
	plant(DEVICES "/power", "type=12 cpumask=0,10 format/event=config:0-7 "
				"events/energy-pkg=event=2 events/energy-pkg.unit=Joules "
				"events/energy-pkg.scale=2.3283064365386962890625e-10 "
				"events/heat=event=7 events/heat.snapshot=1");
	plant(DEVICES "/uncore_imc_0", "type=13 cpumask=0 events/reads=config=0x304");
	plant(DEVICES "/uncore_imc_1", "type=14 cpumask=0 events/reads=config=0x304");
	plant(DEVICES "/uncore_imc_free_running_0", "type=15 cpumask=0");
	plant("sys/kernel/tracing/events",
	      "enable=0 sched/enable=0 sched/sched_switch/id=300 sched/sched_switch/format=switch "
	      "sched/sched_waking/id=301 sched/sched_waking/format=waking");
}

static void plant_hybrid(void)
{
	plant_intel_core(DEVICES "/cpu_core");
	plant_intel_core(DEVICES "/cpu_atom");
	plant(DEVICES, "cpu_core/cpus=0-3 cpu_core/events/slots=umask=4 cpu_atom/cpus=4-5 "
		       "cpu_atom/type=8");
}

static int leave(void **state)
{
	unsetenv("HWPROF_SYSROOT");
	unsetenv("LIBPFM_FORCE_PMU");
	return scratch_leave(state);
}

static event_list parse(const char *text)
{
	event_list events = { 0 };

	assert_no_error(events_parse(text, &events));
	until_test_ends(events.items);
	vector_each (event, &events) {
		void *parts[] = { event->name, event->field_format, event->pmu, event->unit,
				  event->cpus.items };

		for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
			until_test_ends(parts[i]);
	}
	return events;
}

// Each event as "NAME=TYPE:CONFIG", after a '+' if it follows a leader.
static void assert_events(const char *text, const char *expected)
{
	event_list events = parse(text);
	const char *all = "";

	vector_each (event, &events)
		all = until_test_ends(mem_printf("%s %s%s=%u:%llx", all,
						 event->follows_leader ? "+" : "", event->name,
						 event->attr.type, event->attr.config));
	assert_string_equal(all + 1, expected);
}

static void assert_refused(const char *text, const char *part_of_message)
{
	event_list events = { 0 };

	assert_error(events_parse(text, &events), part_of_message);
	assert_int_equal(events.count, 0);
}

TEST(encodes_generic_cache_and_raw_events)
{
	plant_server();
	assert_events("cycles, faults,r1a8", "cycles=0:0 faults=1:2 r1a8=4:1a8");
	assert_events("dTLB-store-misses,LLC-loads", "dTLB-store-misses=3:10103 LLC-loads=3:2");
	assert_events("cs/name=switches/u", "switches=1:3");
	assert_int_equal(parse("cs/period=7/").items->attr.sample_period, 7);
	assert_true(parse("cpu/r3c,freq=99/").items->attr.freq);
}

TEST(places_terms_through_sysfs)
{
	plant_server();
	assert_events("cpu/event=0x3c,umask=1,inv/u", "cpu/event=0x3c,umask=1,inv/u=4:80013c");
	assert_events("amd_df/event=0x2df,umask=0x7fe,name=dram/", "dram=11:20700fedf");
	assert_events("cpu/umask=2,config=0x1c0,name='x'/", "x=4:2c0");
	assert_int_equal(parse("amd_df/link,node=3/").items->attr.config2, 0x30);
	assert_refused("amd_df/link/", "add node=N");
	assert_refused("amd_df/far/", "hwprof cannot set");
	assert_refused("cpu/event=0x100/", "the most is 0xff");
	assert_refused("cpu/event=-1/", "not a 64-bit number");
	assert_refused("cpu/cycles,umask=1/", "unknown term 'umask'");
	assert_refused("cpu/mem-loads,r3c/", "two events");
	assert_refused("cs/period=1,freq=1/", "exclude each other");
}

TEST(expands_aliases)
{
	plant_server();
	assert_events("mem-loads:p,cpu/mem-loads/", "mem-loads:p=4:1cd cpu/mem-loads/=4:1cd");
	assert_int_equal(parse("mem-loads").items->attr.config1, 3);
	assert_int_equal(parse("cpu/ldlat=8,mem-loads/").items->attr.config1, 8);
	assert_events("imc/reads/", "uncore_imc_0/reads/=13:304 uncore_imc_1/reads/=14:304");
	assert_int_equal(parse("reads").count, 2);
	plant(DEVICES "/uncore_imc_0", "events/read=config=0x104");
	assert_events("read,r1a8", "read=13:104 r1a8=4:1a8");

	const struct event *energy = parse("energy-pkg").items;

	assert_true(energy->scale == 0x1p-32 && energy->is_system_wide && !energy->is_level);
	assert_string_equal(energy->unit, "Joules");
	assert_int_equal(*vector_last(&energy->cpus), 10);
	assert_true(parse("heat").items->is_level);
	assert_refused("power/energy-pkg.unit/", "unknown term");
}

TEST(reads_a_tree_from_another_project)
{
	skip_unless("test -d $TESTS/../../shared/sysfs/go-perfevent", "../shared/sysfs");
	plant("sys/bus/event_source", "");
	shell("ln -s $TESTS/../../shared/sysfs/go-perfevent/pmufs " DEVICES);
	assert_events("mem-stores,fake/splitevent=13,name=x/", "mem-stores=4:82d0 x=4:29");
	assert_true(parse("scaled").items->scale == 2.5e-10);
}

TEST(applies_modifiers_to_groups)
{
	plant_server();
	assert_events("{cycles:k,cs}:uSD,cs", "cycles:ku=0:0 +cs:u=1:3 cs=1:3");
	const struct event *group = parse("{cycles:P,cs}:uSD,cs").items;

	assert_true(group[0].attr.sample_type == PERF_SAMPLE_READ && group[0].attr.pinned);
	assert_true(group[0].wants_most_precise && group[0].attr.precise_ip == 3);
	assert_false(group[1].attr.sample_type || group[1].attr.pinned);
	assert_true(group[1].has_chosen_scope && group[1].attr.exclude_kernel);
	assert_false(group[2].has_chosen_scope || group[2].attr.exclude_kernel);
	assert_refused("{cycles,cs:S}", "whole group");
	assert_refused("cycles:pppp", "more precise");
	assert_refused("{energy-pkg,imc/reads/}", "spans several PMUs");
}

TEST(counts_on_both_kinds_of_core)
{
	plant_hybrid();
	assert_events("instructions:u",
		      "cpu_atom/instructions/u=0:800000001 cpu_core/instructions/u=0:400000001");
	assert_events("r3c", "cpu_atom/r3c/=8:3c cpu_core/r3c/=4:3c");
	assert_events("cpu_atom/LLC-loads/,cs", "cpu_atom/LLC-loads/=3:800000002 cs=1:3");
	assert_events("r3c/name=x/", "cpu_atom/x/=8:3c cpu_core/x/=4:3c");
	assert_events("{r3c,cs}:S",
		      "cpu_atom/r3c/=8:3c +cs@cpu_atom=1:3 cpu_core/r3c/=4:3c +cs@cpu_core=1:3");
	assert_events("{slots,r3c}", "cpu_core/slots/=4:400 +cpu_core/r3c/=4:3c");
	const struct event *groups = parse("{cs,cycles}").items;

	assert_int_equal(groups[0].cpus.items[0], 4);
	assert_int_equal(groups[3].cpus.count, 4);
	assert_refused("{cpu_atom/cycles/,cpu_core/cycles/}", "spans several PMUs");
}

TEST(finds_tracepoints)
{
	plant("sys", "");
	assert_refused("sched:sched_switch", "sudo mount -t tracefs");
	plant_server();
	assert_events("{sched:*}:k", "sched:sched_switch:k=2:12c +sched:sched_waking:k=2:12d");
	assert_string_equal(parse("*:*waking:k").items->field_format, "waking\n");
	assert_int_equal(parse("sched:sched_switch/period=5/").items->attr.sample_period, 5);
	assert_refused("sched:enable", "unknown event");
}

TEST(lists_real_tracepoints)
{
	skip_unless("unshare -m mount -t tracefs nodev /sys/kernel/tracing", "mounting tracefs");
	struct outcome listed =
		shell("unshare -m sh -c '"
		      "mount -t tracefs nodev /sys/kernel/tracing && $HWPROF list sched:*_switch'");

	assert_contains(listed.out, "sched:sched_switch");
	assert_lacks(listed.out, "sched:sched_wakeup");
}

TEST(encodes_vendor_names)
{
	skip_unless("test $(uname -m) = x86_64", "libpfm4's x86 tables");
	plant_server();
	setenv("LIBPFM_FORCE_PMU", "skx", true);
	assert_events("mem_load_retired.l3_miss:pp", "mem_load_retired.l3_miss:pp=4:20d1");
	assert_events("UOPS_ISSUED:ANY:c=1:i:u", "UOPS_ISSUED:ANY:c=1:i:u=4:180010e");
	assert_refused("MEM_LOAD_RETIRED.L3_MIS", "did you mean 'MEM_LOAD_RETIRED.L3_MISS'?");
	assert_refused("UOPS_ISSUED:ANY:u:c=1", "last");
	assert_contains(shell("$HWPROF list l3_miss").out, "MEM_LOAD_RETIRED.L3_MISS");
	setenv("LIBPFM_FORCE_PMU", "bdw_ep", true);
	assert_events("L2_LINES_IN:S", "L2_LINES_IN:S=4:2f1");
	setenv("LIBPFM_FORCE_PMU", "spr", true);
	assert_refused("TOPDOWN.BACKEND_BOUND_SLOTS", "wrongly");
}

static const char *libraries_for(const char *events)
{
	return try_shell("LD_DEBUG=files $HWPROF record -e %s --help", events).err;
}

TEST(loads_libpfm_only_for_its_names)
{
	plant_server();
	assert_lacks(libraries_for("cycles:S,mem-loads,sched:sched_switch:S"), "libpfm");
	assert_contains(libraries_for("NO_SUCH.NAME"), "libpfm");
}

TEST(suggests_the_nearest_word)
{
	plant_server();
	assert_refused("cs,cycels:u", "did you mean 'cycles'?");
	assert_refused("LLC-load-mises", "did you mean 'LLC-load-misses'?");
	assert_refused("enrgy-pkg", "did you mean 'energy-pkg'?");
	assert_refused("powr/event=1/", "did you mean 'power'?");
	assert_refused("cpu/umsk=1/", "did you mean 'umask'?");
	assert_refused("cs/perod=1/", "did you mean 'period'?");
	assert_refused("cycles:U", "did you mean 'u'?");
	assert_refused("{cs}:s", "did you mean 'S'?");
	assert_refused("cs:kernel", "did you mean 'k'?");
	assert_refused("sched:sched_swich", "did you mean 'sched:sched_switch'?");
}

TEST(refuses_bad_and_oversized_lists)
{
	char *text = until_test_ends(mem_zalloc(MAX_EVENT_TEXT + 2));

	cap_resources();
	assert_refused("", "expected an event");
	assert_refused("cs,,cs", "expected an event at ',cs'");
	assert_refused("{cs,{cs}}", "expected an event");
	assert_refused("{cs", "expected ',' or '}'");
	assert_refused("cs}", "expected ','");
	assert_refused("cs/period=1", "add a '/'");
	for (char *end = text; end < text + 3 * (MAX_EVENTS + 1);)
		end = stpcpy(end, "cs,");
	assert_refused(text, "more than 4096 events");
	assert_refused(memset(text, 'x', MAX_EVENT_TEXT + 1), "longer than");
}

// The value of a field in the first attr that `perf stat -vv` prints, which leaves out zeros.
static uint64_t perf_field(const char *dump, const char *field)
{
	const char *line = strstr(dump, until_test_ends(mem_printf("\n  %s ", field)));

	return line ? strtoull(line + strlen(field) + 3, NULL, 0) : 0;
}

TEST(agrees_with_perf)
{
	static const char *const texts[] = {
		"cs:u",	       "faults:kpp",	     "cs:hD", "cs:G", "cs:uH",
		"{cs:k,cs}:u", "iTLB-load-misses:u", "r1a8:u"
	};

	skip_unless("perf stat -e cs:k true && ! test -e /" DEVICES "/cpu_atom",
		    "perf, kernel events and one kind of core");
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		const struct perf_event_attr *attr = &parse(texts[i]).items->attr;
		const char *dump = shell("perf stat -vv -e '%s' true 2>&1 | "
					 "awk '/^perf_event_attr/ { n++ } n == 1'",
					 texts[i])
					   .out;

		assert_int_equal(attr->type, perf_field(dump, "type"));
		assert_int_equal(attr->config, perf_field(dump, "config"));
		assert_int_equal(attr->exclude_user, perf_field(dump, "exclude_user"));
		assert_int_equal(attr->exclude_kernel, perf_field(dump, "exclude_kernel"));
		assert_int_equal(attr->exclude_hv, perf_field(dump, "exclude_hv"));
		assert_int_equal(attr->exclude_host, perf_field(dump, "exclude_host"));
		assert_int_equal(attr->precise_ip, perf_field(dump, "precise_ip"));
		assert_int_equal(attr->pinned, perf_field(dump, "pinned"));
	}
}

// Whatever is accepted is well formed, and each name parses back to the event that bears it.
static void assert_sound(const event_list *events)
{
	assert_false(events->items->follows_leader);
	vector_each (event, events) {
		if (event->follows_leader)
			assert_false(event->attr.pinned || event->attr.sample_type);
		if (event->has_chosen_name || strchr(event->name, '@'))
			continue;
		event_list again = parse(event->name);

		assert_int_equal(again.count, 1);
		assert_int_equal(again.items->attr.type, event->attr.type);
		assert_int_equal(again.items->attr.config, event->attr.config);
		assert_int_equal(again.items->attr.exclude_kernel, event->attr.exclude_kernel);
	}
}

TEST(survives_mutated_lists)
{
	static const char *const seeds[] = { "{cycles:k,cs,r3c}:uS,slots:pp",
					     "cpu_core/mem-loads,ldlat=30,name='a'/P,LLC-loads",
					     "{cpu_atom/event=0x3c,inv/,cs/period=10/}:D" };
	static const char marks[] = "{},/:=*'. 019ukpS\xff";
	uint64_t seed = 1;
	unsigned accepted = 0;

	plant_hybrid();
	for (unsigned round = 0; round < 600; round++) {
		AUTO(free) char *text = mem_strdup(seeds[round % ARRAY_SIZE(seeds)]);
		SCOPED(events_free) event_list events = { 0 };

		for (unsigned edits = round / 3 % 3; edits && *text; edits--) {
			char *at = text + random_next(&seed) % strlen(text);

			if (random_next(&seed) % 3)
				*at = marks[random_next(&seed) % sizeof(marks)];
			else
				memmove(at, at + 1, strlen(at));
		}
		AUTO(error_free) struct error *err = events_parse(text, &events);

		assert_int_equal(!err, events.count > 0);
		if (!err)
			assert_sound(&events);
		accepted += !err;
	}
	assert_between(accepted, 210, 500);
}

TEST(lists_what_the_machine_has)
{
	need_perf_events();
	plant("sys", "");
	struct outcome bare = shell("$HWPROF list");

	assert_contains(bare.out, "page-faults");
	assert_lacks(bare.out, "cycles");
	assert_contains(bare.err, "no hardware events: this machine has no core PMU");
	assert_contains(bare.err, "tracefs is not mounted");
	assert_int_equal(json_array_size(json_object_get(hwprof_json("list"), "missing")), 5);

	plant_server();
	json_t *listed = hwprof_json("list 'power/e*'");
	json_t *events = json_object_get(listed, "events");

	assert_int_equal(json_array_size(events), 1);
	assert_string_equal(json_string_value(json_object_get(json_array_get(events, 0), "name")),
			    "power/energy-pkg/");
	assert_true(json_is_array(json_object_get(listed, "groups")));
	assert_contains(shell("$HWPROF list tracepoint --format csv").out,
			"events,2,name,sched:sched_waking");
	assert_contains(shell("$HWPROF list zzz").err, "no event here matches");
}

TEST(says_when_tracefs_is_unreadable)
{
	plant_server();
	skip_unless("unshare -U true", "a user namespace, in which root has no privileges");
	struct outcome listed = shell("chmod 0 sys/kernel/tracing; unshare -U $HWPROF list "
				      "tracepoint; chmod 700 sys/kernel/tracing");

	assert_contains(listed.err, "not readable: Permission denied; use sudo");
}

#define ON_OWN_MACHINE(name) cmocka_unit_test_setup_teardown(name, scratch_enter, leave)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		ON_OWN_MACHINE(encodes_generic_cache_and_raw_events),
		ON_OWN_MACHINE(places_terms_through_sysfs),
		ON_OWN_MACHINE(expands_aliases),
		ON_OWN_MACHINE(reads_a_tree_from_another_project),
		ON_OWN_MACHINE(applies_modifiers_to_groups),
		ON_OWN_MACHINE(counts_on_both_kinds_of_core),
		ON_OWN_MACHINE(finds_tracepoints),
		ON_OWN_MACHINE(lists_real_tracepoints),
		ON_OWN_MACHINE(encodes_vendor_names),
		ON_OWN_MACHINE(loads_libpfm_only_for_its_names),
		ON_OWN_MACHINE(suggests_the_nearest_word),
		ON_OWN_MACHINE(refuses_bad_and_oversized_lists),
		ON_OWN_MACHINE(agrees_with_perf),
		ON_OWN_MACHINE(survives_mutated_lists),
		ON_OWN_MACHINE(lists_what_the_machine_has),
		ON_OWN_MACHINE(says_when_tracefs_is_unreadable),
	};

	return RUN_TESTS(tests, argc, argv);
}
