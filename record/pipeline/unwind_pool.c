#include "record/pipeline/unwind_pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "record/pipeline/objects.h"
#include "record/pipeline/sample_registers.h"

enum {
	CPUS_PER_THREAD = 8,
	LARGEST_UNWIND_POOL = 16,
	JOBS_AT_A_TIME = 16
};

struct batch {
	struct unwind_pool *unwind_pool;
	atomic_size_t next_job;
};

struct reader_of_maps {
	struct address_space space; // A view of the process's, with a last_found of its own.
	bool is_unsure;
};

unsigned unwind_pool_size_for(unsigned cpu_count)
{
	const char *chosen = getenv("HWPROF_UNWIND_THREADS");

	return MIN(chosen ? strtoul(chosen, NULL, 10) : cpu_count / CPUS_PER_THREAD,
		   LARGEST_UNWIND_POOL);
}

void unwind_pool_deinit(struct unwind_pool *unwind_pool)
{
	vector_each (job, &unwind_pool->jobs)
		vector_free(&job->frames);
	vector_free(&unwind_pool->jobs);
}

static bool find_code(void *context, uint64_t address, struct code *out)
{
	struct reader_of_maps *reader = context;
	const struct mapping *mapping = address_space_find(&reader->space, address);

	if (!mapping)
		return false;
	if (!mapping->object || !mapping->object->is_loaded) {
		reader->is_unsure = true;
		return false;
	}
	*out = object_code_at(mapping->object, address, mapping_offset_of(mapping, address));
	return true;
}

static void do_job(const struct arch *arch, struct unwound *job)
{
	struct reader_of_maps reader = { .space = job->process->space };
	struct registers registers = sample_registers(arch, &job->observed->sample);
	struct unwind_target target = {
		.arch = arch,
		.stack_start = registers.value[arch->sp],
		.stack = job->observed->sample.stack,
		.context = &reader,
		.find_code = find_code,
		.needs_more = &reader.is_unsure,
	};

	job->frames.count = 0;
	job->root = unwind_stack(&target, registers, &job->frames);
	job->is_done = !reader.is_unsure;
}

static void *work(void *argument)
{
	struct batch *batch = argument;
	struct unwind_pool *unwind_pool = batch->unwind_pool;

	for (size_t first; (first = atomic_fetch_add(&batch->next_job, JOBS_AT_A_TIME)) <
			   unwind_pool->job_count;) {
		for (size_t i = first; i < MIN(first + JOBS_AT_A_TIME, unwind_pool->job_count); i++)
			do_job(unwind_pool->arch, &unwind_pool->jobs.items[i]);
	}
	return NULL;
}

static bool changes_mappings(const struct observation *observed)
{
	return observed->kind == OBSERVED_MAPPING || observed->kind == OBSERVED_RUNNING ||
	       (observed->kind == OBSERVED_NAME && observed->name.is_exec) ||
	       (observed->kind == OBSERVED_FORK && observed->pid == observed->tid);
}

static void list_jobs(struct unwind_pool *unwind_pool, const struct processes *processes,
		      const observation_list *upcoming)
{
	SCOPED(intern_free) INTERN(struct { uint32_t key; }) changed = { 0 };

	vector_each (entry, upcoming) {
		const struct observation *observed = *entry;
		uint32_t known = intern_find(&processes->by_pid, observed->pid);

		if (changes_mappings(observed))
			intern_id(&changed, observed->pid);
		if (observed->kind != OBSERVED_SAMPLE || !observed->sample.stack.size ||
		    observed->sample.cannot_unwind || known == INTERN_NONE ||
		    intern_find(&changed, observed->pid) != INTERN_NONE)
			continue;
		struct unwound *job = vector_slot(&unwind_pool->jobs, unwind_pool->job_count++);

		job->observed = observed;
		job->process = processes->by_pid.items[known].process;
	}
}

void unwind_pool_unwind(struct unwind_pool *unwind_pool, const struct processes *processes,
			const observation_list *upcoming)
{
	struct batch batch = { .unwind_pool = unwind_pool };
	pthread_t threads[LARGEST_UNWIND_POOL];
	size_t started = 0;

	unwind_pool->job_count = unwind_pool->next_result = 0;
	if (unwind_pool->size < 2)
		return;
	list_jobs(unwind_pool, processes, upcoming);
	while (started + 1 < MIN(unwind_pool->size, unwind_pool->job_count / JOBS_AT_A_TIME) &&
	       pthread_create(&threads[started], NULL, work, &batch) == 0)
		started++;
	work(&batch);
	while (started)
		pthread_join(threads[--started], NULL);
}

const struct unwound *unwind_pool_result(struct unwind_pool *unwind_pool,
					 const struct observation *observed)
{
	if (unwind_pool->next_result == unwind_pool->job_count ||
	    unwind_pool->jobs.items[unwind_pool->next_result].observed != observed)
		return NULL;
	const struct unwound *job = &unwind_pool->jobs.items[unwind_pool->next_result++];

	return job->is_done ? job : NULL;
}
