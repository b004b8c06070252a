#include "runtimes/hotspot/unloading.h"

#include <sys/param.h>

#include "base/clock.h"

// A number that changes with each collection that may unload classes.
static uint64_t read_cycles(const struct jvm *jvm, uint64_t java_heap)
{
	const uint64_t *variables = jvm->library.variables;
	uint64_t collections = java_heap + jvm->layout.total_collections;

	if (variables[VAR_UNLOADING_CYCLE])
		return jvm_integer(jvm, variables[VAR_UNLOADING_CYCLE], 1);
	// Java 11's clock goes only with G1. The next member counts the full collections.
	if (variables[VAR_UNLOADING_CLOCK])
		return jvm_integer(jvm, variables[VAR_UNLOADING_CLOCK], 1) << 32 |
		       jvm_integer(jvm, collections + 4, 4);
	return jvm_integer(jvm, collections, 4);
}

void unloading_poll(struct jvm *jvm)
{
	const uint64_t *variables = jvm->library.variables;
	struct unloading *last = &jvm->unloading;
	uint64_t before = clock_ns(CLOCK_MONOTONIC);
	uint64_t java_heap = jvm_word(jvm, jvm->layout.address_of.java_heap);
	uint64_t cycles = read_cycles(jvm, java_heap);
	uint64_t passes = jvm_word(jvm, variables[VAR_SWEEPS] ?: variables[VAR_MARKINGS]);
	uint64_t after = clock_ns(CLOCK_MONOTONIC);

	if (!jvm_word(jvm, jvm->layout.address_of.java_heap))
		return;
	// Code that has run survives the next pass, but not the one after it.
	if (last->polled_at && (cycles != last->cycles || passes - last->passes > 1))
		last->none_since = after;
	else if (passes != last->passes)
		last->none_since = MAX(last->none_since, last->pass_seen_at);
	if (last->polled_at && passes != last->passes)
		last->pass_seen_at = after;
	last->cycles = cycles;
	last->passes = passes;
	last->polled_at = before;
}
