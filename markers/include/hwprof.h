/* hwprof.h: marks regions of a program for `hwprof stat -m`. Without it, the calls do nothing.
 *
 * Each thread is counted apart. Regions may nest, overlap and recurse. Misuse is reported by
 * hwprof, not to the caller. The calls keep errno, and are not for use in signal handlers. */
#ifndef HWPROF_H
#define HWPROF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Nonzero if regions are being counted. */
int hwprof_is_active(void);

/* A name has 1 to 127 bytes, and is copied. The thread that starts a region must stop it. */
void hwprof_region_start(const char *name);
void hwprof_region_stop(const char *name);

/* Forgets the calls that this thread has finished, as after a warm-up. */
void hwprof_region_reset(const char *name);

/* Gives the totals of the calls that this thread has finished, and up to `capacity` counts in the
 * order of hwprof's events: scaled if multiplexed, NaN if unknown. Returns the number of events,
 * or 0 with zero totals if the region is unknown. `calls` and `seconds` may be NULL. */
size_t hwprof_region_read(const char *name, uint64_t *calls, double *seconds, double *counts,
			  size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
