#include "record/sources/perf/tracker.h"

#include "base/clock.h"
#include "os/procfs.h"
#include "record/sources/perf/decode.h"
#include "record/task_probe.h"

#define ARGUMENTS_TIMEOUT (20 * NS_PER_MS)

static void on_record(void *context, struct bytes record)
{
	struct tracker *tracker = context;
	struct observation observed;

	// In a container, processes from outside have no pid.
	if (!perf_record_decode(record, &tracker->attr, &observed) ||
	    (!observed.pid && observed.kind != OBSERVED_LOSS && observed.kind != OBSERVED_CGROUP))
		return;
	tracker->last_time = observed.time;
	if (observed.kind == OBSERVED_MAPPING) {
		observed.mapping.fd = recent_files_open(&tracker->files, &observed);
	} else if (observed.kind == OBSERVED_NAME && observed.name.is_exec &&
		   tracker->keeps_arguments) {
		uint64_t give_up_at = clock_ns(CLOCK_MONOTONIC) + ARGUMENTS_TIMEOUT;

		vector_push(&tracker->awaited,
			    (struct awaited_arguments){ observed.pid, give_up_at });
	}
	bpf_pythons_observe(&tracker->pythons, &observed);
	channel_pass_on(tracker->channel, &observed);
}

// The kernel's own report of a loss comes only with the next record, which may be never.
static void on_overflow(void *context)
{
	struct tracker *tracker = context;

	channel_pass_on(tracker->channel,
			&(struct observation){ OBSERVED_OVERFLOW, .time = tracker->last_time,
					       .overflow_end = clock_ns(CLOCK_MONOTONIC) });
}

// The kernel reports an exec before the new arguments are in place, so this may take a few tries.
static bool try_arguments(struct tracker *tracker, uint32_t pid)
{
	SCOPED(vector_free) byte_buffer words = { 0 };
	uint64_t before = clock_ns(CLOCK_MONOTONIC);

	procfs_read_arguments(pid, &words);
	if (words.count)
		channel_pass_on(tracker->channel,
				&(struct observation){
					.kind = OBSERVED_ARGUMENTS,
					.pid = pid,
					.tid = pid,
					.time = clock_ns(CLOCK_MONOTONIC),
					.arguments = { buffer_bytes(&words), before },
				});
	return words.count;
}

static int on_pass(void *context, uint64_t time)
{
	struct tracker *tracker = context;
	size_t kept = 0;

	vector_each (awaited, &tracker->awaited) {
		if (!task_is_gone(awaited->pid) && !try_arguments(tracker, awaited->pid) &&
		    time < awaited->give_up_at)
			tracker->awaited.items[kept++] = *awaited;
	}
	tracker->awaited.count = kept;
	recent_files_expire(&tracker->files, time);

	int sleep_ms = channel_publish(tracker->channel, time);

	return kept ? 1 : sleep_ms;
}

struct perf_event_attr tracker_dummy_attr(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = true,
		.exclude_kernel = true,
	};
}

struct drain_handler tracker_init(struct tracker *tracker, struct channel *channel,
				  const struct capture_program *program, bool keeps_arguments)
{
	struct perf_event_attr attr = tracker_dummy_attr();

	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = true;
	*tracker = (struct tracker){ .channel = channel,
				     .attr = attr,
				     .keeps_arguments = keeps_arguments,
				     .pythons.program = program };
	return (struct drain_handler){ tracker, on_record, on_pass, .on_overflow = on_overflow };
}

void tracker_deinit(struct tracker *tracker)
{
	vector_free(&tracker->awaited);
	recent_files_deinit(&tracker->files);
	bpf_pythons_deinit(&tracker->pythons);
}
