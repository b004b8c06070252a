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
			  const struct capture_program *program, size_t cpu_count,
			  uint32_t stack_copy)
{
	uint64_t bytes_per_second = 0;

	if (settings->ring_size)
		return power_of_two_from(MAX(settings->ring_size, SMALLEST_RING));
	vector_each (event, &plan->events) {
		const struct perf_event_attr *attr = &event->attr;
		uint64_t size =
			capture_program_kernel_copy(program, attr, stack_copy) + SAMPLE_OVERHEAD;

		if (attr->sample_period)
			bytes_per_second +=
				size * (attr->freq ? attr->sample_freq : RATE_OF_A_PERIOD);
	}
	uint64_t needed = MAX(bytes_per_second * RING_SPAN_MS / 1000,
			      program->control ? CAPTURE_LEAST_RING : 0);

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

// An ordinary user's `ulimit -l` is usually at its hard limit already.
static const char *way_to_lock_more(void)
{
	return geteuid() ? "use sudo" : "raise `ulimit -l` (in Docker, `--cap-add IPC_LOCK`)";
}

// `wanted` is the size before the limit on locked memory, and -m cannot help against that.
static void explain_small_rings(const struct record_settings *settings, size_t size, size_t wanted,
				uint32_t cut_copy, const struct diagnostics *diagnostics)
{
	const char *remedy = size < wanted ? way_to_lock_more() : "give a larger -m";

	if (size < wanted && settings->ring_size)
		note(diagnostics, NOTE_WARNING,
		     "the rings are %s, not the %s of -m, as no more memory may be locked; %s",
		     units_size(size).text, units_size(wanted).text, remedy);
	if (cut_copy)
		note(diagnostics, NOTE_INFO,
		     "with rings of %s, stacks deeper than %s will be truncated; %s",
		     units_size(size).text, units_size(cut_copy).text, remedy);
}

struct error *create_rings(struct channel *channels, const cpu_list *cpus,
			   const struct record_settings *settings, const struct record_plan *plan,
			   const struct capture_program *program, uint32_t *stack_copy,
			   const struct diagnostics *diagnostics)
{
	size_t wanted = wanted_size(settings, plan, program, cpus->count, *stack_copy),
	       size = wanted;

	for (struct error *err; (err = try_size(channels, cpus, size, settings->off_cpu));
	     size /= 2) {
		if (err->code != EPERM && err->code != ENOMEM)
			return err;
		if (size <= SMALLEST_RING)
			return error_advise(err, "%s, or end this user's other recordings",
					    way_to_lock_more());
		error_free(err);
	}

	bool cuts_copy = *stack_copy > size / LEAST_SAMPLES_PER_RING;

	if (cuts_copy)
		*stack_copy = size / LEAST_SAMPLES_PER_RING;
	explain_small_rings(settings, size, wanted, cuts_copy ? *stack_copy : 0, diagnostics);
	return NULL;
}
