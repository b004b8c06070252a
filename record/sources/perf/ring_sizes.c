#include "record/sources/perf/ring_sizes.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/units.h"

enum {
	RING_SPAN_MS = 100, // How long the draining thread may be kept off the CPU without a loss.
	SAMPLE_OVERHEAD = 512,
	LEAST_SAMPLES_PER_RING = 16,
	SMALLEST_RING = 64 << 10,
	USUAL_RING = 512 << 10,
	LARGEST_RING = 32 << 20,
	ALL_RINGS = 512 << 20,
	RATE_OF_A_PERIOD = 5000, // A guess, where the rate depends on the program.
};

static size_t power_of_two_from(uint64_t least)
{
	size_t size = getpagesize();

	while (size < least)
		size *= 2;
	return size;
}

static size_t wanted_size(const struct record_settings *settings, const struct record_plan *plan,
			  size_t cpu_count, uint32_t stack_copy)
{
	uint64_t rate = 0;

	if (settings->ring_size)
		return power_of_two_from(MAX(settings->ring_size, SMALLEST_RING));
	vector_each (event, &plan->events) {
		if (event->attr.sample_period)
			rate += event->attr.freq ? event->attr.sample_freq : RATE_OF_A_PERIOD;
	}
	uint64_t needed = rate * (stack_copy + SAMPLE_OVERHEAD) * RING_SPAN_MS / 1000;

	return power_of_two_from(
		MAX(MIN(needed, MIN(LARGEST_RING, ALL_RINGS / 2 / cpu_count)), USUAL_RING));
}

// The other records are a thousandth of the size of a sample with its stack, so when the recorder
// is held up, their rings are the last to fill.
static struct error *try_size(struct channel *channels, const cpu_list *cpus, size_t size,
			      bool with_switches)
{
	size_t other_size = power_of_two_from(MIN(size / 2, MAX(size / 16, USUAL_RING / 2)));

	for (size_t kind = 0; kind < CHANNEL_KINDS; kind++)
		ring_set_destroy(TAKE(channels[kind].rings));
	TRY(ring_set_create(cpus, other_size, 1, &channels[TRACKING].rings));
	if (with_switches)
		TRY(ring_set_create(cpus, other_size, other_size / 4, &channels[SWITCHES].rings));
	return ring_set_create(cpus, size, size / 4, &channels[SAMPLES].rings);
}

struct error *create_rings(struct channel *channels, const cpu_list *cpus,
			   const struct record_settings *settings, const struct record_plan *plan,
			   uint32_t *stack_copy, const struct diagnostics *diagnostics)
{
	size_t size = wanted_size(settings, plan, cpus->count, *stack_copy);

	for (struct error *err; (err = try_size(channels, cpus, size, settings->off_cpu));
	     size /= 2) {
		if (err->code != EPERM && err->code != ENOMEM)
			return err;
		if (size <= SMALLEST_RING)
			return error_advise(
				err, "raise `ulimit -l`, or end this user's other recordings");
		error_free(err);
	}
	if (*stack_copy > size / LEAST_SAMPLES_PER_RING) {
		*stack_copy = size / LEAST_SAMPLES_PER_RING;
		note(diagnostics, NOTE_INFO,
		     "with rings of %s, stacks deeper than %s will be truncated; a higher "
		     "`ulimit -l` or -m allows more",
		     units_size(size).text, units_size(*stack_copy).text);
	}
	return NULL;
}
