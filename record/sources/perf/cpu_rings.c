#include "record/sources/perf/cpu_rings.h"

#include <errno.h>
#include <sched.h>
#include <sys/param.h>

#include "base/clock.h"

#define MIN_IDLE_TIME (10 * NS_PER_MS) // Before a CPU's rings may be taken from it.

static bool is_out_of_memory(const struct error *err)
{
	return err && (err->code == EPERM || err->code == ENOMEM);
}

// A standby ring stays, as moving an event to another takes the kernel many milliseconds.
static struct error *add_rings(struct cpu_rings *rings, int cpu, struct ring_sizes sizes)
{
	TRY(channel_add_ring(&rings->channels[TRACKING], cpu, sizes.others));
	if (rings->has_switches)
		TRY(channel_add_ring(&rings->channels[SWITCHES], cpu, sizes.others));
	return channel_add_ring(&rings->channels[SAMPLES], cpu, sizes.samples);
}

struct error *cpu_rings_add(struct cpu_rings *rings, int cpu)
{
	return add_rings(rings, cpu, rings->layout.later);
}

static struct error *map_layout(struct cpu_rings *rings, const cpu_list *online,
				const cpu_list *usable)
{
	const struct ring_layout *layout = &rings->layout;
	struct channel *tracking = &rings->channels[TRACKING];
	int own_cpu = sched_getcpu(); // Where a command most likely starts.

	rings->cpus.count = 0;
	for (size_t kind = 0; kind <= (rings->has_switches ? SWITCHES : TRACKING); kind++)
		TRY(channel_reset_rings(&rings->channels[kind], kind == TRACKING));
	vector_each (cpu, online) {
		bool is_fixed =
			layout->coverage == RINGS_ON_ALL_CPUS ||
			(layout->coverage == RINGS_ON_USABLE_CPUS && cpus_allow(usable, *cpu));
		struct watched_cpu watched = {
			*cpu, .has_rings = layout->coverage == RINGS_ON_BUSY_CPUS && *cpu == own_cpu
		};

		if (!is_fixed && layout->standby)
			TRY(channel_add_ring(tracking, *cpu, layout->standby));
		if (is_fixed || watched.has_rings)
			TRY(add_rings(rings, *cpu, layout->first));
		if (!is_fixed)
			vector_push(&rings->cpus, watched);
	}
	return NULL;
}

// Other recorders of this user's may hold some of the allowance, so the kernel has the last word.
struct error *cpu_rings_create(struct cpu_rings *rings, struct channel *channels,
			       const cpu_list *online, const cpu_list *usable,
			       struct ring_request request)
{
	rings->channels = channels;
	rings->has_switches = request.has_switches;
	while (ring_layout_plan(&request, &rings->layout)) {
		struct error *err = map_layout(rings, online, usable);

		if (!is_out_of_memory(err))
			return err;
		error_free(err);
		request.allowance = rings->layout.cost - 1;
	}
	return error_system(EPERM, "cannot lock the rings in memory");
}

void cpu_rings_deinit(struct cpu_rings *rings)
{
	vector_free(&rings->cpus);
}

void cpu_rings_watch(const struct cpu_rings *rings)
{
	vector_each (watched, &rings->cpus)
		channel_signal_samples(&rings->channels[SAMPLES], watched->cpu,
				       !watched->has_rings);
}

// Returns whether the target has run there since the last call.
static bool has_been_used(const struct cpu_rings *rings, struct watched_cpu *watched)
{
	uint64_t before = watched->running;

	watched->running = channel_running_time(&rings->channels[TRACKING], watched->cpu);
	return watched->running != before;
}

static void count_missed(struct cpu_rings *rings, struct watched_cpu *watched)
{
	struct channel *channels = rings->channels;
	uint64_t samples = channel_samples_taken(&channels[SAMPLES], watched->cpu);

	channels[SAMPLES].missed += samples - MIN(samples, watched->samples);
	channels[TRACKING].missed += !rings->layout.standby;
	channels[SWITCHES].missed += rings->has_switches;
	watched->samples = samples;
}

// Returns false if every CPU that has rings is busy.
static bool free_idlest(struct cpu_rings *rings, uint64_t now)
{
	struct channel *channels = rings->channels;
	struct watched_cpu *idlest = NULL;

	vector_each (watched, &rings->cpus) {
		if (watched->has_rings && watched->used_at + MIN_IDLE_TIME < now &&
		    (!idlest || watched->used_at < idlest->used_at))
			idlest = watched;
	}
	if (!idlest)
		return false;
	// If its ring has yet to be drained, another is tried next.
	idlest->used_at = now - 1;
	if (!channel_remove_ring(&channels[SAMPLES], idlest->cpu))
		return true;
	idlest->has_rings = false;
	idlest->samples = channel_samples_taken(&channels[SAMPLES], idlest->cpu);
	channel_signal_samples(&channels[SAMPLES], idlest->cpu, true);
	channel_remove_ring(&channels[SWITCHES], idlest->cpu);
	if (!rings->layout.standby)
		channel_remove_ring(&channels[TRACKING], idlest->cpu);
	return true;
}

static void give_rings(struct cpu_rings *rings, struct watched_cpu *watched, uint64_t now)
{
	struct ring_sizes sizes = rings->layout.later;
	size_t smallest = MIN(sizes.samples, USUAL_RING) / 2;

	channel_signal_samples(&rings->channels[SAMPLES], watched->cpu, false);
	for (;;) {
		AUTO(error_free) struct error *err = add_rings(rings, watched->cpu, sizes);

		watched->has_rings = !err;
		if (!is_out_of_memory(err) ||
		    (!free_idlest(rings, now) && (sizes.samples /= 2) < smallest))
			break;
	}
	count_missed(rings, watched);
}

static size_t count_with_rings(const struct cpu_rings *rings)
{
	size_t count = 0;

	vector_each (watched, &rings->cpus)
		count += watched->has_rings;
	return count;
}

bool cpu_rings_follow(struct cpu_rings *rings, uint64_t now)
{
	bool is_covered = true;

	vector_each (watched, &rings->cpus) {
		if (has_been_used(rings, watched))
			watched->used_at = now;
	}
	vector_each (watched, &rings->cpus) {
		if (watched->has_rings || watched->used_at != now)
			continue;
		give_rings(rings, watched, now);
		is_covered &= watched->has_rings;
	}
	// The kernel would let it keep the other ranks' shares.
	while (count_with_rings(rings) > rings->layout.most_cpus && free_idlest(rings, now))
		continue;
	rings->lacked_memory |= !is_covered;
	return is_covered;
}

void cpu_rings_count_missed(struct cpu_rings *rings)
{
	vector_each (watched, &rings->cpus) {
		if (!watched->has_rings && has_been_used(rings, watched))
			count_missed(rings, watched);
	}
}
