#include "record/perf/sampler.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/intern.h"
#include "base/units.h"
#include "events/open.h"
#include "record/perf/counters.h"
#include "record/perf/decode.h"
#include "record/perf/tracker.h"

enum {
	RING_SPAN_MS = 100, // How long the draining thread may be kept off the CPU without a loss.
	SAMPLE_OVERHEAD = 512,
	LEAST_SAMPLES_PER_RING = 16,
	SMALLEST_RING = 64 << 10,
	USUAL_RING = 512 << 10,
	LARGEST_RING = 32 << 20,
	ALL_RINGS = 512 << 20,
	TRACKER_RING = 256 << 10,
	RATE_OF_A_PERIOD = 4000, // A guess, where the rate depends on the program.
};

struct opened_event {
	int fd;
	bool is_tracker;
};

struct sampler {
	const struct plan *plan;
	cpu_list cpus;
	uint32_t stack_copy;
	struct ring_set *sample_rings, *tracker_rings;
	VECTOR(struct opened_event) opened;
	event_id_table ids;

	struct feed *feed;
	uint64_t lost;
	struct tracker tracker;
};

static size_t power_of_two_from(uint64_t least)
{
	size_t size = getpagesize();

	while (size < least)
		size *= 2;
	return size;
}

static size_t wanted_ring_size(const struct sampler *sampler,
			       const struct record_settings *settings)
{
	uint64_t rate = 0;

	if (settings->ring_size)
		return power_of_two_from(MAX(settings->ring_size, SMALLEST_RING));
	vector_each (event, &sampler->plan->events)
		rate += event->attr.freq ? event->attr.sample_freq : RATE_OF_A_PERIOD;
	uint64_t needed = rate * (sampler->stack_copy + SAMPLE_OVERHEAD) * RING_SPAN_MS / 1000;
	uint64_t allowed = MIN(LARGEST_RING, ALL_RINGS / 2 / sampler->cpus.count);

	return power_of_two_from(MAX(MIN(needed, allowed), USUAL_RING));
}

static struct error *try_rings(struct sampler *sampler, size_t size)
{
	AUTO(ring_set_destroy) struct ring_set *for_tracker = NULL;

	TRY(ring_set_create(&sampler->cpus, power_of_two_from(MIN(size / 2, TRACKER_RING)), 1,
			    &for_tracker));
	TRY(ring_set_create(&sampler->cpus, size, size / 4, &sampler->sample_rings));
	sampler->tracker_rings = TAKE(for_tracker);
	return NULL;
}

// Halves the rings until this user may lock them, and shrinks the stack copy with them.
static struct error *create_rings(struct sampler *sampler, size_t size, const struct notes *notes)
{
	struct error *err;

	while ((err = try_rings(sampler, size))) {
		if (err->code != EPERM && err->code != ENOMEM)
			return err;
		if (size <= SMALLEST_RING)
			return error_advise(
				err, "raise `ulimit -l`, or end this user's other recordings");
		error_free(err);
		size /= 2;
	}
	if (sampler->stack_copy > size / LEAST_SAMPLES_PER_RING) {
		sampler->stack_copy = size / LEAST_SAMPLES_PER_RING;
		note(notes, NOTE_INFO,
		     "with rings of %s, stacks deeper than %s will be truncated; "
		     "a higher `ulimit -l` or -m allows more",
		     units_size(size).text, units_size(sampler->stack_copy).text);
	}
	return NULL;
}

static int open_counting_losses(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	attr->read_format = PERF_FORMAT_LOST;
	int fd = event_open(attr, pid, cpu, -1);

	if (fd >= 0 || errno != EINVAL)
		return fd;
	attr->read_format = 0; // Before Linux 6.0.
	return event_open(attr, pid, cpu, -1);
}

// An inherited event can only be mapped per CPU. `index` is in the plan, or past it for the
// tracker.
static struct error *open_on_each_cpu(struct sampler *sampler, size_t index, pid_t pid)
{
	bool is_tracker = index == sampler->plan->events.count;
	const struct event *event = is_tracker ? NULL : &sampler->plan->events.items[index];
	struct perf_event_attr attr = is_tracker ? sampler->tracker.attr : event->attr;

