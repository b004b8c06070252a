#include "record/sources/perf/kernel_clock.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "events/open.h"
#include "record/sources/perf/ring.h"
#include "record/sources/perf/tracker.h"

// An event that is told of every mapping is told of its own ring's, and when that was made.
uint64_t kernel_clock_ns(void)
{
	struct perf_event_attr attr = tracker_dummy_attr();
	size_t size = 2 * sysconf(_SC_PAGESIZE);
	uint64_t time = 0;
	struct bytes record;
	struct ring ring;

	attr.mmap_data = true;
	SCOPED(fd_close) int fd = event_open(&attr, 0, -1, -1);
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return 0;
	ring_init(&ring, memory);
	ring_begin(&ring);
	if (ring_next(&ring, &record)) // Its time comes last.
		memcpy(&time, record.data + record.size - sizeof(time), sizeof(time));
	ring_deinit(&ring);
	munmap(memory, size);
	return time;
}
