// read() and close() are called through syscall(), so that a marker is no cancellation point.
#include "markers/counters.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// What SHARED_REGION_READ_FORMAT gives.
struct group_reading {
	uint64_t size, enabled, running;
	uint64_t values[SHARED_REGION_MAX_EVENTS];
};

static int open_event(struct shared_region_event event, int leader)
{
	event.attr.disabled = leader < 0;
	return syscall(SYS_perf_event_open, &event.attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

// An event that does not fit its group starts another.
static int open_in_group(struct thread_counters *counters, const struct shared_region_event *event,
			 size_t index)
{
	int fd;

	if (event->follows_leader && index && !counters->events[index - 1].error) {
		struct counter_group *group = &counters->groups[counters->group_count - 1];

		fd = open_event(*event, counters->events[group->first].fd);
		if (fd >= 0) {
			group->size++;
			return fd;
		}
	}
	fd = open_event(*event, -1);
	if (fd >= 0)
		counters->groups[counters->group_count++] = (struct counter_group){ index, 1 };
	return fd;
}

void thread_counters_open(const struct shared_region_event *events, size_t count,
			  struct thread_counters *out)
{
	out->event_count = count;
	for (size_t i = 0; i < count; i++) {
		if (events[i].is_skipped) {
			out->events[i].error = ENOENT;
			continue;
		}
		out->events[i].fd = open_in_group(out, &events[i], i);
		if (out->events[i].fd < 0)
			out->events[i].error = errno;
		else
			ioctl(out->events[i].fd, PERF_EVENT_IOC_ID, &out->events[i].id);
	}
	for (size_t i = 0; i < out->group_count; i++)
		ioctl(out->events[out->groups[i].first].fd, PERF_EVENT_IOC_ENABLE, 0);
}

// A program may close every descriptor and reuse the numbers. Its files must then be left alone.
static bool is_still_ours(const struct thread_counters *counters, size_t index)
{
	uint64_t id = 0;

	return !counters->events[index].error &&
	       !ioctl(counters->events[index].fd, PERF_EVENT_IOC_ID, &id) &&
	       id == counters->events[index].id;
}

static int read_group(const struct thread_counters *counters, struct counter_group group,
		      struct group_reading *out)
{
	long size;

	if (!is_still_ours(counters, group.first))
		return EBADF;
	size = syscall(SYS_read, counters->events[group.first].fd, out, sizeof(*out));
	if (size <= 0)
		return size ? errno : EBUSY; // A pinned event that lost its counter reads as empty.
	return out->size == group.size ? 0 : EBADF;
}

void thread_counters_read(const struct thread_counters *counters, struct shared_region_count *out)
{
	struct group_reading reading = { 0 };

	for (size_t i = 0; i < counters->event_count; i++)
		out[i] = (struct shared_region_count){ .error = counters->events[i].error };
	for (size_t i = 0; i < counters->group_count; i++) {
		struct counter_group group = counters->groups[i];
		int error = read_group(counters, group, &reading);

		for (size_t member = 0; member < group.size; member++) {
			out[group.first + member] = (struct shared_region_count){
				.value = reading.values[member],
				.enabled = reading.enabled,
				.running = reading.running,
				.error = error,
			};
		}
	}
}

void thread_counters_close(const struct thread_counters *counters)
{
	for (size_t i = 0; i < counters->event_count; i++) {
		if (is_still_ours(counters, i))
			syscall(SYS_close, counters->events[i].fd);
	}
}
