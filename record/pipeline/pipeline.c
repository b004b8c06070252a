#include "record/pipeline/pipeline.h"

#include "base/clock.h"
#include "base/units.h"
#include "record/pipeline/pipeline_state.h"
#include "unwind/analysis/instruction.h"

#define FLUSH_INTERVAL (900 * NS_PER_MS) // With the queue's delay, once a second.
#define SWEEP_INTERVAL (5 * NS_PER_SECOND) // Also how long what has ended is remembered.

enum {
	DEFAULT_SEGMENT_SIZE = 1 << 20
};

static void keep_note(void *context, enum note_kind kind, const char *text)
{
	struct pipeline *pipeline = context;

	if (kind == NOTE_WARNING)
		writer_add(pipeline->setup.writer, &(struct trace_note){ text });
	note(pipeline->setup.diagnostics, kind, "%s", text);
}

// A system-wide trace describes only the processes that were sampled.
void pipeline_describe_process(struct pipeline *pipeline, struct process *process)
{
	if (process->was_sampled || !(pipeline->setup.run.flags & RUN_SYSTEM_WIDE))
		trace_tables_process(pipeline->tables, process);
}

static void on_process_end(void *context, struct process *process)
{
	struct pipeline *pipeline = context;

	pipeline_describe_process(pipeline, process);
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

struct trace_sample pipeline_describe_sample(struct pipeline *pipeline, struct task task,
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

void pipeline_count_sample(struct pipeline *pipeline, enum trace_root root)
{
	pipeline->totals.samples++;
	pipeline->totals.complete_stacks += root == ROOT_COMPLETE;
	pipeline->totals.shortened_stacks += root == ROOT_OVERLOAD;
	pipeline->has_failed_stacks |= root == ROOT_UNWIND_FAILED;
}

void pipeline_write_sample(struct pipeline *pipeline, const struct trace_sample *row,
			   enum trace_root root)
{
	writer_add(pipeline->setup.writer, row);
	pipeline_count_sample(pipeline, root);
}

static struct trace_sample describe_wait(void *pipeline, struct task task, uint64_t time,
					 const struct walked_stack *stack)
{
	return pipeline_describe_sample(pipeline, task, time, stack);
}

static void write_wait(void *context, struct trace_sample *row, enum trace_root root, bool is_new)
{
	struct pipeline *pipeline = context;

	row->event = pipeline->off_cpu_event + 1;
	if (is_new)
		pipeline_write_sample(pipeline, row, root);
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
	pipeline_apply(pipeline, observed);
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
			pipeline_describe_process(pipeline, entry->process);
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

static void warn_of_missing_decoder(const struct pipeline *pipeline)
{
	const struct decoder_type *type = pipeline->walker.code.arch->decoder;
	void *decoder = type->create();

	if (decoder)
		type->destroy(decoder);
	else
		note(&pipeline->diagnostics, NOTE_WARNING,
		     "code without unwind data cannot be followed without the library %s; install "
		     "it",
		     type->library);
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
	if (pipeline->has_failed_stacks)
		warn_of_missing_decoder(pipeline);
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
