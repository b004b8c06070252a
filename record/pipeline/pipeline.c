#include "record/pipeline/pipeline.h"

#include "base/clock.h"
#include "record/pipeline/jit_source.h"
#include "record/pipeline/stacks.h"

#define FLUSH_INTERVAL (900 * NS_PER_MS) // With the queue's delay, once a second.
#define SWEEP_INTERVAL (5 * NS_PER_SECOND) // Also how long what has ended is remembered.

enum {
	DEFAULT_SEGMENT_SIZE = 1 << 20
};

struct pipeline {
	struct pipeline_setup setup;
	struct notes notes; // To the user, and into the trace.
	struct processes processes;
	struct objects *objects;
	struct catalog *catalog;
	struct jits *jits;
	struct kernel_space kernel;
	struct stack_builder stacks;
	struct run_totals totals;
	uint64_t flushed_at, swept_at;
};

static void keep_note(void *context, enum note_kind kind, const char *text)
{
	struct pipeline *pipeline = context;

	if (kind == NOTE_WARNING)
		writer_add(pipeline->setup.writer, &(struct trace_note){ text });
	note(pipeline->setup.notes, kind, "%s", text);
}

static void on_process_end(void *context, struct process *process)
{
	struct pipeline *pipeline = context;

	catalog_process(pipeline->catalog, process);
	jits_on_end(pipeline->jits, process);
}

static void start_segment(struct pipeline *pipeline)
{
	const struct pipeline_setup *setup = &pipeline->setup;

	catalog_start_segment(pipeline->catalog);
	writer_add(setup->writer, &setup->run);
	for (size_t i = 0; i < setup->event_count; i++)
		writer_add(setup->writer, &setup->events[i]);
}

struct pipeline *pipeline_create(const struct pipeline_setup *setup)
{
	struct pipeline *pipeline = mem_zalloc(sizeof(*pipeline));
	const struct origin_of_run *origin = &pipeline->setup.origin;
	bool is_live = setup->origin.kind == ORIGIN_LIVE;

	pipeline->setup = *setup;
	if (!setup->segment_size)
		pipeline->setup.segment_size = DEFAULT_SEGMENT_SIZE;
	pipeline->notes = (struct notes){ keep_note, pipeline };
	pipeline->processes = (struct processes){ .on_end = on_process_end, .context = pipeline };
	pipeline->objects = objects_create(setup->arch, origin, &pipeline->notes);
	pipeline->catalog = catalog_create(setup->writer);
	pipeline->jits = jits_create(setup->arch, is_live, pipeline->objects, pipeline->catalog,
				     &pipeline->notes);
	pipeline->kernel = (struct kernel_space){ .origin = origin,
						  .objects = pipeline->objects,
						  .notes = &pipeline->notes };
	pipeline->stacks = (struct stack_builder){
		.arch = setup->arch,
		.is_live = is_live,
		.objects = pipeline->objects,
		.catalog = pipeline->catalog,
		.jits = pipeline->jits,
		.kernel = &pipeline->kernel,
	};
	pipeline->swept_at = setup->run.start;
	start_segment(pipeline);
	return pipeline;
}

void pipeline_destroy(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	stack_builder_deinit(&pipeline->stacks);
	kernel_space_deinit(&pipeline->kernel);
	jits_destroy(pipeline->jits);
	catalog_destroy(pipeline->catalog);
	processes_deinit(&pipeline->processes);
	objects_destroy(pipeline->objects);
	free(pipeline);
}

const struct notes *pipeline_notes(struct pipeline *pipeline)
{
	return &pipeline->notes;
}

static void add_sample(struct pipeline *pipeline, const struct observation *observed)
{
	const struct observed_sample *sample = &observed->sample;
	struct process *process = processes_get(&pipeline->processes, observed->pid);
	struct thread *thread =
		processes_thread(&pipeline->processes, observed->pid, observed->tid);
	enum trace_root root;

	if (catalog_size(pipeline->catalog) >= pipeline->setup.segment_size)
		start_segment(pipeline);

	struct trace_sample row = {
		.time = observed->time,
		.thread = catalog_thread(pipeline->catalog, process, thread),
		.cpu_plus_one = sample->cpu_plus_one,
	};
	struct observed_member only = { sample->period, sample->event };
	const struct observed_member *members =
		sample->has_members ? (const void *)sample->members.data : &only;
	size_t count = sample->has_members ? sample->members.size / sizeof(only) : 1;

	row.stack = stack_builder_build(&pipeline->stacks, process, observed, &root);
	for (size_t i = 0; i < count; i++) {
		row.event = members[i].event + 1;
		row.period = members[i].period;
		row.fields =
			members[i].event == sample->event ? sample->fields : (struct bytes){ 0 };
		writer_add(pipeline->setup.writer, &row);
	}
	pipeline->totals.samples += count;
	pipeline->totals.complete_stacks += root == ROOT_COMPLETE ? count : 0;
}

