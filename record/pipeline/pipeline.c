#include "record/pipeline/pipeline.h"

#include "base/clock.h"
#include "base/units.h"
#include "record/pipeline/allocators.h"
#include "record/pipeline/cgroup_names.h"
#include "record/pipeline/data_names.h"
#include "record/pipeline/details.h"
#include "record/pipeline/heap.h"
#include "record/pipeline/mappings.h"
#include "record/pipeline/stacks.h"
#include "record/pipeline/waits.h"

#define FLUSH_INTERVAL (900 * NS_PER_MS) // With the queue's delay, once a second.
#define SWEEP_INTERVAL (5 * NS_PER_SECOND) // Also how long what has ended is remembered.

enum {
	DEFAULT_SEGMENT_SIZE = 1 << 20
};

struct pipeline {
	struct pipeline_setup setup;
	struct diagnostics diagnostics; // To the user, and into the trace.
	struct processes processes;
	struct cgroup_names cgroups;
	struct objects *objects;
	struct trace_tables *tables;
	struct jits *jits;
	struct runtime_finder runtimes;
	struct mappings mappings;
	struct kernel_space kernel;
	struct walker walker;
	struct walked_stack walked;
	struct stack_builder stacks;
	struct detail_buffers details;
	struct waits waits;
	struct heap_tracker heap;
	uint32_t off_cpu_event; // An index, or past the last.
	struct run_totals totals;
	uint64_t flushed_at, swept_at;
};

static void keep_note(void *context, enum note_kind kind, const char *text)
{
	struct pipeline *pipeline = context;

	if (kind == NOTE_WARNING)
		writer_add(pipeline->setup.writer, &(struct trace_note){ text });
	note(pipeline->setup.diagnostics, kind, "%s", text);
}

// A system-wide trace describes only the processes that were sampled.
static void describe_process(struct pipeline *pipeline, struct process *process)
{
	if (process->was_sampled || !(pipeline->setup.run.flags & RUN_SYSTEM_WIDE))
		trace_tables_process(pipeline->tables, process);
}

static void on_process_end(void *context, struct process *process)
{
	struct pipeline *pipeline = context;

	describe_process(pipeline, process);
	jits_on_end(pipeline->jits, process);
	if (process->end)
		heap_on_process_end(&pipeline->heap, process, process->end);
}

static void start_segment(struct pipeline *pipeline)
{
	const struct pipeline_setup *setup = &pipeline->setup;

	trace_tables_start_segment(pipeline->tables);
	stack_builder_forget(&pipeline->stacks);
	waits_on_segment(&pipeline->waits);
	writer_add(setup->writer, &setup->run);
	for (size_t i = 0; i < setup->event_count; i++)
		writer_add(setup->writer, &setup->events[i]);
}

// A sample's row, without its event and period.
static struct trace_sample describe_sample(struct pipeline *pipeline, struct task task,
					   uint64_t time, const struct walked_stack *stack)
{
	struct process *process = processes_get(&pipeline->processes, task.pid);
	struct thread *thread = processes_thread(&pipeline->processes, task.pid, task.tid);
	struct trace_sample row = { .time = time };

	if (trace_tables_size(pipeline->tables) >= pipeline->setup.segment_size)
		start_segment(pipeline);
	process->was_sampled = true;
	row.thread = trace_tables_thread(pipeline->tables, process, thread,
					 cgroup_names_find(&pipeline->cgroups, thread->cgroup));
	row.stack = stack_builder_build(&pipeline->stacks, process, time, stack);
	return row;
}

static void count_sample(struct pipeline *pipeline, enum trace_root root)
{
	pipeline->totals.samples++;
	pipeline->totals.complete_stacks += root == ROOT_COMPLETE;
	pipeline->totals.shortened_stacks += root == ROOT_OVERLOAD;
}

