// report/diagnostics/coverage.c: whether the samples are enough, and cover the run's time.
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/units.h"
#include "report/diagnostics/checks.h"

enum {
	MIN_COVERED_PERCENT = 70
};

#define NOTABLE_TIME (100 * NS_PER_MS)
#define WEIGHT_OF_STARVATION 0.05 // It stretches the elapsed time, but leaves the shares alone.

// Summed over the runs: each rank has its own time to wait in.
struct idle_time {
	uint64_t elapsed, cpu_time, run_delay;
	bool has_run_delay;
	uint64_t others_time; // The CPU time of all else on the machine, as far as is known.
};

// False if a run's elapsed or CPU time is not known.
static bool sum_idle_time(const struct profile *profile, struct idle_time *out)
{
	*out = (struct idle_time){ .has_run_delay = true };
	vector_each (run, &profile->runs) {
		const struct trace_end *end = &run->end;
		uint64_t cpu_time;

		if (!trace_cpu_time(end, &cpu_time) || !(end->flags & END_HAS_ELAPSED))
			return false;
		out->elapsed = add_saturating(out->elapsed, end->elapsed);
		out->cpu_time = add_saturating(out->cpu_time, cpu_time);
		out->run_delay = add_saturating(out->run_delay, end->run_delay);
		out->has_run_delay &= (end->flags & END_HAS_RUN_DELAY) != 0;
		out->others_time = add_saturating(
			out->others_time, end->machine_time - MIN(end->machine_time, cpu_time));
	}
	return true;
}

// Returns whether the program may have spent most of its time waiting.
static bool check_idle_time(const struct checked_profile *checked, finding_list *out)
{
	const struct profile *profile = checked->profile;
	struct idle_time time;

	if (checked->setup.has_waits || checked->setup.is_system_wide || profile->shares_cpus ||
	    profile_counted_input(profile) || !sum_idle_time(profile, &time) ||
	    timing_of(profile).elapsed < NOTABLE_TIME || time.cpu_time >= time.elapsed / 2)
		return false;

	uint64_t idle = time.elapsed - time.cpu_time;
	double weight = share_of(idle, time.elapsed);
	struct quantity ran = units_duration(time.cpu_time), elapsed = units_duration(time.elapsed);
	bool is_starved = time.has_run_delay && time.run_delay > idle / 2;

	if (is_starved)
		findings_add(
			out, WEIGHT_OF_STARVATION,
			"the program was starved of CPU: it ran for %s of %s, and was ready to "
			"run for about %s more; give it idle CPUs, or lift its cgroup's CPU limit",
			ran.text, elapsed.text, units_duration(MIN(time.run_delay, idle)).text);
	else if (!time.has_run_delay && time.others_time > idle / 2)
		findings_add(
			out, weight,
			"the program ran for only %s of %s: it waited, or other programs had the "
			"CPUs; `hwprof record -g --off-cpu` shows which",
			ran.text, elapsed.text);
	else
		findings_add(
			out, weight,
			"the program mostly waited: samples cover only the %s of %s that it ran; "
			"`hwprof record -g --off-cpu` shows where it waits",
			ran.text, elapsed.text);
	return !is_starved;
}

// The CPU time that an event's samples should add up to, or 0 if that is not known.
static uint64_t time_to_cover(const struct profile *profile, uint32_t event)
{
	bool has_user = !profile_event_excludes_user(profile, event);
	uint64_t sum = 0;

	vector_each (run, &profile->runs) {
		bool has_kernel = !profile_event_excludes_kernel(profile, event) &&
				  !(run->row.flags & RUN_USER_ONLY);
		uint64_t time;

		if (intern_find(&run->events, event) == NO_ID)
			continue;
		if (!run_was_launched(run) || !trace_cpu_time(&run->end, &time))
			return 0;
		// A run that has only the total gives 0 for each part.
		if (!has_user || !has_kernel)
			time = has_user ? run->end.user_time : run->end.system_time;
		sum = add_saturating(sum, time);
	}
	return sum;
}

// Returns whether much of the CPU time has no samples.
static bool check_unsampled_time(const struct checked_profile *checked, finding_list *out)
{
	const struct profile *profile = checked->profile;
	const struct quality *quality = &checked->quality;
	uint32_t id = 0;

	while (id < profile->events.count && !event_is_cpu_time(&profile->events.items[id]))
		id++;
	if (id == profile->events.count || quality->lost || quality->losses[LOSS_THROTTLES] ||
	    !quality->finished || quality->damaged)
		return false;

	uint64_t time = time_to_cover(profile, id),
		 covered = profile->events.items[id].total.period;
	const char *rate = remedy_for_higher_rate(&checked->setup);

	if (time < NOTABLE_TIME || covered >= time / 100 * MIN_COVERED_PERCENT)
		return false;
	findings_add(out, 1 - share_of(covered, time),
		     "the samples of %s cover only %s of the %s of CPU time, as when %s%s%s",
		     profile_event_name(profile, id), units_duration(covered).text,
		     units_duration(time).text,
		     checked->setup.used_timers ? "a program or thread cannot be sampled"
						: "threads run for less than one period",
		     rate ? "; record with " : "", rate ?: "");
	return true;
}

static bool ended_within_delay(const struct profile *profile)
{
	vector_each (run, &profile->runs) {
		if (!(run->end.flags & END_HAS_ELAPSED) || run->end.elapsed)
			return false;
	}
	return profile->runs.count > 0;
}

// With a period of 1, and in waits, every occurrence is recorded: a few are as exact as many.
static void check_sample_count(const struct checked_profile *checked, bool is_explained,
			       finding_list *out)
{
	const struct quality *quality = &checked->quality;
	const struct recording_setup *setup = &checked->setup;
	bool is_exact = setup->has_waits || (!setup->has_frequency && !setup->has_period);
	AUTO(free) char *remedy = remedy_for_few_samples(setup);
	AUTO(free) char *ending = is_explained ? mem_strdup("") : mem_printf("; %s", remedy);

	if (quality->selected && quality->selected < FEW_SAMPLES && !is_exact)
		findings_add(out,
			     0.5 / sqrt(quality->selected), // A share's standard error, at most.
			     "only %" PRIu64 " sample%s, so shares are rough%s", quality->selected,
			     units_plural(quality->selected), ending);
	if (quality->samples || quality->lost || !quality->finished || quality->damaged ||
	    profile_counted_input(checked->profile))
		return;
	if (ended_within_delay(checked->profile))
		findings_add(out, 1,
			     "no samples were taken: the run ended within its delay; lower -D");
	else if (is_exact)
		findings_add(out, 1, "no samples were taken: the events never occurred");
	else
		findings_add(out, 1, "no samples were taken%s", ending);
}

void check_coverage(const struct checked_profile *checked, finding_list *out)
{
	bool is_idle = check_idle_time(checked, out);
	bool is_unsampled = check_unsampled_time(checked, out);

	check_sample_count(checked, is_idle || is_unsampled, out);
}
