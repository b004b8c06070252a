#include "runtimes/hotspot/unloading.h"

#include <sys/param.h>

#include "base/clock.h"
#include "runtimes/hotspot/jvm.h"

enum {
	COUNTER_HEADER_SIZE = 20
};

// Among the counters that jstat reads. Each is a header, which ends in the offset of the value, and
// then a name. There are none under -XX:-UsePerfData.
static uint64_t find_class_counter(const struct jvm *jvm)
{
	static const char name[] = "java.cls.unloadedClasses";
	uint64_t start = jvm_word(jvm, jvm->layout.address_of.counters);
	SCOPED(vector_free) byte_buffer counters = { 0 };

	jvm_copy(jvm, start, jvm_word(jvm, jvm->layout.address_of.counters_end) - start, &counters);

	const uint8_t *found =
		counters.count ? memmem(counters.items, counters.count, name, sizeof(name)) : NULL;

	if (!found)
		return 0;
	uint64_t at = found - counters.items;

	return start + at - COUNTER_HEADER_SIZE + member_of(&counters, at - 4, 4);
}

// A collection is counted as it starts, and unloads classes later. So any collection since the last
// unloading may have had a part in this one, even if an earlier poll saw it counted.
static void note_classes(struct unloading *last, uint64_t classes, uint64_t collections,
			 uint64_t now)
{
	if (classes == last->classes)
		return;
	last->one_collection_since =
		collections - last->collections > 1 ? now : last->classes_kept_since;
	last->classes_kept_since = now;
	last->collections = collections;
}

// Until Java 19 a sweeper frees code. What has run survives its next pass, but not the one after.
static void note_code(struct unloading *last, uint64_t passes, bool has_sweeper, uint64_t now)
{
	if (passes == last->code_passes)
		return;
	last->code_kept_since =
		has_sweeper && passes == last->code_passes + 1 ? last->sweep_seen_at : now;
	last->sweep_seen_at = now;
}

void unloading_poll(struct jvm *jvm)
{
	const uint64_t *variables = jvm->library.variables;
	struct unloading *last = &jvm->unloading;
	uint64_t started_at = clock_ns(CLOCK_MONOTONIC);
	uint64_t java_heap = jvm_word(jvm, jvm->layout.address_of.java_heap);

	if (!java_heap)
		return;
	if (!last->polled_at)
		last->class_counter = find_class_counter(jvm);
	// Where a count is lacking, any collection may have freed something.
	uint64_t pass_counter = variables[VAR_SWEEPS] ?: variables[VAR_MARKINGS];
	uint64_t collections = jvm_integer(jvm, java_heap + jvm->layout.total_collections, 4);
	uint64_t classes = last->class_counter ? jvm_word(jvm, last->class_counter) : collections;
	uint64_t passes = pass_counter ? jvm_word(jvm, pass_counter) : collections;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	// The counts only rise. They read as 0 once the JVM has gone.
	if (classes < last->classes || passes < last->code_passes)
		return;
	// Also at the first poll, which may come long after the first sample.
	note_classes(last, classes, collections, now);
	if (last->polled_at)
		note_code(last, passes, variables[VAR_SWEEPS], now);
	last->polled_at = started_at;
	last->classes = classes;
	last->code_passes = passes;
}
