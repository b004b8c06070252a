#include "record/perf/tracker.h"

#include "base/clock.h"
#include "record/perf/decode.h"
#include "record/procfs.h"

#define ARGUMENTS_PATIENCE (20 * NS_PER_MS)

static void on_record(void *context, struct bytes record)
{
	struct tracker *tracker = context;
	struct observation observed;

	if (!perf_record_decode(record, &tracker->attr, &observed))
		return;
	if (observed.kind == OBSERVED_MAPPING) {
		observed.mapping.fd = procfs_open_mapped_file(&observed);
	} else if (observed.kind == OBSERVED_LOSS) {
		observed.loss.kind = LOSS_RECORDS;
		tracker->lost += observed.loss.count;
	} else if (observed.kind == OBSERVED_NAME && observed.name.is_exec &&
		   tracker->keeps_arguments) {
		uint64_t give_up_at = clock_ns(CLOCK_MONOTONIC) + ARGUMENTS_PATIENCE;

		vector_push(&tracker->awaited,
			    (struct awaited_arguments){ observed.pid, give_up_at });
	}
	feed_add(tracker->feed, &observed);
}

// The kernel reports an exec before the new arguments are in place, so this may take a few tries.
static bool try_arguments(struct tracker *tracker, uint32_t pid)
{
	SCOPED(vector_free) byte_buffer words = { 0 };
	uint64_t before = clock_ns(CLOCK_MONOTONIC);

	procfs_read_arguments(pid, &words);
	if (words.count)
		feed_add(tracker->feed, &(struct observation){
						.kind = OBSERVED_ARGUMENTS,
						.pid = pid,
						.tid = pid,
						.time = clock_ns(CLOCK_MONOTONIC),
						.arguments = { buffer_bytes(&words), before },
					});
	return words.count;
}

static bool on_pass(void *context, uint64_t time)
{
	struct tracker *tracker = context;
	size_t kept = 0;

	vector_each (awaited, &tracker->awaited) {
		if (!try_arguments(tracker, awaited->pid) && time < awaited->give_up_at)
			tracker->awaited.items[kept++] = *awaited;
	}
	tracker->awaited.count = kept;
	feed_publish(tracker->feed, settled_time(time));
	return kept;
}

struct drain_handler tracker_init(struct tracker *tracker, struct feed *feed, bool keeps_arguments)
{
	*tracker = (struct tracker){ .feed = feed, .keeps_arguments = keeps_arguments };
	tracker->attr = (struct perf_event_attr){
		.size = sizeof(tracker->attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = true,
		.exclude_kernel = true,
		.mmap = true,
		.mmap2 = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
	};
	return (struct drain_handler){ tracker, on_record, on_pass };
}

void tracker_deinit(struct tracker *tracker)
{
	vector_free(&tracker->awaited);
}