static void write_sample(struct pipeline *pipeline, const struct trace_sample *row,
			 enum trace_root root)
{
	writer_add(pipeline->setup.writer, row);
	count_sample(pipeline, root);
}

static struct trace_sample describe_wait(void *pipeline, struct task task, uint64_t time,
					 const struct walked_stack *stack)
{
	return describe_sample(pipeline, task, time, stack);
}

static void write_wait(void *context, struct trace_sample *row, enum trace_root root, bool is_new)
{
	struct pipeline *pipeline = context;

	row->event = pipeline->off_cpu_event + 1;
	if (is_new)
		write_sample(pipeline, row, root);
	else
		writer_add(pipeline->setup.writer, row);
}

static void connect_parts(struct pipeline *pipeline)
{
	const struct pipeline_setup *setup = &pipeline->setup;
	const struct diagnostics *diagnostics = &pipeline->diagnostics;
	bool is_live = setup->capture.kind == CAPTURE_LIVE;
	struct objects *objects = objects_create(setup->arch, &setup->capture, diagnostics);
	struct trace_tables *tables = trace_tables_create(setup->writer);
	struct jits *jits = jits_create(setup->arch, is_live, objects, tables, diagnostics);
	struct code_tables code = { setup->arch, objects, jits, &pipeline->kernel,
				    &pipeline->runtimes };

	pipeline->objects = objects;
	pipeline->tables = tables;
	pipeline->jits = jits;
	pipeline->cgroups.is_live = is_live;
	pipeline->processes = (struct processes){ .on_end = on_process_end, .context = pipeline };
	pipeline->runtimes = (struct runtime_finder){ setup->arch, objects, diagnostics, is_live };
	pipeline->mappings = (struct mappings){ &setup->capture, &pipeline->processes, objects,
						jits, .runtimes = &pipeline->runtimes };
	pipeline->kernel = (struct kernel_space){ .capture = &setup->capture,
						  .objects = objects,
						  .diagnostics = diagnostics };
	walker_init(&pipeline->walker, code, is_live);
	stack_builder_init(&pipeline->stacks, code, tables);
	pipeline->heap = (struct heap_tracker){ setup->writer, &pipeline->stacks,
						.carries_over = setup->run.flags & RUN_ROTATED };
	for (size_t i = 0; i < setup->event_count; i++) {
		if (setup->events[i].flags & EVENT_ALLOCATED)
			pipeline->heap.interval = setup->events[i].period;
	}
	pipeline->waits = (struct waits){
		.describe = describe_wait,
		.write = write_wait,
		.context = pipeline,
		.walker = &pipeline->walker,
		.mappings = &pipeline->mappings,
		.stacks = &pipeline->stacks,
		.diagnostics = diagnostics,
		.sees_others = setup->sees_others,
	};
}

struct pipeline *pipeline_create(const struct pipeline_setup *setup)
{
	struct pipeline *pipeline = mem_zalloc(sizeof(*pipeline));

	pipeline->setup = *setup;
	pipeline->setup.segment_size = setup->segment_size ?: DEFAULT_SEGMENT_SIZE;
	pipeline->diagnostics = (struct diagnostics){ keep_note, pipeline };
	pipeline->swept_at = setup->run.start;
	while (pipeline->off_cpu_event < setup->event_count &&
	       !(setup->events[pipeline->off_cpu_event].flags & EVENT_OFF_CPU))
		pipeline->off_cpu_event++;
	connect_parts(pipeline);
	start_segment(pipeline);
	return pipeline;
}

void pipeline_destroy(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	waits_deinit(&pipeline->waits);
	heap_tracker_deinit(&pipeline->heap);
	stack_builder_deinit(&pipeline->stacks);
	detail_buffers_free(&pipeline->details);
	vector_free(&pipeline->walked.frames);
	walker_deinit(&pipeline->walker);
	kernel_space_deinit(&pipeline->kernel);
	jits_destroy(pipeline->jits);
	trace_tables_destroy(pipeline->tables);
	cgroup_names_deinit(&pipeline->cgroups);
	processes_deinit(&pipeline->processes);
	objects_destroy(pipeline->objects);
	free(pipeline);
}

