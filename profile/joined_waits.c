#include "profile/joined_waits.h"

struct joined_wait {
	uint64_t key; // Its pid and tid.
	bool is_open;
	struct wait_piece whole;
};

struct joined_waits {
	INTERN(struct joined_wait) by_task;
};

static uint64_t task_of(const struct profile *profile, uint32_t thread)
{
	const struct profile_thread *row = &profile->threads.items[thread];

	return (uint64_t)row->key.pid << 32 | row->key.tid;
}

uint64_t joined_wait_so_far(const struct profile *profile, uint32_t thread, uint64_t start)
{
	const struct joined_waits *waits = profile->joined_waits;
	uint32_t id = waits ? intern_find(&waits->by_task, task_of(profile, thread)) : NO_ID;
	const struct joined_wait *wait = id == NO_ID ? NULL : &waits->by_task.items[id];

	return wait && wait->is_open && wait->whole.start + wait->whole.length == start
		       ? wait->whole.length
		       : 0;
}

static void end_wait(struct profile *profile, struct joined_wait *wait)
{
	struct wait_piece *whole = &wait->whole;

	if (wait->is_open && whole->is_chosen && whole->selected_length) {
		uint32_t bucket = buckets_add(&profile->buckets, &whole->key);

		weight_add(&profile->buckets.items[bucket].weight,
			   (struct weight){ .samples = 1, .period = whole->selected_length });
		vector_push(&profile->samples,
			    (struct profile_sample){ whole->selected_start, whole->selected_length,
						     bucket, .stands_for = 1 });
	}
	wait->is_open = false;
}

void joined_waits_add(struct profile *profile, struct wait_piece piece)
{
	bool continues = joined_wait_so_far(profile, piece.key.thread, piece.start);

	if (!profile->joined_waits)
		profile->joined_waits = mem_zalloc(sizeof(*profile->joined_waits));

	struct joined_wait *wait =
		intern_item(&profile->joined_waits->by_task, task_of(profile, piece.key.thread));

	if (continues && wait->whole.key.event == piece.key.event) {
		profile->events.items[piece.key.event].total.samples--;
		piece.start = wait->whole.start;
		piece.length += wait->whole.length;
		if (wait->whole.selected_length)
			piece.selected_start = wait->whole.selected_start;
		piece.selected_length += wait->whole.selected_length;
	} else {
		end_wait(profile, wait);
	}
	wait->whole = piece;
	wait->is_open = true;
	if (piece.is_last)
		end_wait(profile, wait);
}

void joined_waits_finish(struct profile *profile)
{
	AUTO(free) struct joined_waits *waits = TAKE(profile->joined_waits);

	if (!waits)
		return;
	vector_each (wait, &waits->by_task)
		end_wait(profile, wait);
	intern_free(&waits->by_task);
}
