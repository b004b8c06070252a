#include "profile/data_source.h"

#include <linux/perf_event.h>

#include "base/text.h"

#define NOT_GIVEN "N/A"

enum {
	LEVEL_NUMBERS = 16,
	FIRST_LEVEL_BIT = 3, // Of both the cache's levels and the TLB's, after N/A, hit and miss.
};

static union perf_mem_data_src fields_of(uint64_t source)
{
	return (union perf_mem_data_src){ .val = source };
}

// NULL if no bit is set.
static char *join_bits(unsigned bits, const char *const *names, size_t count)
{
	char *text = NULL;

	for (size_t i = 0; i < count; i++) {
		if (bits >> i & 1)
			text_append(&text, " or ", names[i]);
	}
	return text;
}

// The TLB's bits for these are the same as the cache's.
static char *with_outcome(const char *prefix, const char *level, unsigned bits)
{
	const char *outcome = bits & PERF_MEM_LVL_HIT	 ? " hit"
			      : bits & PERF_MEM_LVL_MISS ? " miss"
							 : "";

	return level ? mem_printf("%s%s%s", prefix, level, outcome) : mem_strdup(NOT_GIVEN);
}

// Newer kernels give the level as a number, and older ones as a bit.
char *data_source_level(uint64_t source)
{
	static const char *const by_number[LEVEL_NUMBERS] = {
		[1] = "L1",	     "L2",	"L3",	    "L4",   "L2 MHB",
		"Memory-side Cache", "L0",	"Uncached", "CXL",  "I/O",
		"Any cache",	     "LFB/MAB", "RAM",	    "PMEM",
	};
	static const char *const by_bit[] = {
		"L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	union perf_mem_data_src fields = fields_of(source);

	if (by_number[fields.mem_lvl_num])
		return with_outcome(fields.mem_remote ? "Remote " : "",
				    by_number[fields.mem_lvl_num], fields.mem_lvl);
	AUTO(free)
	char *levels = join_bits(fields.mem_lvl >> FIRST_LEVEL_BIT, by_bit, ARRAY_SIZE(by_bit));

	return with_outcome("", levels, fields.mem_lvl);
}

char *data_source_snoop(uint64_t source)
{
	static const char *const names[] = { "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	union perf_mem_data_src fields = fields_of(source);

	return join_bits(fields.mem_snoop >> 1 | fields.mem_snoopx << 4, names, ARRAY_SIZE(names))
		       ?: mem_strdup(NOT_GIVEN);
}

char *data_source_tlb(uint64_t source)
{
	static const char *const names[] = { "L1", "L2", "Walker", "Fault" };
	unsigned bits = fields_of(source).mem_dtlb;
	AUTO(free) char *levels = join_bits(bits >> FIRST_LEVEL_BIT, names, ARRAY_SIZE(names));

	return with_outcome("", levels, bits);
}

bool data_source_is_load(uint64_t source)
{
	return fields_of(source).mem_op & PERF_MEM_OP_LOAD;
}

bool data_source_is_store(uint64_t source)
{
	return fields_of(source).mem_op & PERF_MEM_OP_STORE;
}

bool data_source_is_locked(uint64_t source)
{
	return fields_of(source).mem_lock & PERF_MEM_LOCK_LOCKED;
}

bool data_source_hit_modified(uint64_t source)
{
	return fields_of(source).mem_snoop & PERF_MEM_SNOOP_HITM;
}