void pipeline_report_stack_tops(struct pipeline *pipeline, struct stack_tops *tops)
{
	pipeline->walker.tops = tops;
}

bool pipeline_is_in_hurry(const struct pipeline *pipeline, uint64_t time)
{
	uint64_t last = pipeline->walker.new_function_at;

	return last && time < last + 2 * NS_PER_SECOND;
}

const struct diagnostics *pipeline_diagnostics(struct pipeline *pipeline)
{
	return &pipeline->diagnostics;
}

static void catch_up(struct pipeline *pipeline, struct task task, uint64_t time)
{
	if (mappings_catch_up(&pipeline->mappings, task, time))
		stack_builder_forget(&pipeline->stacks);
}

// Returns true if a mapping that the sample's walk has used was not what it seemed.
static bool correct_mappings(struct pipeline *pipeline, struct process *process,
			     const struct observation *observed)
{
	bool has_changed = mappings_check_used(&pipeline->mappings, process, observed);

	if (has_changed)
		stack_builder_forget(&pipeline->stacks);
	return has_changed;
}

static void add_sample(struct pipeline *pipeline, const struct observation *observed)
{
	const struct observed_sample *sample = &observed->sample;
	struct observed_member only = { sample->period, sample->event };
	const struct observed_member *members =
		sample->has_members ? (const void *)sample->members.data : &only;
	size_t count = sample->has_members ? sample->members.size / sizeof(only) : 1;
	struct process *process = processes_get(&pipeline->processes, observed->pid);

	do
		walker_walk(&pipeline->walker, process, observed, &pipeline->walked);
	while (correct_mappings(pipeline, process, observed));

	struct trace_sample row =
		describe_sample(pipeline, (struct task){ observed->pid, observed->tid },
				observed->time, &pipeline->walked);

	row.cpu_plus_one = sample->cpu_plus_one;

	struct trace_sample sampled = row; // The others of its group were only read.

	sampled.fields = sample->fields;
	details_describe(&pipeline->details, &pipeline->stacks, process, observed, &sampled);
	for (size_t i = 0; i < count; i++) {
		struct trace_sample *member = members[i].event == sample->event ? &sampled : &row;

		member->event = members[i].event + 1;
		member->period = members[i].period;
		write_sample(pipeline, member, pipeline->walked.root);
	}
}

static void add_allocation(struct pipeline *pipeline, const struct observation *observed)
{
	struct process *process = processes_get(&pipeline->processes, observed->pid);
	struct walked_stack *stack = &pipeline->walked;

	if (!heap_apply(&pipeline->heap, process, observed))
		return;
	do
		walker_walk(&pipeline->walker, process, observed, stack);
	while (correct_mappings(pipeline, process, observed));
	allocators_drop_frames(process, &stack->frames);

	struct trace_sample row = describe_sample(
		pipeline, (struct task){ observed->pid, observed->tid }, observed->time, stack);

	heap_add_block(&pipeline->heap, process, observed,
		       (struct heap_origin){
			       processes_thread(&pipeline->processes, observed->pid, observed->tid),
			       stack, row.thread, row.stack });
	count_sample(pipeline, stack->root);
}

static void set_arguments(struct pipeline *pipeline, const struct observation *observed)
{
	struct process *process = processes_get(&pipeline->processes, observed->pid);
	struct bytes words = observed->arguments.words;

	if (process->start > observed->arguments.read_since || process->arguments.count)
		return;
	buffer_append(&process->arguments, words.data, words.size);
	process->segment = 0;
	describe_process(pipeline, process);
}

