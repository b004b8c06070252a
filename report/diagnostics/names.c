// report/diagnostics/names.c: why hot code has no names or no source lines, and what would give
// them.
#include "base/units.h"
#include "profile/runtime_signs.h"
#include "report/diagnostics/checks.h"
#include "report/diagnostics/warnings.h"

enum {
	NOTABLE_PERCENT = 10
};

// A process that may run an interpreter or a JIT.
struct suspect {
	struct {
		uint32_t run, process;
	} key;
	unsigned signs;
	uint64_t unnamed_samples;
};

static bool is_notable(uint64_t samples, uint64_t total)
{
	return samples > total * NOTABLE_PERCENT / 100;
}

// Returns whether a known runtime is hot but has published no names.
static bool check_silent_runtimes(const struct checked_profile *checked, finding_list *out)
{
	SCOPED(intern_free) INTERN(struct suspect) suspects = { 0 };
	const struct profile *profile = checked->profile;
	uint64_t total = checked->quality.selected;
	size_t found_before = out->count;

	vector_each (sum, &profile->totals.by_thread) {
		const struct profile_thread *thread = &profile->threads.items[sum->key.thread];
		struct suspect *suspect =
			intern_item(&suspects, { thread->key.run, thread->key.process });
		const struct trace_process *process = profile_process_of(profile, sum->key.thread);

		suspect->signs |= sum->key.runtime_signs |
				  (process ? runtime_signs_of_name(process->name) : 0);
		if (sum->key.runtime_signs & SIGN_UNNAMED_CODE)
			suspect->unnamed_samples += sum->weight.samples;
	}
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		uint64_t samples = 0;

		vector_each (suspect, &suspects) {
			if (suspect->signs & 1U << i && !(suspect->signs & SIGN_PUBLISHED_NAME))
				samples += suspect->unnamed_samples;
		}
		if (is_notable(samples, total))
			findings_add(out, share_of(samples, total),
				     "%s of samples are in %s code that has no names; %s",
				     units_share(samples, total).text, known_runtimes[i].language,
				     known_runtimes[i].remedy);
	}
	return out->count > found_before;
}

static const char *explain_nameless_kernel(const struct checked_profile *checked,
					   const struct profile_object *object)
{
	if (object->is_imported)
		return "there are no symbols for that kernel here; run `hwprof import` as root "
		       "where it was recorded, before a reboot";
	if (checked->setup.rights & RIGHTS_ROOT)
		return "/proc/kallsyms gave no addresses; set kernel.kptr_restrict to 1, and in "
		       "Docker add `--cap-add SYSLOG`";
	return "record as root, so that /proc/kallsyms gives addresses";
}

static const char *explain_stripped(const struct profile *profile,
				    const struct profile_object *object)
{
	if (object->is_imported)
		return "it is stripped; install its debug symbols, and read the perf.data again";
	if (object_is_of_system(profile, object))
		return "it is stripped; install its debug package, and record again";
	return "it is stripped; if it is yours, record it as it was before `strip`";
}

static const char *explain_nameless(const struct checked_profile *checked, struct object_use use)
{
	const struct profile_object *object = &checked->profile->objects.items[use.object];

	if (object_is_kernel(object) && use.nameless == use.samples)
		return explain_nameless_kernel(checked, object);
	if (object->key.kind == OBJECT_SCRIPT)
		return "its functions had been moved or freed, or their process had ended, before "
		       "their names could be read";
	if (object->key.kind == OBJECT_JIT)
		return "it was generated at run time, and no perf map or jitdump file named it";
	if (object->key.kind == OBJECT_UNKNOWN && checked->quality.losses[LOSS_RECORDS])
		return "the records of its mappings were lost";
	if (object->key.kind == OBJECT_UNKNOWN)
		return "the recorder saw no mapping at those addresses";
	if (object->flags & OBJECT_UNREADABLE && object->is_imported)
		return "no copy of that build is here; give --symfs DIR";
	if (object->flags & OBJECT_UNREADABLE)
		return "the recorder could not read the file, or prove that it was the one that "
		       "ran; keep it readable and unchanged until the recording ends";
	if (object->flags & OBJECT_STRIPPED)
		return explain_stripped(checked->profile, object);
	return "no symbol covers that code";
}

void check_names(const struct checked_profile *checked, finding_list *out)
{
	const struct profile *profile = checked->profile;
	AUTO(free) struct object_use *uses = object_uses_of(profile);
	uint64_t total = checked->quality.selected;
	bool is_jit_explained = check_silent_runtimes(checked, out);

	for (size_t i = 0; i < profile->objects.count; i++) {
		const struct profile_object *object = &profile->objects.items[i];

		if (!is_notable(uses[i].nameless, total) ||
		    (is_jit_explained && object->key.kind == OBJECT_JIT))
			continue;
		findings_add(out, share_of(uses[i].nameless, total),
			     "%s of samples have no symbol in %s: %s",
			     units_share(uses[i].nameless, total).text,
			     profile_text(profile, object->key.path),
			     explain_nameless(checked, uses[i]));
	}
}

void warn_of_missing_sources(const struct profile *profile, const struct diagnostics *diagnostics)
{
	AUTO(free) struct object_use *uses = object_uses_of(profile);
	uint64_t total = quality_of(profile).selected;

	for (size_t i = 0; i < profile->objects.count; i++) {
		const struct profile_object *object = &profile->objects.items[i];

		if (!object->lacks_sources || !is_notable(uses[i].samples, total))
			continue;
		note(diagnostics, NOTE_INFO,
		     "no lines or inlined frames for %s (%s of samples): %s; %s",
		     profile_text(profile, object->key.path),
		     units_share(uses[i].samples, total).text,
		     object->is_at_hand ? "it has no debug data"
					: "that build is not on this machine",
		     object->is_at_hand
			     ? remedy_for_missing_sources(profile, object)
			     : "give --symfs DIR, or run `hwprof pack` where it was recorded");
	}
}
