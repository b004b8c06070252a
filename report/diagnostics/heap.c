// report/diagnostics/heap.c: what a profile of the heap does not show.
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "report/diagnostics/checks.h"

#define WEIGHT_OF_OWN_HEAP 0.5

enum {
	NOTABLE_SIZE = 64 << 20, // Less may well be code and stacks.
	FEW_HEAP_SAMPLES = 20,
};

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

// One that is linked in under names of its own shows only by the memory that it maps.
static void check_linked_allocator(const struct profile *profile, finding_list *out)
{
	static const char *const prefixes[] = { "_rjem_", "je_", "_mi_os_", "_ZN8tcmalloc" };

	vector_each (function, &profile->functions) {
		uint32_t path = profile->objects.items[function->key.object].key.path;
		const char *object = path_base(profile_text(profile, path));

		for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
			if (!text_starts_with(profile_text(profile, function->key.name),
					      prefixes[i]) ||
			    strstr(object, "malloc"))
				continue;
			findings_add(
				out, WEIGHT_OF_OWN_HEAP,
				"%s has an allocator linked in, so only the memory that this maps "
				"is seen, and not what it hands out; build with the system's "
				"allocator",
				object);
			return;
		}
	}
}

void check_heap(const struct checked_profile *checked, finding_list *out)
{
	if (!checked->setup.heap_interval)
		return;
	check_heap_sample_count(checked, out);
	check_linked_allocator(checked->profile, out);
	check_resident_size(checked->profile, out);
}
