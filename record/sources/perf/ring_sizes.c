#include "record/sources/perf/ring_sizes.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/units.h"
#include "os/lockable.h"
#include "record/rank.h"

enum {
	RING_SPAN_MS = 100, // How long the draining thread may be kept off the CPU without a loss.
	SAMPLE_OVERHEAD = 512,
	USUAL_BRANCHES = 32,
	MIN_SAMPLES_PER_RING = 8,
	LARGEST_RING = 32 << 20,
	ALL_RINGS = 512 << 20, // Of a machine.
	ALL_RINGS_LEFT_RUNNING = 48 << 20,
	MIN_FOR_A_RANK = 12 << 20,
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
		uint64_t size = capture_program_kernel_copy(program, attr, stack_copy) +
				SAMPLE_OVERHEAD +
				(attr->branch_sample_type
					 ? USUAL_BRANCHES * sizeof(struct perf_branch_entry)
					 : 0);

		if (attr->sample_period)
			bytes_per_second +=
				size * (attr->freq ? attr->sample_freq : RATE_OF_A_PERIOD);
	}
	uint64_t needed = MAX(bytes_per_second * RING_SPAN_MS / 1000,
			      program->control ? CAPTURE_LEAST_RING : 0);

	uint64_t share = (settings->rotate ? ALL_RINGS_LEFT_RUNNING : ALL_RINGS) / 2 / cpu_count;

	return power_of_two_from(MAX(MIN(needed, MIN(LARGEST_RING, share)), USUAL_RING));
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

// A command starts with our own affinity.
static void list_usable(const struct target *target, const cpu_list *online, cpu_list *out)
{
	SCOPED(vector_free) cpu_list own = { 0 };

	if (target_is_command(target))
		cpus_own(&own);
	vector_each (cpu, online) {
		if (cpus_allow(&own, *cpu))
			vector_push(out, *cpu);
	}
}

static uint64_t allowance_of(const struct record_settings *settings, size_t online, size_t ranks)
{
	uint64_t lockable = host_lockable_memory(online, ranks);

	if (ranks == 1 || settings->ring_size)
		return lockable;
	return MIN(lockable, MAX(ALL_RINGS / ranks, MIN_FOR_A_RANK));
}

struct error *create_rings(struct cpu_rings *rings, struct channel *channels,
			   const cpu_list *online, const struct record_settings *settings,
			   const struct record_plan *plan, const struct capture_program *program,
			   uint32_t *stack_copy, const struct diagnostics *diagnostics)
{
	SCOPED(vector_free) cpu_list usable = { 0 };
	size_t ranks = target_is_command(&settings->target) ? ranks_on_this_machine() : 1;

	list_usable(&settings->target, online, &usable);

	struct ring_request request = {
		.wanted = wanted_size(settings, plan, program, MAX(usable.count, 1), *stack_copy),
		.page = getpagesize(),
		.online = online->count,
		.usable = usable.count,
		.ranks = ranks,
		.has_switches = settings->off_cpu &&
				!(program->control && program->control->waits.sees_resumption),
		.allowance = allowance_of(settings, online->count, ranks),
	};
	struct error *err = cpu_rings_create(rings, channels, online, &usable, request);

	if (err && err->code == EPERM)
		return error_advise(err, "%s, or end this user's other recordings",
				    way_to_lock_more());
	TRY(err);

	size_t size = rings->layout.first.samples;
	bool cuts_copy = *stack_copy > size / MIN_SAMPLES_PER_RING;

	if (cuts_copy)
		*stack_copy = size / MIN_SAMPLES_PER_RING;
	explain_small_rings(settings, size, request.wanted, cuts_copy ? *stack_copy : 0,
			    diagnostics);
	return NULL;
}

void warn_of_missing_rings(const struct cpu_rings *rings, const struct diagnostics *diagnostics)
{
	if (rings->lacked_memory)
		note(diagnostics, NOTE_WARNING,
		     "the command used more CPUs at once than there was locked memory for, so "
		     "samples were lost; bind hwprof to those that it will use, or %s",
		     way_to_lock_more());
}
