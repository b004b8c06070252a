#include "record/sources/preload/omissions.h"

#include "base/clock.h"

static const char *const texts[OMISSION_LIMIT] = {
	[OMITTED_PRIVILEGED] =
		"is setuid, or otherwise privileged, so neither it nor what it starts "
		"is sampled; record it with sudo",
	[OMITTED_SECCOMP] = "has installed its own seccomp filter, which might forbid sampling, so "
			    "neither it nor what it starts is sampled from then on; `sudo hwprof "
			    "record --sampler perf` can",
	[OMITTED_DEBUGGED] = "has asked to be traced, and its debugger would stop at each sample, "
			     "so neither it nor what it starts is sampled from then on; `sudo "
			     "hwprof record --sampler perf` can",
	[OMITTED_PID_NAMESPACE] =
		"is in a pid namespace of its own, and is not sampled; run hwprof "
		"inside that namespace",
	[OMITTED_SIGNAL_LIMIT] =
		"has a thread that is not sampled, so that the program does not run "
		"out of timers and queued signals; raise `ulimit -i`",
	[OMITTED_LOCK_LIMIT] = "locks all its memory, and hwprof's does not fit in the limit, so "
			       "it is not sampled from then on; raise `ulimit -l` by 40 MiB",
	[OMITTED_NO_TIMER] =
		"has a thread that is not sampled, as the kernel has refused it a timer "
		"or memory; check `ulimit -v` and `ulimit -i`",
	[OMITTED_RECORDER_LATE] =
		"is not sampled: it needs the tracer, and started while hwprof was "
		"stopped or starved of CPU",
	[OMITTED_TRACER_REFUSED] =
		"is not sampled: it cannot take hwprof's library, so it needs the "
		"tracer",
	[OMITTED_UNSEEN_START] = "is not sampled: it was started in a way that hwprof's library "
				 "cannot follow; `sudo hwprof record --sampler perf` can",
	[OMITTED_UNSEEN_TIME] =
		"has spent time where hwprof's library cannot sample, in the ends of threads or in "
		"threads that pthread_create did not start; it is shown as [unknown]",
	[OMITTED_NO_LIBRARY] = "cannot load hwprof's library, so none of its allocations is seen, "
			       "nor those of what "
			       "it starts: it is static, written in Go, built for another C "
			       "library, run as another "
			       "user, or under a low `ulimit -v`",
	[OMITTED_OWN_ALLOCATOR] =
		"has a malloc of its own, so its allocations are not seen, only the memory that it "
		"maps; link the allocator dynamically",
	[OMITTED_PYTHON_POOLS] =
		"takes small objects from Python's pools, so only new pools are seen, and count "
		"for whoever needed one; record with PYTHONMALLOC=malloc to see each object",
	[OMITTED_RUNTIME_HEAP] = "keeps its objects in a heap of its own, so they are not seen, "
				 "only what the runtime "
				 "allocates and maps; use the runtime's heap profiler for them",
	[OMITTED_SANITIZER] = "is built with a sanitizer, which has its own allocator, so none of "
			      "its allocations is seen; record a build without it",
	[OMITTED_COSTLY_SAMPLES] =
		"is sampled less often while its stack is very deep, so as not to "
		"slow it; each sample then counts for more",
};

// No other sampler sees allocations, so these have no remedy to name.
static const char *const heap_texts[OMISSION_LIMIT] = {
	[OMITTED_PRIVILEGED] =
		"is setuid, or otherwise privileged, and ignores hwprof's library, so "
		"none of its allocations is seen; record a copy that is not",
	[OMITTED_SECCOMP] = "has installed its own seccomp filter, which might forbid sampling, so "
			    "nothing more is seen of it, and what it had allocated stays live",
	[OMITTED_DEBUGGED] =
		"has asked to be traced, and its debugger would stop at each CPU sample, "
		"so nothing more is seen of it; record the heap alone",
	[OMITTED_NO_TIMER] =
		"has a thread for which the kernel has refused hwprof a timer or memory, "
		"so samples may be missing; check `ulimit -v` and `ulimit -i`",
	[OMITTED_UNSEEN_START] =
		"was started in a way that hwprof's library cannot follow, so none "
		"of its allocations is seen; record it on its own",
};

const char *omission_text(enum omission omission)
{
	return texts[omission];
}

const char *omission_text_for_heap(enum omission omission)
{
	return heap_texts[omission] ?: texts[omission];
}

void omissions_warn(struct omissions *omissions, uint32_t omission, const char *program,
		    const char *detail)
{
	if (omission >= OMISSION_LIMIT || omissions->has_warned[omission])
		return;
	const char *reason =
		omissions->has_heap ? omission_text_for_heap(omission) : texts[omission];
	AUTO(free)
	char *text = mem_printf("%s %s%s%s", program, reason, detail ? ": " : "", detail ?: "");

	omissions->has_warned[omission] = true;
	producer_add(omissions->producer,
		     &(struct observation){ OBSERVED_WARNING, .time = clock_ns(CLOCK_MONOTONIC),
					    .warning = text });
}
