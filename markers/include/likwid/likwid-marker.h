/* likwid-marker.h: likwid's marker macros, on top of libhwprof. They are empty unless
 * LIKWID_PERFMON is defined. */
#ifndef HWPROF_LIKWID_MARKER_H
#define HWPROF_LIKWID_MARKER_H

/* hwprof sets up at first use, counts all events at once and needs no closing. */
#define LIKWID_MARKER_INIT ((void)0)
#define LIKWID_MARKER_THREADINIT ((void)0)
#define LIKWID_MARKER_REGISTER(tag) ((void)0)
#define LIKWID_MARKER_SWITCH ((void)0)
#define LIKWID_MARKER_WRITE_FILE(path) ((void)0)
#define LIKWID_MARKER_CLOSE ((void)0)

#ifdef LIKWID_PERFMON

#include <hwprof.h>
#include <limits.h>

/* `event_count` is the room in `counts` on the way in, and how much was used on the way out. */
static __inline__ void hwprof_likwid_get(const char *tag, int *event_count, double *counts,
					 double *seconds, int *calls)
{
	size_t room = event_count && counts && *event_count > 0 ? *event_count : 0;
	uint64_t all_calls;
	size_t known = hwprof_region_read(tag, &all_calls, seconds, counts, room);

	if (event_count)
		*event_count = (int)(known < room ? known : room);
	if (calls)
		*calls = all_calls < INT_MAX ? (int)all_calls : INT_MAX;
}

#define LIKWID_MARKER_START(tag) hwprof_region_start(tag)
#define LIKWID_MARKER_STOP(tag) hwprof_region_stop(tag)
#define LIKWID_MARKER_RESET(tag) hwprof_region_reset(tag)
#define LIKWID_MARKER_GET(tag, event_count, counts, seconds, calls) \
	hwprof_likwid_get(tag, event_count, counts, seconds, calls)

#else

#define LIKWID_MARKER_START(tag) ((void)0)
#define LIKWID_MARKER_STOP(tag) ((void)0)
#define LIKWID_MARKER_RESET(tag) ((void)0)
#define LIKWID_MARKER_GET(tag, event_count, counts, seconds, calls) ((void)0)

#endif
#endif
