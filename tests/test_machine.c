// `hwprof machine`, here, on captured trees and on synthetic ones.
#include "machine/dmi.h"
#include "tests/support/sketch.h"

#define CAPTURED "$TESTS/../../shared/sysfs/hwloc"

// A 2600 MHz processor, a 64 GiB module and an empty slot.
static struct bytes synthetic_dmi(void)
{
	static const uint8_t processor[0x1c] = { 4, 0x1a, [0x16] = 0x28, 0x0a, 0x41 };
	static const uint8_t module[0x22] = {
		17,	    0x22,	[0x0c] = 0xff, 0x7f, [0x10] = 1, [0x12] = 0x22,
		[0x17] = 2, [0x1e] = 1, [0x20] = 0xc0, 0x12,
	};
	static const char strings[] = "DIMM A1  \0\033[2Jmaker\0";
	static const uint8_t empty[0x17] = { 17, 0x15 };
	byte_buffer table = { 0 };

	buffer_append(&table, processor, sizeof(processor));
	buffer_append(&table, module, sizeof(module));
	buffer_append(&table, strings, sizeof(strings));
	buffer_append(&table, empty, sizeof(empty));
	until_test_ends(table.items);
	return buffer_bytes(&table);
}

TEST(describes_this_machine)
{
	const char *out = shell("$HWPROF machine").out;

	assert_contains(out, shell("uname -m").out);
	assert_contains(out, "Sample with ptrace");
	assert_contains(shell("$HWPROF machine --format csv").out, "abilities,1,name,user");
	assert_int_equal(json_array_size(json_object_get(hwprof_json("machine"), "cpus")),
			 strtol(shell("getconf _NPROCESSORS_ONLN").out, NULL, 10));
}

TEST(describes_a_synthetic_machine)
{
	shell("put() { mkdir -p $(dirname $1); echo \"$2\" >$1; }; c=sys/devices/system/cpu;"
	      "put $c/online 0-1; put $c/intel_pstate/no_turbo 1;"
	      "for n in 0 1; do t=$c/cpu$n/topology; put $t/physical_package_id $n;"
	      " put $t/core_id 0; put $t/core_siblings $((n + 1));"
	      " put $t/thread_siblings $((n + 1));"
	      " put $c/cpu$n/cpufreq/scaling_governor governor$n; done;"
	      "put sys/kernel/mm/transparent_hugepage/enabled 'always [madvise] never';"
	      "put proc/kallsyms '0000000000000000 T _text';"
	      "mkdir -p sys/firmware/dmi/tables dev/cpu/0;"
	      "printf 'processor\\t: 0\\nvendor_id\\t: GenuineIntel\\ncpu family\\t: 6\\n\\n' "
	      ">proc/cpuinfo;"
	      "printf '%%420s\\2%%7s' '' '' >dev/cpu/0/msr");
	write_whole("sys/firmware/dmi/tables/DMI", synthetic_dmi());
	const char *out = shell("HWPROF_SYSROOT=$PWD $HWPROF machine").out;

	assert_contains(out, "Socket 1");
	assert_contains(out, "Clock MHz     2600");
	assert_contains(out, "64.0 GiB");
	assert_contains(out, "DDR5");
	assert_contains(out, "4800");
	assert_contains(out, "Empty slots   1");
	assert_lacks(out, "\033");
	assert_contains(out, "governor0, governor1");
	assert_contains(out, "Turbo         off");
	assert_contains(out, "THP           madvise\n");
	assert_contains(out, "L2 stream on, L2 adjacent off");
	assert_contains(out, "kptr_restrict");
	assert_contains(out, "mount -t resctrl");

	shell("printf 'processor\\t: 0\\ncpu MHz\\t\\t: 3100.000\\n\\n' >proc/cpuinfo");
	assert_contains(shell("HWPROF_SYSROOT=$PWD $HWPROF machine").out, "Clock MHz     3100");
}

TEST(refuses_a_root_without_cpus)
{
	struct outcome outcome = try_shell("HWPROF_SYSROOT=$PWD $HWPROF machine");

	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "check $HWPROF_SYSROOT");
}

static const char *describe_captured(const char *name)
{
	return shell("tar xjf " CAPTURED
		     "/%s*.bz2 && HWPROF_SYSROOT=$(echo $PWD/%s*) $HWPROF machine",
		     name, name)
		.out;
}

TEST(describes_captured_machines)
{
	skip_unless("test -d " CAPTURED " && command -v bzip2", "hwloc's captured trees");
	assert_contains(describe_captured("20em64t"), "14 cores, 20 CPUs");
	assert_contains(describe_captured("32intel64"), "8 cores, 16 CPUs");
	const char *arm = describe_captured("128arm");

	assert_contains(arm, "NUMA nodes    4");
	assert_contains(arm, "implementer 0x48 part 0xd01");
}

TEST(damaged_dmi_tables_are_read_within_bounds)
{
	struct bytes whole = synthetic_dmi();
	uint64_t seed = 1;
	unsigned refusals = 0;

	for (int i = 0; i < 20000; i++) {
		size_t size = 1 + random_next(&seed) % whole.size;
		AUTO(free) uint8_t *table = memcpy(mem_zalloc(size), whole.data, size);
		SCOPED(dmi_deinit) struct dmi dmi = { 0 };

		for (int flips = i % 4; flips; flips--)
			table[random_next(&seed) % size] = random_next(&seed);
		AUTO(error_free) struct error *err = dmi_parse((struct bytes){ table, size }, &dmi);

		refusals += err != NULL;
		vector_each (dimm, &dmi.dimms)
			assert_non_null(memmem(table, size, dimm->slot, strlen(dimm->slot)));
	}
	assert_between(refusals, 1, 19999);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(describes_this_machine),
		IN_SCRATCH(describes_a_synthetic_machine),
		IN_SCRATCH(refuses_a_root_without_cpus),
		IN_SCRATCH(describes_captured_machines),
		IN_SCRATCH(damaged_dmi_tables_are_read_within_bounds),
	};

	return RUN_TESTS(tests, argc, argv);
}
