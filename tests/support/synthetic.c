#include "tests/support/synthetic.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define CPUS "sys/devices/system/cpu"
#define X86(identity) "modalias=cpu:type:x86,ven" identity ":feature:"
#define ARM(midr) "cpu0/regs/identification/midr_el1=0x00000000" midr

static const struct {
	const char *family, *identity;
} families[] = {
	{ "broadwell", X86("0000fam0006mod004F") }, { "skylake", X86("0000fam0006mod0055") },
	{ "icelake", X86("0000fam0006mod006A") },   { "sapphirerapids", X86("0000fam0006mod008F") },
	{ "zen2", X86("0002fam0017mod0031") },	    { "zen3", X86("0002fam0019mod0001") },
	{ "zen4", X86("0002fam0019mod0011") },	    { "graviton2", ARM("413fd0c1") },
	{ "graviton3", ARM("411fd401") },	    { "graviton4", ARM("410fd4f1") },
	{ "other", X86("0000fam0006mod00FE") },
};

void synthetic_plant(const char *folder, const char *files)
{
	shell("mkdir -p %s && cd %s && for file in %s; do path=./${file%%%%=*}; "
	      "[ -d ${path%%/*} ] || mkdir -p ${path%%/*}; echo ${file#*=} >$path; done",
	      folder, folder, files);
}

void synthetic_become(const char *family)
{
	size_t index = 0;

	while (strcmp(families[index].family, family) != 0)
		index++;
	if (access("kernel.so", F_OK)) {
		need_program("cc");
		shell("cc -D_GNU_SOURCE -shared -fPIC -o kernel.so "
		      "$TESTS/programs/synthetic_kernel.c -ldl");
	}
	shell("rm -rf sys group; echo 0 >time; echo 1 >counters");
	synthetic_plant(CPUS, until_test_ends(mem_printf(
				      "%s online=0-3 cpu0/topology/physical_package_id=0 "
				      "cpu1/topology/physical_package_id=1 "
				      "cpu2/topology/physical_package_id=0 "
				      "cpu3/topology/physical_package_id=1",
				      families[index].identity)));
}

void synthetic_add_pmu(const char *name, unsigned type, const char *files)
{
	synthetic_plant(until_test_ends(mem_printf("sys/bus/event_source/devices/%s", name)),
			until_test_ends(mem_printf("type=%u %s", type, files)));
}

void synthetic_set_span(double seconds)
{
	shell("echo %.9f >counters", seconds);
}

void synthetic_count_in_turns(unsigned type, uint64_t config, int cpu, double count,
			      unsigned percentage)
{
	FILE *file = fopen("counters", "ae");

	assert_non_null(file);
	fprintf(file, "%u %#llx %d %.3f %u\n", type, (unsigned long long)config, cpu, count,
		percentage);
	assert_int_equal(fclose(file), 0);
}

void synthetic_count(unsigned type, uint64_t config, int cpu, double count)
{
	synthetic_count_in_turns(type, config, cpu, count, 100);
}

struct outcome synthetic_stat(const char *options, const char *script)
{
	double span = strtod((const char *)read_whole("counters").data, NULL);

	return try_shell("echo 0 >time; timeout 60 " SYNTHETIC_HWPROF
			 "stat -o - %s sh -c '%s\necho %.0f >next; mv next time'",
			 options, script, span * 1e9);
}

double synthetic_figure(const char *csv, const char *key)
{
	const char *fields = until_test_ends(mem_printf(",%s,", key));
	const char *found = strstr(csv, fields);

	assert_contains(csv, fields);
	if (!found || found[strlen(fields)] == ',')
		return NAN;
	return strtod(found + strlen(fields), NULL);
}