	attr.disabled = attr.enable_on_exec = attr.inherit = attr.use_clockid = true;
	attr.clockid = CLOCK_MONOTONIC;
	attr.sample_stack_user = is_tracker ? 0 : sampler->stack_copy;
	for (size_t i = 0; i < sampler->cpus.count; i++) {
		int fd = open_counting_losses(&attr, pid, sampler->cpus.items[i]);
		uint64_t id = 0;

		if (fd < 0)
			return event_refusal(errno, is_tracker ? "process tracking" : event->name,
					     &attr);
		vector_push(&sampler->opened, (struct opened_event){ fd, is_tracker });
		TRY(ring_set_connect(is_tracker ? sampler->tracker_rings : sampler->sample_rings, i,
				     fd));
		ioctl(fd, PERF_EVENT_IOC_ID, &id);
		if (!is_tracker)
			intern_item(&sampler->ids, id)->index = index;
	}
	return NULL;
}

static void on_record(void *context, struct bytes record)
{
	struct sampler *sampler = context;
	const struct event *events = sampler->plan->events.items;
	uint32_t id = intern_find(&sampler->ids, perf_record_id(record, &events[0].attr));
	uint32_t index = id == INTERN_NONE ? 0 : sampler->ids.items[id].index;
	struct observation observed;

	if (!perf_record_decode(record, &events[index].attr, &observed))
		return;
	if (observed.kind == OBSERVED_SAMPLE)
		observed.sample.event = index;
	if (observed.kind == OBSERVED_LOSS && observed.loss.kind == LOSS_SAMPLES)
		sampler->lost += observed.loss.count;
	feed_add(sampler->feed, &observed);
}

static bool on_pass(void *context, uint64_t time)
{
	struct sampler *sampler = context;

	feed_publish(sampler->feed, settled_time(time));
	return false;
}

struct error *sampler_start(const struct record_settings *settings, const struct plan *plan,
			    pid_t pid, struct queue *queue, const struct notes *notes,
			    struct sampler **out)
{
	AUTO(sampler_destroy) struct sampler *sampler = mem_zalloc(sizeof(*sampler));
	struct drain_handler tracking =
		tracker_init(&sampler->tracker, queue_add_feed(queue), !settings->omit_arguments);

	sampler->plan = plan;
	sampler->feed = queue_add_feed(queue);
	if (settings->call_graph == CALL_GRAPH_UNWIND)
		sampler->stack_copy = settings->stack_copy ? settings->stack_copy : MAX_STACK_COPY;
	TRY(cpus_online(&sampler->cpus));
	TRY(create_rings(sampler, wanted_ring_size(sampler, settings), notes));
	for (size_t index = 0; index <= plan->events.count; index++)
		TRY(open_on_each_cpu(sampler, index, pid));
	TRY(ring_set_start(sampler->tracker_rings, &tracking));
	TRY(ring_set_start(sampler->sample_rings,
			   &(struct drain_handler){ sampler, on_record, on_pass }));
	*out = TAKE(sampler);
	return NULL;
}

void sampler_destroy(struct sampler *sampler)
{
	if (!sampler)
		return;
	vector_each (event, &sampler->opened)
		fd_close(&event->fd);
	ring_set_destroy(sampler->sample_rings);
	ring_set_destroy(sampler->tracker_rings);
	tracker_deinit(&sampler->tracker);
	vector_free(&sampler->cpus);
	vector_free(&sampler->opened);
	intern_free(&sampler->ids);
	free(sampler);
}

uint32_t sampler_stack_copy(const struct sampler *sampler)
{
	return sampler->stack_copy;
}

void sampler_disable(const struct sampler *sampler)
{
	vector_each (event, &sampler->opened)
		ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
}

// The kernel reports a loss along with the next record, so a loss at the very end is only counted.
static void close_feed(struct sampler *sampler, bool is_tracker)
{
	struct feed *feed = is_tracker ? sampler->tracker.feed : sampler->feed;
	uint64_t reported = is_tracker ? sampler->tracker.lost : sampler->lost, counted = 0;

	vector_each (event, &sampler->opened) {
		struct {
			uint64_t value, lost;
		} reading = { 0 };

		if (event->is_tracker == is_tracker &&
		    read(event->fd, &reading, sizeof(reading)) > 0)
			counted += reading.lost;
	}
	if (counted > reported)
		feed_add(feed, &(struct observation){
				       .kind = OBSERVED_LOSS,
				       .time = clock_ns(CLOCK_MONOTONIC),
				       .loss = { is_tracker ? LOSS_RECORDS : LOSS_SAMPLES,
						 counted - reported },
			       });
	feed_close(feed);
}

void sampler_finish(struct sampler *sampler)
{
	sampler_disable(sampler);
	ring_set_stop(sampler->sample_rings);
	ring_set_stop(sampler->tracker_rings);
	close_feed(sampler, false);
	close_feed(sampler, true);
}
