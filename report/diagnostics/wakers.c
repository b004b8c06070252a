#include "report/diagnostics/wakers.h"

static const char *reason_for(const struct run *run)
{
	if (run_used_timers(run))
		return "the unprivileged sampler cannot see them; record as root, without "
		       "`--sampler ptrace`";
	switch (run->row.bpf) {
	case BPF_USE_DENIED:
		return "they need BPF, which the recorder was not permitted to load; record as "
		       "root";
	case BPF_USE_UNSUPPORTED:
		return "they need BPF, and so Linux 5.17 or later with BTF";
	case BPF_USE_NOT_BUILT:
		return "they need BPF, and the recorder was built without clang";
	case BPF_USE_NOT_ASKED:
		return "they need BPF, which a size in --call-graph turns off";
	default:
		return "record with this version of hwprof, as root";
	}
}

void warn_of_unknown_wakers(const struct profile *profile, const struct diagnostics *diagnostics)
{
	const struct run *lacking = NULL;

	if (profile_event_with_waits(profile) == NO_ID) {
		note(diagnostics, NOTE_WARNING, "the trace has no waits; record with --off-cpu");
		return;
	}
	vector_each (bucket, &profile->buckets) {
		uint32_t waker = profile_wait_detail(profile, &bucket->key).waker;

		if (waker >= WAKER_THREAD && waker <= WAKER_EXIT)
			return;
		if (bucket->key.wait && waker == WAKER_UNKNOWN)
			lacking = &profile->runs.items[bucket->key.run];
	}
	if (lacking && lacking->row.bpf != BPF_USE_ACTIVE)
		note(diagnostics, NOTE_WARNING, "the trace has no wakers: %s", reason_for(lacking));
}
