// report/diagnostics/losses.c: what the kernel or the recorder had to give up.
#include "base/units.h"
#include "report/diagnostics/checks.h"
#include "report/diagnostics/warnings.h"

// It is not known how many samples a lost record or a pause affects.
#define WEIGHT_OF_UNKNOWN_LOSS 0.1
#define USUAL_LOSS_IN_MOVES 0.01 // `info` still counts them.

static char *remedy_for(const struct recording_setup *setup, enum trace_loss_kind kind)
{
	const char *rate = remedy_for_lower_rate(setup), *rings = remedy_for_larger_rings(setup);

	// That sampler has no rings to size, and room for all that a running recorder is given.
	if (setup->used_timers || setup_has_only_heap(setup))
		return mem_strdup(
			"; hwprof was suspended, or lacked a CPU or a reader for its trace");
	if (kind == LOSS_NO_RING)
		return mem_strdup("; bind hwprof to the CPUs that the program uses, and no others");
	if (kind == LOSS_RECORDS)
		return mem_printf("; record with %s", rings);
	if (kind == LOSS_SAMPLES)
		return mem_printf("; record with %s, or with %s", rate, rings);
	return mem_printf("; record with %s", rate);
}

void check_losses(const struct recording_setup *setup, const uint64_t losses[LOSS_KIND_LIMIT],
		  uint64_t samples_kept, finding_list *out)
{
	static const struct {
		const char *what, *effect;
	} kinds[LOSS_KIND_LIMIT] = {
		[LOSS_SAMPLES] = { "samples were lost in a full ring" },
		[LOSS_RECORDS] = { "records of mappings, threads or context switches were lost",
				   ", so names or waits may be missing" },
		[LOSS_THROTTLES] = { "times that the kernel paused sampling",
				     ", so busy spells are under-counted" },
		[LOSS_DROPPED] = { "samples were lost as the recorder fell behind" },
		[LOSS_NO_RING] = { "samples were lost as the program moved to other CPUs" },
	};

	for (size_t kind = 0; kind < LOSS_KIND_LIMIT; kind++) {
		if (!losses[kind])
			continue;
		AUTO(free) char *remedy = remedy_for(setup, kind);
		double share = share_of(losses[kind], add_saturating(losses[kind], samples_kept));

		if (kind == LOSS_NO_RING && share < USUAL_LOSS_IN_MOVES)
			continue;
		findings_add(out, kinds[kind].effect ? WEIGHT_OF_UNKNOWN_LOSS : share,
			     "%s: %s, beside %s samples kept%s%s", kinds[kind].what,
			     units_count(losses[kind]).text, units_count(samples_kept).text,
			     kinds[kind].effect ?: "", remedy);
	}
}

void warn_of_overload(const struct recording_setup *setup, const uint64_t losses[LOSS_KIND_LIMIT],
		      uint64_t shortened_stacks, uint64_t samples_kept,
		      const struct diagnostics *diagnostics)
{
	SCOPED(findings_free) finding_list findings = { 0 };

	check_losses(setup, losses, samples_kept, &findings);
	if (shortened_stacks)
		findings_add(&findings, share_of(shortened_stacks, samples_kept),
			     "%s stacks were cut short because hwprof fell behind; record with %s",
			     units_count(shortened_stacks).text, remedy_for_lower_rate(setup));
	findings_tell(&findings, SIZE_MAX, diagnostics);
}
