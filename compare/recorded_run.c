#include "compare/recorded_run.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "events/open.h"
#include "record/record.h"

struct command_watch {
	struct recorded_run *run;
	const struct run_state *state;
	int instructions;
};

// Only in user space: the kernel's count would include the sampling itself.
static int count_instructions(pid_t command)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = true,
		.enable_on_exec = true,
		.inherit = true,
		.exclude_kernel = true,
		.exclude_hv = true,
	};

	return event_open(&attr, command, -1, -1);
}

// A count that covers only part of the run is too rough for small changes, and is left unknown.
static double read_instructions(int fd)
{
	struct {
		uint64_t value, enabled, running;
	} reading;

	if (read(fd, &reading, sizeof(reading)) != sizeof(reading) || !reading.running ||
	    reading.running < reading.enabled / 1000 * 999)
		return NAN;
	return reading.value;
}

// The two runs meet twice: when both commands are ready, and when the first has started.
static struct error *on_command_held(void *context, struct run_state *state)
{
	struct command_watch *watch = context;
	const struct recorded_run *run = watch->run;

	watch->state = state;
	watch->instructions = count_instructions(state->launch.pid);
	if (run->cpus && sched_setaffinity(state->launch.pid, sizeof(*run->cpus), run->cpus))
		return error_advise(error_system(errno, "cannot choose the command's CPUs"),
				    "use --serial");
	if (run->start)
		pthread_barrier_wait(run->start);
	if (run->start && !run->starts_first)
		pthread_barrier_wait(run->start);
	return NULL;
}

static struct error *on_command_started(void *context)
{
	const struct command_watch *watch = context;

	if (watch->run->start && watch->run->starts_first)
		pthread_barrier_wait(watch->run->start);
	return NULL;
}

static struct error *on_command_ended(void *context)
{
	const struct command_watch *watch = context;
	const struct run_state *state = watch->state;
	const struct launch_result *result = &state->launch.result;

	watch->run->usage = (struct run_usage){
		.elapsed = state->timer.ended_at - state->launch.start,
		.cpu_time = result->user_time + result->system_time,
		.peak_memory = result->peak_memory,
		.page_faults = result->page_faults,
		.preemptions = result->preemptions,
		.instructions = read_instructions(watch->instructions),
	};
	return NULL;
}

static void keep_warning(void *context, enum note_kind kind, const char *text)
{
	struct recorded_run *run = context;

	if (kind == NOTE_WARNING && !run->warning[0])
		snprintf(run->warning, sizeof(run->warning), "%s", text);
}

int recorded_run_make(void *context)
{
	static const struct measurer_ops ops = { .open = on_command_held,
						 .launched = on_command_started,
						 .stop = on_command_ended };
	struct recorded_run *run = context;
	struct command_watch watch = { .run = run, .instructions = -1 };
	struct record_result result;

	run->settings.extra = (struct measurer){ &ops, &watch };

	AUTO(error_free)
	struct error *err =
		record(&run->settings, &(struct diagnostics){ keep_warning, run }, &result);

	if (err)
		snprintf(run->error, sizeof(run->error), "%s", err->message);
	run->status = result.status;
	fd_close(&watch.instructions);
	return err || result.status;
}
