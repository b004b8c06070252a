#include "report/diagnostics/runtimes.h"

#include "base/units.h"
#include "profile/runtime_signs.h"

enum {
	NOTABLE_PERCENT = 10
};

struct suspect {
	struct {
		uint32_t run, process;
	} key;
	unsigned signs;
	uint64_t unnamed_samples;
};

void warn_of_silent_runtimes(const struct profile *profile, const struct diagnostics *diagnostics)
{
	SCOPED(intern_free) INTERN(struct suspect) suspects = { 0 };
	uint64_t total = 0;

	vector_each (sum, &profile->totals.by_thread) {
		const struct profile_thread *thread = &profile->threads.items[sum->key.thread];
		struct suspect *suspect =
			intern_item(&suspects, { thread->key.run, thread->key.process });
		const struct trace_process *process = profile_process_of(profile, sum->key.thread);

		suspect->signs |= sum->key.runtime_signs |
				  (process ? runtime_signs_of_name(process->name) : 0);
		if (sum->key.runtime_signs & SIGN_UNNAMED_CODE)
			suspect->unnamed_samples += sum->weight.samples;
		total += sum->weight.samples;
	}
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		uint64_t samples = 0;

		vector_each (suspect, &suspects) {
			if (suspect->signs & 1U << i && !(suspect->signs & SIGN_PUBLISHED_NAME))
				samples += suspect->unnamed_samples;
		}
		if (samples > total * NOTABLE_PERCENT / 100)
			note(diagnostics, NOTE_WARNING,
			     "%s of samples are in %s code that has no names; %s",
			     units_share(samples, total).text, known_runtimes[i].language,
			     known_runtimes[i].remedy);
	}
}
