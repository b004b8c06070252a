#include "record/sources/perf/ring_set.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "events/open.h"

struct ring_set {
	size_t mapped_size;
	VECTOR(struct ring) rings;
	VECTOR(struct pollfd) watched; // Each ring's event, and last the request to stop.
	struct drain_handler handler;
	pthread_t thread;
	bool is_running;
};

static struct error *watch(struct ring_set *set, int fd)
{
	if (fd < 0)
		return error_system(errno, "cannot set up the rings");
	vector_push(&set->watched, (struct pollfd){ .fd = fd, .events = POLLIN });
	return NULL;
}

static struct error *add_ring(struct ring_set *set, int cpu, size_t wake_at)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = true,
		.exclude_kernel = true,
		.watermark = true,
		.wakeup_watermark = wake_at,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = event_open(&attr, 0, cpu, -1);

	TRY(watch(set, fd));
	void *memory = mmap(NULL, set->mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return error_system(errno, "cannot lock the rings in memory");
	ring_init(vector_push(&set->rings, (struct ring){ 0 }), memory);
	return NULL;
}

struct error *ring_set_create(const cpu_list *cpus, size_t size, size_t wake_at,
			      struct ring_set **out)
{
	AUTO(ring_set_destroy) struct ring_set *set = mem_zalloc(sizeof(*set));

	set->mapped_size = getpagesize() + size;
	vector_each (cpu, cpus)
		TRY(add_ring(set, *cpu, wake_at));
	TRY(watch(set, eventfd(0, EFD_CLOEXEC)));
	*out = TAKE(set);
	return NULL;
}

void ring_set_destroy(struct ring_set *set)
{
	if (!set)
		return;
	ring_set_stop(set);
	vector_each (ring, &set->rings) {
		munmap(ring->control, set->mapped_size);
		ring_deinit(ring);
	}
	vector_each (watched, &set->watched)
		fd_close(&watched->fd);
	vector_free(&set->rings);
	vector_free(&set->watched);
	free(set);
}

size_t ring_set_ring_size(const struct ring_set *set)
{
	return set->mapped_size - getpagesize();
}

bool ring_set_connect(struct ring_set *set, size_t index, int event)
{
	return ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, set->watched.items[index].fd) == 0;
}

static void *drain(void *argument)
{
	struct ring_set *set = argument;
	const struct drain_handler *handler = &set->handler;
	struct bytes record;

	// Among hundreds of busy threads, normal scheduling would let the rings overflow. Most
	// users may not ask for real-time priority, and then this does nothing.
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	for (int sleep_ms = 0; !vector_last(&set->watched)->revents;) {
		poll(set->watched.items, set->watched.count, sleep_ms);

		uint64_t start = clock_ns(CLOCK_MONOTONIC);
		bool has_found = false;

		vector_each (ring, &set->rings) {
			for (ring_begin(ring); ring_next(ring, &record); has_found = true)
				handler->on_record(handler->context, record);
			if (ring->was_full && handler->on_overflow)
				handler->on_overflow(handler->context);
		}
		sleep_ms = handler->on_pass(handler->context, start);
		if (has_found && handler->pause_ms)
			poll(NULL, 0, handler->pause_ms);
	}
	return NULL;
}

struct error *ring_set_start(struct ring_set *set, const struct drain_handler *handler)
{
	set->handler = *handler;
	int code = pthread_create(&set->thread, NULL, drain, set);

	set->is_running = !code;
	return code ? error_system(code, "cannot start a thread") : NULL;
}

void ring_set_stop(struct ring_set *set)
{
	if (!set->is_running)
		return;
	eventfd_write(vector_last(&set->watched)->fd, 1);
	pthread_join(set->thread, NULL);
	set->is_running = false;
}
