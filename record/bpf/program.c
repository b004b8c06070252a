#include "record/bpf/program.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/bpf_program.h"
#include "base/file.h"

enum {
	// The kernel's copy takes its whole size in the ring, and goes on past the stack's top. The
	// program's does neither, but costs more for each page. So they share the work.
	KERNEL_COPY = 16 << 10,
	STACKS_PER_RING = 2,
};

extern const struct bytes capture_bpf, waits_bpf;

// A tracepoint takes another type of program, which would run for every task on the machine.
static bool can_serve(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_STACK_USER && attr->sample_period &&
	       attr->type != PERF_TYPE_TRACEPOINT;
}

static void close_descriptors(struct capture_program *program)
{
	int *fds[] = { &program->fd,
		       &program->outputs,
		       &program->waits.leave,
		       &program->waits.wake,
		       &program->waits.resume,
		       &program->waits.map,
		       &program->waits.outputs,
		       &program->pythons };

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fd_close(fds[i]);
}

static enum trace_bpf load(struct capture_program *program, struct bytes object)
{
	SCOPED(fd_close) int control = -1;
	const struct bpf_wanted wanted[] = {
		{ "hwprof_capture", &program->fd },
		{ "outputs", &program->outputs },
		{ "control", &control },
		{ "pythons", &program->pythons },
		{ "hwprof_leave", &program->waits.leave },
		{ "hwprof_wake", &program->waits.wake },
		{ "hwprof_resume", &program->waits.resume },
		{ "waits", &program->waits.map },
		{ "wait_outputs", &program->waits.outputs },
		{ 0 },
	};

	for (size_t i = 0; wanted[i].name; i++)
		*wanted[i].fd = -1;
	int code = bpf_program_load(object, wanted);

	if (code)
		return code == ENOEXEC ? BPF_USE_NOT_BUILT
		       : code == EPERM ? BPF_USE_DENIED
				       : BPF_USE_UNSUPPORTED;
	program->control = mmap(NULL, sizeof(*program->control), PROT_READ | PROT_WRITE, MAP_SHARED,
				control, 0);
	if (program->control != MAP_FAILED)
		return BPF_USE_ACTIVE;
	program->control = NULL;
	close_descriptors(program);
	return BPF_USE_UNSUPPORTED;
}

enum trace_bpf capture_program_load(struct capture_program *program, struct capture_program *probed,
				    const struct record_settings *settings,
				    const struct record_plan *plan)
{
	bool copies_stacks = settings->call_graph == CALL_GRAPH_UNWIND;
	bool has_use = false, reads_counters = false;

	if (!copies_stacks && !settings->off_cpu)
		return BPF_USE_UNKNOWN;
	if (copies_stacks && settings->stack_copy && settings->stack_copy < MAX_STACK_COPY)
		return BPF_USE_NOT_ASKED;
	vector_each (event, &plan->events) {
		has_use |= can_serve(&event->attr);
		reads_counters |= event->attr.sample_type & PERF_SAMPLE_READ;
	}
	if (!has_use && !settings->off_cpu)
		return BPF_USE_TRACEPOINTS;
	enum trace_bpf use = BPF_USE_ACTIVE;

	if (probed->control && !settings->off_cpu) {
		*program = *probed;
		probed->control = NULL;
	} else {
		use = load(program, settings->off_cpu ? waits_bpf : capture_bpf);
	}
	// The counts of a skipped sample would go to the next, which may be in another function.
	if (program->control)
		program->control->may_skip_samples = !reads_counters;
	return copies_stacks ? use : BPF_USE_UNKNOWN;
}

const char *bpf_obstacle(struct capture_program *probed)
{
	enum trace_bpf use = load(probed, capture_bpf);

	return use == BPF_USE_ACTIVE	  ? NULL
	       : use == BPF_USE_DENIED	  ? "which this user may not load"
	       : use == BPF_USE_NOT_BUILT ? "which this hwprof was built without"
					  : "which this kernel does not support";
}

void capture_program_unload(struct capture_program *program)
{
	if (!program->control)
		return;
	munmap(TAKE(program->control), sizeof(*program->control));
	close_descriptors(program);
}

void capture_program_set_sizes(struct capture_program *program, uint32_t stack_copy,
			       size_t ring_size)
{
	program->control->kernel_copy = MIN(stack_copy, KERNEL_COPY);
	program->control->usual_copy = stack_copy;
	program->control->most_pages = ring_size / STACKS_PER_RING / CAPTURE_PAGE;
}

bool capture_program_serves(const struct capture_program *program,
			    const struct perf_event_attr *attr)
{
	return program->control && can_serve(attr);
}

uint32_t capture_program_kernel_copy(const struct capture_program *program,
				     const struct perf_event_attr *attr, uint32_t stack_copy)
{
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return 0;
	return capture_program_serves(program, attr) ? MIN(stack_copy, KERNEL_COPY) : stack_copy;
}

bool capture_program_attach(const struct capture_program *program, int event)
{
	return ioctl(event, PERF_EVENT_IOC_SET_BPF, program->fd) == 0;
}

bool capture_program_set_output(const struct capture_program *program, int cpu, int event)
{
	return bpf_map_update_elem(program->outputs, &cpu, &event, BPF_ANY) == 0;
}

// Its records begin and end as those of the sampled events do, since they share a ring.
struct perf_event_attr capture_output_attr(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_RAW,
		.sample_id_all = true,
	};
}
