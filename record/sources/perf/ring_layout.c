#include "record/sources/perf/ring_layout.h"

#include <sys/param.h>

enum {
	SMALLEST_OTHER_RING = 16 << 10,
	LARGEST_STANDBY = USUAL_RING / 2,
	ALL_STANDBYS = 4 << 20,
	// A ring that comes late misses a sample or two, which is not worth saving less than this.
	NOTABLE_SAVING = 16 << 20,
};

static uint64_t cost_of(const struct ring_request *request, struct ring_sizes sizes)
{
	return sizes.samples + request->page +
	       (1 + request->has_switches) * (sizes.others + request->page);
}

// The other records are a thousandth of the size of a sample with its stack, so when the recorder
// is held up, their rings are the last to fill.
static struct ring_sizes usual_sizes(const struct ring_request *request, size_t samples)
{
	size_t others = MIN(samples / 2, MAX(samples / 16, USUAL_RING / 2));

	return (struct ring_sizes){ samples, MAX(others, request->page) };
}

// The other rings shrink before stacks are cut.
static bool shrink(const struct ring_request *request, struct ring_sizes *sizes)
{
	if (sizes->samples <= USUAL_RING && sizes->others > MAX(SMALLEST_OTHER_RING, request->page))
		sizes->others /= 2;
	else if (sizes->samples > MAX(SMALLEST_RING, request->page))
		*sizes = usual_sizes(request, sizes->samples / 2);
	else
		return false;
	return true;
}

static size_t standby_size(const struct ring_request *request, size_t cpus)
{
	for (size_t size = LARGEST_STANDBY; size >= MAX(SMALLEST_OTHER_RING / 2, request->page);
	     size /= 2) {
		if (cpus * (size + request->page) <= MIN(request->allowance / 2, ALL_STANDBYS))
			return size;
	}
	return 0;
}

// `cpus` is how many have rings at once.
static bool fit(const struct ring_request *request, enum ring_coverage coverage, size_t cpus,
		struct ring_layout *out)
{
	size_t others = request->online - (coverage == RINGS_ON_BUSY_CPUS ? 0 : cpus);
	struct ring_sizes sizes = usual_sizes(request, request->wanted);
	struct ring_sizes modest = { MIN(request->wanted, USUAL_RING),
				     MAX(2 * SMALLEST_OTHER_RING, request->page) };

	*out = (struct ring_layout){ coverage, .standby = standby_size(request, others),
				     .most_cpus = coverage == RINGS_ON_BUSY_CPUS
							  ? cpus
							  : request->online };
	do {
		// Where it cuts no stacks, room is left for the target to move.
		bool has_reserve = others && sizes.samples > USUAL_RING;

		out->first = out->later = sizes;
		out->cost = cpus * cost_of(request, sizes) +
			    (out->standby ? others * (out->standby + request->page) : 0);
		// With no room to spread, a program can at least have the kernel's own allowance.
		if (coverage == RINGS_ON_USABLE_CPUS && sizes.samples > USUAL_RING &&
		    request->online * cost_of(request, sizes) > request->allowance)
			out->later = modest;
		if (out->cost + has_reserve * cost_of(request, modest) <= request->allowance)
			return true;
	} while (shrink(request, &sizes));
	return false;
}

bool ring_layout_plan(const struct ring_request *request, struct ring_layout *out)
{
	size_t unused = request->online - request->usable;
	size_t share = howmany(request->online, request->ranks) + 1; // One more, to move to.

	if (request->ranks == 1 && unused * request->wanted <= NOTABLE_SAVING &&
	    fit(request, RINGS_ON_ALL_CPUS, request->online, out) &&
	    (!unused || out->first.samples >= MIN(request->wanted, USUAL_RING)))
		return true;

	bool fits = fit(request, unused ? RINGS_ON_USABLE_CPUS : RINGS_ON_ALL_CPUS, request->usable,
			out);

	// Ranks that share CPUs cannot each be on all of them.
	if (share < request->usable &&
	    (!fits || out->first.samples < MIN(request->wanted, USUAL_RING)))
		return fit(request, RINGS_ON_BUSY_CPUS, share, out);
	return fits;
}
