#include "record/sources/perf/ring_set.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "events/open.h"

enum {
	WAKERS_AT_ONCE = 64
};

struct mapped_ring {
	int fd;
	struct ring ring;
};

struct ring_set {
	bool is_eager;
	int epoll, doorbell; // The second wakes the thread to stop.
	pthread_mutex_t lock; // Guards the rings.
	VECTOR(struct mapped_ring) rings;
	struct drain_handler handler;
	pthread_t thread;
	bool is_running;
	atomic_bool should_stop;
};

static struct error *watch(const struct ring_set *set, int fd)
{
	if (fd < 0 ||
	    epoll_ctl(set->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }))
		return error_system(errno, "cannot set up the rings");
	return NULL;
}

struct error *ring_set_create(bool is_eager, struct ring_set **out)
{
	AUTO(ring_set_destroy) struct ring_set *set = mem_zalloc(sizeof(*set));

	set->is_eager = is_eager;
	set->epoll = epoll_create1(EPOLL_CLOEXEC);
	set->doorbell = set->epoll < 0 ? -1 : eventfd(0, EFD_CLOEXEC);
	pthread_mutex_init(&set->lock, NULL);
	TRY(watch(set, set->doorbell));
	*out = TAKE(set);
	return NULL;
}

static void unmap(struct mapped_ring *mapped)
{
	munmap(mapped->ring.control, getpagesize() + mapped->ring.size);
	ring_deinit(&mapped->ring);
	fd_close(&mapped->fd);
}

void ring_set_destroy(struct ring_set *set)
{
	if (!set)
		return;
	ring_set_stop(set);
	vector_each (mapped, &set->rings)
		unmap(mapped);
	vector_free(&set->rings);
	fd_close(&set->epoll);
	fd_close(&set->doorbell);
	free(set);
}

void ring_set_lock(struct ring_set *set)
{
	pthread_mutex_lock(&set->lock);
}

void ring_set_unlock(struct ring_set *set)
{
	pthread_mutex_unlock(&set->lock);
}

struct error *ring_set_add(struct ring_set *set, int cpu, size_t size, int *out)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = true,
		.exclude_kernel = true,
		.watermark = true,
		.wakeup_watermark = set->is_eager ? 1 : size / 4,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	SCOPED(fd_close) int fd = event_open(&attr, 0, cpu, -1);

	if (fd < 0)
		return error_system(errno, "cannot set up the rings");
	void *memory = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return error_system(errno, "cannot lock the rings in memory");
	struct mapped_ring mapped = { .fd = fd_take(&fd) };

	ring_init(&mapped.ring, memory);
	ring_set_lock(set);
	vector_push(&set->rings, mapped);
	ring_set_unlock(set);
	TRY(watch(set, mapped.fd));
	*out = mapped.fd;
	return NULL;
}

bool ring_set_remove(struct ring_set *set, int fd)
{
	struct mapped_ring *mapped = set->rings.items;

	while (mapped->fd != fd)
		mapped++;
	ring_set_lock(set);
	ring_begin(&mapped->ring);

	bool is_empty = mapped->ring.head == mapped->ring.tail;

	if (is_empty) {
		unmap(mapped);
		*mapped = set->rings.items[--set->rings.count];
	}
	ring_set_unlock(set);
	return is_empty;
}

// Returns whether there were any.
static bool pass_records_on(struct ring_set *set)
{
	const struct drain_handler *handler = &set->handler;
	bool has_found = false;
	struct bytes record;

	ring_set_lock(set);
	vector_each (mapped, &set->rings) {
		for (ring_begin(&mapped->ring); ring_next(&mapped->ring, &record); has_found = true)
			handler->on_record(handler->context, record);
		if (mapped->ring.was_full && handler->on_overflow)
			handler->on_overflow(handler->context);
	}
	ring_set_unlock(set);
	return has_found;
}

static void *drain(void *argument)
{
	struct ring_set *set = argument;
	const struct drain_handler *handler = &set->handler;
	struct epoll_event wakers[WAKERS_AT_ONCE];
	int sleep_ms = 0;

	// Among hundreds of busy threads, normal scheduling would let the rings overflow. Most
	// users may not ask for real-time priority, and then this does nothing.
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	for (bool is_last = false; !is_last;) {
		epoll_wait(set->epoll, wakers, WAKERS_AT_ONCE, sleep_ms);
		is_last = set->should_stop;

		uint64_t start = clock_ns(CLOCK_MONOTONIC);
		bool has_found = pass_records_on(set);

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
	set->should_stop = true;
	eventfd_write(set->doorbell, 1);
	pthread_join(set->thread, NULL);
	set->is_running = false;
}