static void add_mapping(struct pipeline *pipeline, const struct observation *observed)
{
	const struct observed_mapping *mapping = &observed->mapping;
	struct mapping added = {
		.start = mapping->address,
		.end = mapping->address + mapping->size,
		.offset = mapping->offset,
		.time = observed->time,
		.object = objects_for_mapping(pipeline->objects, observed),
	};

	struct process *process = processes_get(&pipeline->processes, observed->pid);

	address_space_map(&process->space, added);
	if (!added.object ||
	    (is_jit_dump(mapping) && pipeline->setup.origin.kind != ORIGIN_ELSEWHERE))
		jits_on_mapping(pipeline->jits, process, mapping);
}

static void set_arguments(struct pipeline *pipeline, const struct observation *observed)
{
	struct process *process = processes_get(&pipeline->processes, observed->pid);
	struct bytes words = observed->arguments.words;

	if (process->start > observed->arguments.read_since || process->arguments.count)
		return;
	buffer_append(&process->arguments, words.data, words.size);
	process->segment = 0;
	catalog_process(pipeline->catalog, process);
}

static void set_name(struct pipeline *pipeline, const struct observation *observed)
{
	struct processes *processes = &pipeline->processes;
	uint32_t known = intern_find(&processes->threads, observed->tid);
	const struct thread *thread =
		known == INTERN_NONE ? NULL : &processes->threads.items[known];

	if (thread && thread->id && !thread->name[0])
		catalog_name_earlier(pipeline->catalog, thread, observed->name.text);
	if (observed->name.is_exec)
		processes_exec(processes, observed->pid, observed->time);
	processes_rename(processes, (struct task){ observed->pid, observed->tid },
			 observed->name.text);
}

static void add_task(struct pipeline *pipeline, const struct observation *observed)
{
	const struct observed_fork *fork = &observed->fork;

	processes_fork(&pipeline->processes, (struct task){ fork->parent_pid, fork->parent_tid },
		       (struct task){ observed->pid, observed->tid }, observed->time);
	if (fork->inherits_nothing && observed->pid == observed->tid) {
		struct process *process = processes_get(&pipeline->processes, observed->pid);

		address_space_clear(&process->space);
		process->name[0] = '\0';
		process->arguments.count = 0;
	}
}

static void add_loss(struct pipeline *pipeline, const struct observation *observed)
{
	pipeline->totals.losses[observed->loss.kind] += observed->loss.count;
	writer_add(
		pipeline->setup.writer,
		&(struct trace_loss){ observed->time, observed->loss.count, observed->loss.kind });
}

static void apply(struct pipeline *pipeline, const struct observation *observed)
{
	switch (observed->kind) {
	case OBSERVED_NOTHING:
		break;
	case OBSERVED_SAMPLE:
		add_sample(pipeline, observed);
		break;
	case OBSERVED_MAPPING:
		add_mapping(pipeline, observed);
		break;
	case OBSERVED_KERNEL_MAPPING:
		kernel_space_map(&pipeline->kernel, &observed->mapping);
		break;
	case OBSERVED_NAME:
		set_name(pipeline, observed);
		break;
	case OBSERVED_ARGUMENTS:
		set_arguments(pipeline, observed);
		break;
	case OBSERVED_FORK:
		add_task(pipeline, observed);
		break;
	case OBSERVED_EXIT:
		processes_exit(&pipeline->processes, (struct task){ observed->pid, observed->tid },
			       observed->time);
		break;
	case OBSERVED_LOSS:
		add_loss(pipeline, observed);
		break;
	}
}

// Keeps memory and descriptors steady however many processes come and go.
static void sweep(struct pipeline *pipeline)
{
	processes_forget_ended(&pipeline->processes, pipeline->swept_at);
	vector_each (entry, &pipeline->processes.by_pid) {
		vector_each (mapping, &entry->process->space.mappings) {
			if (mapping->object)
				mapping->object->is_in_use = true;
		}
	}
	jits_sweep(pipeline->jits, &pipeline->processes);
	objects_sweep(pipeline->objects);
}

struct error *pipeline_observe(struct pipeline *pipeline, const struct observation *observed)
{
	apply(pipeline, observed);
	if (observed->kind != OBSERVED_NOTHING)
		return NULL;
	if (observed->time >= pipeline->swept_at + SWEEP_INTERVAL) {
		sweep(pipeline);
		pipeline->swept_at = observed->time;
	}
	if (observed->time < pipeline->flushed_at + FLUSH_INTERVAL)
		return NULL;
	pipeline->flushed_at = observed->time;
	return writer_flush(pipeline->setup.writer);
}

struct error *pipeline_finish(struct pipeline *pipeline, const struct trace_end *end,
			      struct run_totals *totals)
{
	vector_each (entry, &pipeline->processes.by_pid) {
		if (!entry->process->end)
			on_process_end(pipeline, entry->process);
	}
	if (end)
		writer_add(pipeline->setup.writer, end);
	totals->samples += pipeline->totals.samples;
	totals->complete_stacks += pipeline->totals.complete_stacks;
	for (size_t kind = 0; kind < LOSS_KIND_LIMIT; kind++)
		totals->losses[kind] += pipeline->totals.losses[kind];
	return writer_flush(pipeline->setup.writer);
}
