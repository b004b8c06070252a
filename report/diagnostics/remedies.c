#include "report/diagnostics/remedies.h"

#include "base/text.h"

static void add_events(struct recording_setup *setup, const struct profile *profile,
		       const struct run *run)
{
	vector_each (event, &run->events) {
		if (profile->events.items[event->key].flags & EVENTS_OF_HEAP) {
			setup->heap_interval = event->period;
			continue;
		}
		if (event_has_waits(&profile->events.items[event->key])) {
			setup->has_waits = true;
			continue;
		}
		setup->has_frequency |= event->frequency > 0;
		setup->has_period |= event->period > 1;
		setup->is_rate_highest |=
			run->row.max_frequency && event->frequency > run->row.max_frequency / 2;
	}
}

struct recording_setup recording_setup_of(const struct profile *profile)
{
	struct recording_setup setup = { .is_imported = profile->runs.count > 0 };

	vector_each (run, &profile->runs) {
		setup.is_imported &= run_is_imported(run);
		setup.used_timers |= run_used_timers(run);
		setup.is_system_wide |= (run->row.flags & RUN_SYSTEM_WIDE) != 0;
		setup.uses_frame_pointers |= run->row.call_graph == CALL_GRAPH_FRAME_POINTERS;
		setup.is_rate_highest |= run->losses[LOSS_THROTTLES] > 0;
		setup.rights = run->row.rights;
		setup.bpf = run->row.bpf;
		setup.stack_copy = run->row.stack_copy;
		add_events(&setup, profile, run);
	}
	return setup;
}

// Every wait is recorded, whatever the rate.
const char *remedy_for_lower_rate(const struct recording_setup *setup)
{
	if (setup_has_only_heap(setup))
		return "a larger --heap=BYTES";
	if (setup->has_frequency)
		return setup->has_waits ? "a lower -F and no --off-cpu" : "a lower -F";
	return setup->has_waits ? "a larger -c and no --off-cpu" : "a larger -c";
}

// Timers fire on the kernel's tick at most, and their sampler lowers the rate as it sees fit.
const char *remedy_for_higher_rate(const struct recording_setup *setup)
{
	if (setup->used_timers || setup->is_rate_highest)
		return NULL;
	if (setup->has_frequency)
		return "a higher -F";
	return setup->has_period ? "a smaller -c" : NULL;
}

const char *remedy_for_larger_rings(const struct recording_setup *setup)
{
	if (!(setup->rights & RIGHTS_LIMITED_LOCKING))
		return "larger rings (-m SIZE)";
	if (setup->rights & RIGHTS_ROOT)
		return "a higher `ulimit -l`, which allows larger rings";
	return "sudo, which allows larger rings";
}

char *remedy_for_few_samples(const struct recording_setup *setup)
{
	const char *rate = remedy_for_higher_rate(setup);

	return mem_printf("record a longer run%s%s", rate ? ", or with " : "", rate ?: "");
}

bool object_is_of_system(const struct profile *profile, const struct profile_object *object)
{
	static const char *const folders[] = {
		"/usr/", "/lib/", "/lib32/", "/lib64/", "/bin/", "/sbin/", "/snap/", "/nix/store/",
	};
	const char *path = profile_text(profile, object->key.path);

	if (text_starts_with(path, "/usr/local/") || text_starts_with(path, "/usr/src/"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		if (text_starts_with(path, folders[i]))
			return true;
	}
	return false;
}

const char *remedy_for_missing_sources(const struct profile *profile,
				       const struct profile_object *object)
{
	if (object_is_of_system(profile, object))
		return "install its debug package, or set DEBUGINFOD_URLS";
	if (object->flags & OBJECT_GO)
		return "if it is yours, build it without -ldflags=-s or -w and record again";
	if (object->flags & OBJECT_STRIPPED)
		return "if it is yours, build it with -g, do not strip it, and record again";
	return "build it with -g and record again";
}