static void set_name(struct pipeline *pipeline, const struct observation *observed)
{
	struct processes *processes = &pipeline->processes;
	uint32_t known = intern_find(&processes->threads, observed->tid);
	const struct thread *thread =
		known == INTERN_NONE ? NULL : &processes->threads.items[known];

	if (thread && thread->id && !thread->name[0])
		trace_tables_name_earlier(pipeline->tables, thread, observed->name.text,
					  cgroup_names_find(&pipeline->cgroups, thread->cgroup));
	if (observed->name.is_exec)
		processes_exec(processes, observed->pid, observed->time);
	processes_rename(processes, (struct task){ observed->pid, observed->tid },
			 observed->name.text);
}

static void add_loss(struct pipeline *pipeline, const struct observation *observed)
{
	if (observed->loss.kind == LOSS_RECORDS)
		waits_on_loss(&pipeline->waits);
	pipeline->totals.losses[observed->loss.kind] += observed->loss.count;
	writer_add(
		pipeline->setup.writer,
		&(struct trace_loss){ observed->time, observed->loss.count, observed->loss.kind });
}

static void apply(struct pipeline *pipeline, const struct observation *observed)
{
	struct task task = { observed->pid, observed->tid };
	const struct observed_fork *fork = &observed->fork;
	struct task parent = { fork->parent_pid, fork->parent_tid };

	switch (observed->kind) {
	case OBSERVED_NOTHING:
		break;
	case OBSERVED_SAMPLE:
		if (!observed->sample.heap && observed->sample.event == pipeline->off_cpu_event) {
			waits_on_sample(&pipeline->waits, observed);
			break;
		}
		catch_up(pipeline, task, observed->time);
		processes_set_cgroup(&pipeline->processes, task, observed->sample.cgroup);
		if (observed->sample.heap)
			add_allocation(pipeline, observed);
		else
			add_sample(pipeline, observed);
		break;
	case OBSERVED_HEAP:
		heap_apply(&pipeline->heap, processes_get(&pipeline->processes, task.pid),
			   observed);
		break;
	case OBSERVED_RESIDENT_SIZE:
		heap_set_resident_size(&pipeline->heap, observed->resident_size, observed->time);
		break;
	case OBSERVED_SWITCH:
		if (pipeline->off_cpu_event < pipeline->setup.event_count)
			waits_on_switch(&pipeline->waits, observed);
		break;
	case OBSERVED_MAPPING:
		catch_up(pipeline, task, observed->time);
		mappings_add(&pipeline->mappings, observed);
		stack_builder_forget(&pipeline->stacks);
		break;
	case OBSERVED_DATA_MAPPING:
		// A record from the time of a loss may be followed by one that was lost.
		if (observed->time >= pipeline->mappings.lost_until)
			data_names_add_mapping(pipeline->objects,
					       processes_get(&pipeline->processes, task.pid),
					       observed);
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
	case OBSERVED_RUNNING:
		processes_adopt(&pipeline->processes, fork->parent_pid, task.pid, observed->time);
		break;
	case OBSERVED_FORK:
		catch_up(pipeline, parent, observed->time);
		processes_fork(&pipeline->processes, parent, task, observed->time);
		runtimes_on_fork(&pipeline->runtimes,
				 processes_get(&pipeline->processes, parent.pid),
				 processes_get(&pipeline->processes, task.pid));
		break;
	case OBSERVED_EXIT:
		processes_exit(&pipeline->processes, task, observed->time);
		break;
	case OBSERVED_CGROUP:
		cgroup_names_add(&pipeline->cgroups, observed->cgroup.id, observed->cgroup.path);
		break;
	case OBSERVED_OVERFLOW:
		pipeline->mappings.lost_until = observed->overflow_end;
		vector_each (entry, &pipeline->processes.by_pid)
			address_space_clear(&entry->process->data);
		break;
	case OBSERVED_LOSS:
		add_loss(pipeline, observed);
		break;
	case OBSERVED_WARNING:
		note(pipeline_diagnostics(pipeline), NOTE_WARNING, "%s", observed->warning);
		break;
	}
}

