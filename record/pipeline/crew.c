#include "record/pipeline/crew.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "record/pipeline/objects.h"
#include "record/pipeline/sample_registers.h"

enum {
	CPUS_PER_THREAD = 8,
	LARGEST_CREW = 16,
	JOBS_AT_A_TIME = 16
};

struct shift {
	struct crew *crew;
	atomic_size_t next_job;
};

struct reader_of_maps {
	struct address_space space; // A view of the process's, with a last_found of its own.
	bool is_unsure;
};

unsigned crew_size_for(unsigned cpu_count)
{
	const char *chosen = getenv("HWPROF_UNWIND_THREADS");

	return MIN(chosen ? strtoul(chosen, NULL, 10) : cpu_count / CPUS_PER_THREAD, LARGEST_CREW);
}

void crew_deinit(struct crew *crew)
{
	vector_each (job, &crew->jobs)
		vector_free(&job->frames);
	vector_free(&crew->jobs);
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
	struct shift *shift = argument;
	struct crew *crew = shift->crew;

	for (size_t first;
	     (first = atomic_fetch_add(&shift->next_job, JOBS_AT_A_TIME)) < crew->job_count;) {
		for (size_t i = first; i < MIN(first + JOBS_AT_A_TIME, crew->job_count); i++)
			do_job(crew->arch, &crew->jobs.items[i]);
	}
	return NULL;
}

static bool changes_mappings(const struct observation *observed)
{
	return observed->kind == OBSERVED_MAPPING || observed->kind == OBSERVED_RUNNING ||
	       (observed->kind == OBSERVED_NAME && observed->name.is_exec) ||
	       (observed->kind == OBSERVED_FORK && observed->pid == observed->tid);
}

static void list_jobs(struct crew *crew, const struct processes *processes,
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
		struct unwound *job = vector_slot(&crew->jobs, crew->job_count++);

		job->observed = observed;
		job->process = processes->by_pid.items[known].process;
	}
}

void crew_unwind(struct crew *crew, const struct processes *processes,
		 const observation_list *upcoming)
{
	struct shift shift = { .crew = crew };
	pthread_t threads[LARGEST_CREW];
	size_t started = 0;

	crew->job_count = crew->next_result = 0;
	if (crew->size < 2)
		return;
	list_jobs(crew, processes, upcoming);
	while (started + 1 < MIN(crew->size, crew->job_count / JOBS_AT_A_TIME) &&
	       pthread_create(&threads[started], NULL, work, &shift) == 0)
		started++;
	work(&shift);
	while (started)
		pthread_join(threads[--started], NULL);
}

const struct unwound *crew_result(struct crew *crew, const struct observation *observed)
{
	if (crew->next_result == crew->job_count ||
	    crew->jobs.items[crew->next_result].observed != observed)
		return NULL;
	const struct unwound *job = &crew->jobs.items[crew->next_result++];

	return job->is_done ? job : NULL;
}
