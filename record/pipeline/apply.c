// What each kind of observation does to the pipeline's state, and adds to the trace.
#include "record/pipeline/allocators.h"
#include "record/pipeline/data_names.h"
#include "record/pipeline/pipeline_state.h"

static void catch_up(struct pipeline *pipeline, struct task task, uint64_t time)
{
	if (mappings_catch_up(&pipeline->mappings, task, time))
		stack_builder_forget(&pipeline->stacks);
}

// Returns true if a mapping that the sample's walk has used was wrong, and has been corrected.
static bool correct_mappings(struct pipeline *pipeline, struct process *process,
			     const struct observation *observed)
{
	bool has_changed = mappings_check_used(&pipeline->mappings, process, observed);

	if (has_changed)
		stack_builder_forget(&pipeline->stacks);
	return has_changed;
}

// Into pipeline->walked. Starts again whenever a mapping had to be corrected.
static void walk_stack(struct pipeline *pipeline, struct process *process,
		       const struct observation *observed)
{
	do
		walker_walk(&pipeline->walker, process, observed, &pipeline->walked);
	while (correct_mappings(pipeline, process, observed));
}

static void add_sample(struct pipeline *pipeline, const struct observation *observed)
{
	const struct observed_sample *sample = &observed->sample;
	struct observed_member only = { sample->period, sample->event };
	const struct observed_member *members =
		sample->has_members ? (const void *)sample->members.data : &only;
	size_t count = sample->has_members ? sample->members.size / sizeof(only) : 1;
	struct process *process = processes_get(&pipeline->processes, observed->pid);

	walk_stack(pipeline, process, observed);

	struct trace_sample row =
		pipeline_describe_sample(pipeline, (struct task){ observed->pid, observed->tid },
					 observed->time, &pipeline->walked);

	row.cpu_plus_one = sample->cpu_plus_one;

	struct trace_sample sampled = row; // The others of its group were only read.

	sampled.fields = sample->fields;
	details_describe(&pipeline->details, &pipeline->stacks, process, observed, &sampled);
	for (size_t i = 0; i < count; i++) {
		struct trace_sample *member = members[i].event == sample->event ? &sampled : &row;

		member->event = members[i].event + 1;
		member->period = members[i].period;
		pipeline_write_sample(pipeline, member, pipeline->walked.root);
	}
}

static void add_allocation(struct pipeline *pipeline, const struct observation *observed)
{
	struct process *process = processes_get(&pipeline->processes, observed->pid);
	struct walked_stack *stack = &pipeline->walked;

	if (!heap_apply(&pipeline->heap, process, observed))
		return;
	walk_stack(pipeline, process, observed);
	allocators_drop_frames(process, &stack->frames);

	struct trace_sample row = pipeline_describe_sample(
		pipeline, (struct task){ observed->pid, observed->tid }, observed->time, stack);

	heap_add_block(&pipeline->heap, process, observed,
		       (struct heap_origin){
			       processes_thread(&pipeline->processes, observed->pid, observed->tid),
			       stack, row.thread, row.stack });
	pipeline_count_sample(pipeline, stack->root);
}

static void set_arguments(struct pipeline *pipeline, const struct observation *observed)
{
	struct process *process = processes_get(&pipeline->processes, observed->pid);
	struct bytes words = observed->arguments.words;

	if (process->start > observed->arguments.read_since || process->arguments.count)
		return;
	buffer_append(&process->arguments, words.data, words.size);
	process->segment = 0;
	pipeline_describe_process(pipeline, process);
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

void pipeline_apply(struct pipeline *pipeline, const struct observation *observed)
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
