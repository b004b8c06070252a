#include "machine/membench/stream.h"

#include <math.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "machine/membench/thread_group.h"

#define TOLERANCE 1e-13 // A fused multiply-add rounds differently.
#define MIN_CPU_SHARE 0.9

enum {
	PAGE = 4096,
	STAGGER = PAGE + 1024, // Puts a[i], b[i] and c[i] in different cache sets.
	MIN_PASSES = 2,
	MAX_PASSES = 50, // Each multiplies the values by 15.
	SEED_PERIOD = 1021,
};

enum array {
	A,
	B,
	C,
	ARRAY_COUNT
};

static const double first_values[ARRAY_COUNT] = { 1, 2, 0.5 };

static const struct operands {
	enum array out, x, y;
	unsigned arrays_moved;
} operands[KERNEL_COUNT] = {
	[KERNEL_COPY] = { C, A, A, 2 },
	[KERNEL_SCALE] = { B, C, C, 2 },
	[KERNEL_ADD] = { C, A, B, 3 },
	[KERNEL_TRIAD] = { A, B, C, 3 },
};

struct run {
	const struct stream_job *job;
	size_t share; // Each thread's elements of one array.
	unsigned passes;
	uint64_t times[MAX_PASSES][KERNEL_COUNT];
	atomic_size_t wrong;
	atomic_bool was_disturbed;
};

static size_t array_spacing(size_t array_size)
{
	return array_size - array_size % PAGE + STAGGER;
}

size_t stream_memory_size(size_t array_size)
{
	return ARRAY_COUNT * array_spacing(array_size);
}

// Elements differ by a factor, so that a loop which mixed them up would be caught.
static double seed_of(size_t index)
{
	return 1 + index % SEED_PERIOD;
}

static size_t count_wrong(double *const arrays[], size_t count, enum kernel first, unsigned passes)
{
	double values[] = { first_values[A], first_values[B], first_values[C] };
	size_t wrong = 0;

	while (passes--) {
		if (first <= KERNEL_COPY)
			values[C] = values[A];
		if (first <= KERNEL_SCALE)
			values[B] = KERNEL_SCALAR * values[C];
		if (first <= KERNEL_ADD)
			values[C] = values[A] + values[B];
		values[A] = values[B] + KERNEL_SCALAR * values[C];
	}
	for (size_t i = 0; i < count; i++) {
		for (enum array array = A; array < ARRAY_COUNT; array++) {
			double expected = values[array] * seed_of(i);

			wrong += !(fabs(arrays[array][i] - expected) <= expected * TOLERANCE);
		}
	}
	return wrong;
}

// Every thread gets the same times, and so stops after the same pass.
static unsigned run_passes(struct thread_group *group, size_t rank, struct run *run,
			   double *const arrays[])
{
	const struct stream_job *job = run->job;
	uint64_t start = thread_group_barrier(group), now = start;
	uint64_t cpu_start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	unsigned pass = 0;

	for (; pass < MIN_PASSES || (pass < MAX_PASSES && now - start < job->duration); pass++) {
		for (enum kernel kernel = job->first; kernel < KERNEL_COUNT; kernel++) {
			const struct operands *use = &operands[kernel];
			uint64_t before = now;

			job->loops[kernel](arrays[use->out], arrays[use->x], arrays[use->y],
					   run->share);
			now = thread_group_barrier(group);
			if (!rank)
				run->times[pass][kernel] = now - before;
		}
	}
	if (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start < MIN_CPU_SHARE * (now - start))
		run->was_disturbed = true;
	return pass;
}

static void work(struct thread_group *group, size_t rank, void *context)
{
	struct run *run = context;
	const struct stream_job *job = run->job;
	double *arrays[ARRAY_COUNT];

	for (enum array array = A; array < ARRAY_COUNT; array++) {
		double *whole = (void *)(job->memory + array * array_spacing(job->array_size));

		arrays[array] = whole + rank * run->share;
		for (size_t i = 0; i < run->share; i++)
			arrays[array][i] = first_values[array] * seed_of(i);
	}
	unsigned passes = run_passes(group, rank, run, arrays);

	run->wrong += count_wrong(arrays, run->share, job->first, passes);
	if (!rank)
		run->passes = passes;
}

static struct bandwidth bandwidth_of(const struct run *run, enum kernel kernel)
{
	size_t elements = run->share * run->job->cpus->count * operands[kernel].arrays_moved;
	double bytes = elements * sizeof(double), shortest = INFINITY, total = 0;

	for (unsigned pass = 1; pass < run->passes; pass++) {
		shortest = fmin(shortest, run->times[pass][kernel]);
		total += run->times[pass][kernel];
	}
	return (struct bandwidth){ .best = 1e3 * bytes / shortest,
				   .mean = 1e3 * bytes * (run->passes - 1) / total,
				   .was_disturbed = run->was_disturbed };
}

struct error *stream_measure(const struct stream_job *job, struct bandwidth out[KERNEL_COUNT])
{
	size_t pages = job->array_size / PAGE / job->cpus->count;
	struct run run = { .job = job, .share = pages * PAGE / sizeof(double) };

	TRY(thread_group_run(job->cpus, work, &run));
	if (run.wrong)
		return error_new("validation failed: %zu elements are wrong; suspect this "
				 "machine's memory, or the compiler",
				 (size_t)run.wrong);
	for (enum kernel kernel = job->first; kernel < KERNEL_COUNT; kernel++)
		out[kernel] = bandwidth_of(&run, kernel);
	return NULL;
}
