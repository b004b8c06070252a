// A thread is idle if it spent nearly the whole run asleep, polling or awaiting a condition, and
// was seldom woken. One that is stuck on a lock has also hardly run, and must not be hidden, nor
// must the lock's holder. Locks and conditions both wait on a futex, so they are told apart by the
// function names on the stack. A wait that could be either counts as a lock.
#include "profile/idle_threads.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "profile/wait_lengths.h"

#define MIN_IDLE_SHARE 0.9 // Of the run.
#define MIN_WAITING_SHARE 0.99 // Of the time from its first wait to its last.
#define MIN_OTHER_SHARE 0.001 // The other threads' waits, against one idle thread's.

enum {
	MAX_WAITS_PER_SECOND = 25
};

enum sign {
	SIGN_OF_CONDITION = 1 << 0,
	SIGN_OF_LOCK = 1 << 1, // Which may be built on a condition.
};

struct span {
	uint64_t start, end; // `end` is 0 while it is empty.
};

struct thread_waits {
	struct span span;
	double total, idle, ready, count;
	bool is_stuck, has_blocked_others;
};

static unsigned signs_in_name(const char *name)
{
	static const char *const conditions[] = { "pthread_cond_", "runtime.notesleep",
						  "runtime.notetsleep", "Condvar" };
	static const char *const locks[] = { "mutex", "acquire", "Monitor::enter", "Unsafe_Park" };
	unsigned signs = 0;

	for (size_t i = 0; i < ARRAY_SIZE(conditions); i++)
		signs |= strstr(name, conditions[i]) ? SIGN_OF_CONDITION : 0;
	for (size_t i = 0; i < ARRAY_SIZE(locks); i++)
		signs |= strcasestr(name, locks[i]) ? SIGN_OF_LOCK : 0;
	if (strcasestr(name, "lock") && !strcasestr(name, "clock"))
		signs |= SIGN_OF_LOCK;
	return signs;
}

// Returns an array with the signs on each node's path, apart from those in a condition's own code.
static uint8_t *signs_by_node(const struct view *view)
{
	uint8_t *signs = mem_array(view->nodes.count, 1);
	AUTO(free) uint8_t *by_frame = mem_array(view->frames.count, 1);

	vector_each (frame, &view->frames) {
		unsigned own = signs_in_name(view_text(view, frame->plain_name));

		if (frame->key.kind != FRAME_KERNEL && frame->key.kind != FRAME_INLINED)
			by_frame[frame - view->frames.items] =
				own & SIGN_OF_CONDITION ? SIGN_OF_CONDITION : own;
	}
	for (size_t node = ROOT_NODE + 1; node < view->nodes.count; node++)
		signs[node] = signs[view->nodes.items[node].parent] |
			      by_frame[view->nodes.items[node].frame];
	return signs;
}

static void extend(struct span *span, const struct single_wait *wait)
{
	span->start = span->end ? MIN(span->start, wait->time) : wait->time;
	span->end = MAX(span->end, wait->time + wait->length);
}

static void add_wait(struct thread_waits *thread, const struct single_wait *wait, uint32_t kind,
		     unsigned signs, bool has_ended)
{
	double time = (double)wait->length * wait->stands_for;

	extend(&thread->span, wait);
	thread->total += time;
	thread->count += wait->stands_for;
	if (kind == WAIT_PREEMPTED)
		thread->ready += time;
	else if (kind == WAIT_LOCK ? signs == SIGN_OF_CONDITION
				   : kind != WAIT_DISK && kind != WAIT_LOST && kind != WAIT_OTHER)
		thread->idle += time;
	else
		thread->is_stuck |= !has_ended;
}

static bool is_idle(const struct thread_waits *thread, struct span run)
{
	double own_time = thread->span.end - thread->span.start;

	return !thread->is_stuck && !thread->has_blocked_others &&
	       thread->idle >= MIN_IDLE_SHARE * (run.end - run.start) &&
	       thread->idle + thread->ready >= MIN_WAITING_SHARE * own_time &&
	       thread->count <= MAX_WAITS_PER_SECOND * (1 + own_time / NS_PER_SECOND);
}

bool *find_idle_threads(const struct view *view, uint32_t event, size_t *count)
{
	const struct profile *profile = view->profile;
	bool *idle = mem_array(view->thread_count, sizeof(*idle));
	AUTO(free) struct thread_waits *threads = mem_array(view->thread_count, sizeof(*threads));
	AUTO(free) struct span *runs = mem_array(profile->runs.count, sizeof(*runs));
	AUTO(free) uint8_t *signs = signs_by_node(view);
	SCOPED(vector_free) single_wait_list waits = { 0 };
	double idle_time = 0, other_time = 0;

	waits_of_event(view, event, &waits);
	vector_each (wait, &waits) {
		const struct sample_key *key = &view_bucket_of(view, wait->bucket)->key;
		struct wait_detail detail = profile_wait_detail(profile, key);
		unsigned own_signs = signs[view->stack_nodes.items[key->stack]];

		extend(&runs[key->run], wait);
		add_wait(&threads[key->thread], wait, key->wait, own_signs,
			 detail.waker != WAKER_NOT_YET);
		if (key->wait == WAIT_LOCK && own_signs != SIGN_OF_CONDITION &&
		    detail.waker == WAKER_THREAD && detail.thread != NO_ID)
			threads[detail.thread].has_blocked_others = true;
	}
	*count = 0;
	for (uint32_t id = 0; id < view->thread_count; id++) {
		idle[id] = threads[id].count &&
			   is_idle(&threads[id], runs[profile->threads.items[id].key.run]);
		*count += idle[id];
		if (idle[id])
			idle_time += threads[id].idle;
		else
			other_time += threads[id].total;
	}
	if (other_time < MIN_OTHER_SHARE * idle_time / MAX(*count, 1)) {
		memset(idle, 0, view->thread_count * sizeof(*idle));
		*count = 0;
	}
	return idle;
}
