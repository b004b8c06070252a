// report/diagnostics/heap.c: what a profile of the heap does not show.
#include "base/file.h"
#include "base/units.h"
#include "profile/runtime_signs.h"
#include "report/diagnostics/checks.h"

#define WEIGHT_OF_OWN_HEAP 0.5

enum {
	NOTABLE_SIZE = 64 << 20, // Less may well be code and stacks.
	FEW_HEAP_SAMPLES = 20,
};

static const char *language_with_own_heap(const struct profile *profile)
{
	unsigned signs = 0;

	vector_each (object, &profile->objects) {
		if (object->key.kind == OBJECT_FILE)
			signs |= runtime_signs_of_name(
				path_base(profile_text(profile, object->key.path)));
	}
	if (signs & 1 << RUNTIME_JAVA)
		return known_runtimes[RUNTIME_JAVA].language;
	return signs & 1 << RUNTIME_JAVASCRIPT ? known_runtimes[RUNTIME_JAVASCRIPT].language : NULL;
}

static void check_resident_size(const struct profile *profile, finding_list *out)
{
	vector_each (history, &profile->heaps) {
		struct memory_point highest = heap_history_highest(history);

		if (highest.resident < NOTABLE_SIZE || highest.resident / 2 < highest.heap)
			continue;
		findings_add(
			out, 1 - share_of(highest.heap, highest.resident),
			"the resident size reached %s, and the heap that was seen only %s: the "
			"rest is in files, shared memory, stacks, the allocator's free space or a "
			"heap of another kind; `hwprof record -g -e page-faults` shows who touches "
			"it",
			units_size(highest.resident).text, units_size(highest.heap).text);
		return;
	}
}

static void check_heap_sample_count(const struct checked_profile *checked, finding_list *out)
{
	const struct profile *profile = checked->profile;
	uint32_t event = profile_event_with_flag(profile, EVENT_ALLOCATED);
	uint64_t samples = event == NO_ID ? 0 : profile->events.items[event].total.samples;
	uint64_t interval = checked->setup.heap_interval;

	if (!samples && interval == 1)
		findings_add(out, 1,
			     "no allocation was seen, which does not show that there was none");
	else if (!samples)
		findings_add(
			out, 1,
			"no allocation was sampled, which does not show that there was none: one "
			"is taken in %s; --heap=1 records each one that can be seen",
			units_size(interval).text);
	else if (samples < FEW_HEAP_SAMPLES && interval > 1)
		findings_add(out, 1.0 / samples,
			     "only %s sample%s of the heap, one in %s; record with a smaller "
			     "--heap=BYTES, or --heap=1 for every allocation",
			     units_count(samples).text, units_plural(samples),
			     units_size(interval).text);
}

void check_heap(const struct checked_profile *checked, finding_list *out)
{
	if (!checked->setup.heap_interval)
		return;
	const char *language = language_with_own_heap(checked->profile);

	check_heap_sample_count(checked, out);
	if (language)
		findings_add(out, WEIGHT_OF_OWN_HEAP,
			     "%s keeps its objects in a heap of its own, so they are not seen: "
			     "only what "
			     "its runtime allocates and maps is; use the runtime's heap profiler "
			     "for them",
			     language);
	else
		check_resident_size(checked->profile, out);
}