// Keeps memory and descriptors steady however many processes come and go.
static void sweep(struct pipeline *pipeline)
{
	processes_forget_ended(&pipeline->processes, pipeline->swept_at);
	vector_each (entry, &pipeline->processes.by_pid) {
		address_space_each_object(&entry->process->space, object_mark_in_use);
		address_space_each_object(&entry->process->data, object_mark_in_use);
		address_space_each_object(&entry->process->upcoming.space, object_mark_in_use);
	}
	cgroup_names_sweep(&pipeline->cgroups);
	jits_sweep(pipeline->jits, &pipeline->processes, pipeline->swept_at);
	objects_sweep(pipeline->objects);
}

struct error *pipeline_observe(struct pipeline *pipeline, const struct observation *observed)
{
	apply(pipeline, observed);
	if (observed->kind != OBSERVED_NOTHING)
		return NULL;
	if (observed->time >= pipeline->swept_at + SWEEP_INTERVAL) {
		if (pipeline->setup.capture.kind == CAPTURE_LIVE)
			processes_end_missing(&pipeline->processes, observed->time);
		waits_flush(&pipeline->waits, observed->time);
		sweep(pipeline);
		pipeline->swept_at = observed->time;
	}
	if (observed->time < pipeline->flushed_at + FLUSH_INTERVAL)
		return NULL;
	pipeline->flushed_at = observed->time;
	if (waits_are_few(&pipeline->waits))
		waits_flush(&pipeline->waits, observed->time);
	return writer_flush(pipeline->setup.writer);
}

void pipeline_end_waits(struct pipeline *pipeline, uint64_t time)
{
	waits_flush(&pipeline->waits, time);
}

void pipeline_end_period(struct pipeline *pipeline, uint64_t time)
{
	pipeline_end_waits(pipeline, time);
	vector_each (entry, &pipeline->processes.by_pid) {
		if (!entry->process->end)
			describe_process(pipeline, entry->process);
		entry->process->was_sampled = false;
		jits_add_late_names(pipeline->jits, entry->process);
	}
	writer_add(pipeline->setup.writer,
		   &(struct trace_end){ END_HAS_ELAPSED,
					.elapsed = time - pipeline->setup.run.start });
}

void pipeline_begin_period(struct pipeline *pipeline, const struct trace_run *run)
{
	pipeline->setup.run = *run;
	start_segment(pipeline);
	heap_carry_over(&pipeline->heap, &pipeline->processes, run->start);
}

struct error *pipeline_finish(struct pipeline *pipeline, const struct trace_end *end,
			      struct run_totals *totals)
{
	vector_each (entry, &pipeline->processes.by_pid) {
		if (!entry->process->end)
			on_process_end(pipeline, entry->process);
	}
	if (pipeline->walker.precise.cut_stacks)
		note(&pipeline->diagnostics, NOTE_WARNING,
		     "%s precise samples have no callers, as their address did not fit their "
		     "stack; an event without :p has them all",
		     units_count(pipeline->walker.precise.cut_stacks).text);
	if (end)
		writer_add(pipeline->setup.writer, end);
	totals->used_timers = strcmp(pipeline->setup.run.sampler ?: "", PTRACE_SAMPLER) == 0;
	totals->has_frequency = pipeline->setup.event_count && pipeline->setup.events[0].frequency;
	totals->rights = pipeline->setup.run.rights;
	totals->samples += pipeline->totals.samples;
	totals->complete_stacks += pipeline->totals.complete_stacks;
	totals->shortened_stacks += pipeline->totals.shortened_stacks;
	for (size_t kind = 0; kind < LOSS_KIND_LIMIT; kind++)
		totals->losses[kind] += pipeline->totals.losses[kind];
	return writer_flush(pipeline->setup.writer);
}
