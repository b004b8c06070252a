#include "profile/quality.h"

#include <string.h>

#include "profile/jobs.h"

bool input_is_finished(const struct input *input)
{
	return input->runs && input->ended_runs == input->runs &&
	       input->runs >= input->planned_runs && !input->damage.cut;
}

bool input_is_damaged(const struct input *input)
{
	return input->damage.bytes || input->damage.chunks || input->unusable_samples;
}

uint64_t samples_lost(const uint64_t losses[LOSS_KIND_LIMIT])
{
	return add_saturating(add_saturating(losses[LOSS_SAMPLES], losses[LOSS_DROPPED]),
			      losses[LOSS_NO_RING]);
}

static void count_losses(const struct profile *profile, struct quality *quality)
{
	vector_each (run, &profile->runs) {
		for (size_t kind = 0; kind < LOSS_KIND_LIMIT; kind++)
			quality->losses[kind] =
				add_saturating(quality->losses[kind], run->losses[kind]);
	}
	quality->lost = samples_lost(quality->losses);
	vector_each (input, &profile->inputs) {
		quality->lost = add_saturating(quality->lost, input->damage.rows[TRACE_SAMPLES]);
		quality->lost =
			add_saturating(quality->lost, input->damage.rows[TRACE_HEAP_CHANGES]);
		quality->lost = add_saturating(quality->lost, input->unusable_samples);
	}
}

struct quality quality_of(const struct profile *profile)
{
	struct quality quality = { .finished = true };

	count_losses(profile, &quality);
	vector_each (input, &profile->inputs) {
		quality.finished &= input_is_finished(input);
		quality.damaged |= input_is_damaged(input);
	}
	vector_each (event, &profile->events)
		quality.samples += event_repeats_samples(event) ? 0 : event->total.samples;
	memcpy(quality.by_root, profile->totals.by_root, sizeof(quality.by_root));
	for (size_t root = ROOT_STACK_TRUNCATED; root < FIRST_STACK_ID; root++)
		quality.truncated += root == ROOT_LOST ? 0 : quality.by_root[root];
	quality.stacks =
		quality.by_root[ROOT_COMPLETE] + quality.by_root[ROOT_LOST] + quality.truncated;
	quality.selected = quality.stacks + quality.by_root[ROOT_NOT_ASKED];
	return quality;
}

struct timing timing_of(const struct profile *profile)
{
	SCOPED(jobs_free) job_list jobs = jobs_of(profile, 0, profile->inputs.count);
	struct timing timing = { .has_elapsed = jobs.count > 0, .has_cpu_time = jobs.count > 0 };

	vector_each (job, &jobs) {
		timing.has_elapsed &= (job->end.flags & END_HAS_ELAPSED) != 0;
		timing.has_cpu_time &= (job->end.flags & END_HAS_TOTAL_TIME) != 0;
		timing.elapsed = add_saturating(timing.elapsed, job->end.elapsed);
		timing.cpu_time = add_saturating(timing.cpu_time, job->end.total_time);
	}
	return timing;
}

uint64_t *idle_samples_of(const struct profile *profile)
{
	uint64_t *samples = NULL;

	vector_each (total, &profile->totals.by_thread) {
		if (profile->threads.items[total->key.thread].key.tid)
			continue;
		if (!samples)
			samples = mem_array(profile->events.count, sizeof(*samples));
		samples[total->key.event] += total->weight.samples;
	}
	return samples;
}

struct object_use *object_uses_of(const struct profile *profile)
{
	struct object_use *uses = mem_array(profile->objects.count, sizeof(*uses));

	for (uint32_t object = 0; object < profile->objects.count; object++)
		uses[object].object = object;
	for (size_t i = 0; i < profile->totals.by_function.count; i++) {
		const struct profile_function *function = &profile->functions.items[i];
		uint64_t samples = profile->totals.by_function.items[i];

		uses[function->key.object].samples += samples;
		if (!function->key.name)
			uses[function->key.object].nameless += samples;
	}
	return uses;
}
