#include "record/sources/preload/inbox.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/param.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/task_probe.h"

struct error *inbox_open(struct inbox *inbox, struct region_settings settings)
{
	int segment = shmget(IPC_PRIVATE, sizeof(struct region), S_IRUSR | S_IWUSR);

	*inbox = (struct inbox){ .connection = { segment, clock_ns(CLOCK_REALTIME) } };
	if (segment < 0)
		return error_system(errno, "cannot make System V shared memory");
	struct region *region = shmat(segment, NULL, 0);
	int code = errno;

	// It then goes with its last user. Linux still lets new ones attach.
	shmctl(segment, IPC_RMID, NULL);
	if ((intptr_t)region == -1)
		return error_system(code, "cannot attach System V shared memory");
	settings.cookie = inbox->connection.cookie;
	settings.version = REGION_VERSION;
	settings.recorder = getpid();
	region->settings = settings;
	inbox->region = region;
	return NULL;
}

void inbox_wake_writers(struct inbox *inbox)
{
	struct region *region = inbox->region;

	region->rounds++;
	syscall(SYS_futex, &region->rounds, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void inbox_close(struct inbox *inbox)
{
	if (inbox->region) {
		inbox->region->is_closed = true;
		inbox_wake_writers(inbox);
		shmdt(TAKE(inbox->region));
	}
	vector_free(&inbox->ready);
	vector_free(&inbox->body);
	vector_free(&inbox->ranges);
}

static int compare_sequences(const void *left, const void *right)
{
	const struct ready_message *a = left, *b = right;

	return COMPARE(a->sequence, b->sequence);
}

// A message that is sent during the search is left for the next one, as the search may have passed
// the page of an earlier message.
void inbox_collect(struct inbox *inbox)
{
	struct region *region = inbox->region;

	inbox->wakeups = region->wakeups;

	uint64_t end_sequence = region->next_sequence;

	inbox->ready.count = inbox->next = 0;
	for (uint32_t page = 0; page < REGION_PAGES; page++) {
		if (region->states[page] != PAGE_MESSAGE)
			continue;
		uint64_t sequence = ((const struct message *)region->pages[page])->sequence;

		if (sequence < end_sequence || sequence >= region->next_sequence)
			vector_push(&inbox->ready, (struct ready_message){ sequence, page });
	}
	vector_sort(&inbox->ready, compare_sequences);
}

static uint64_t end_of(const struct memory_range *range)
{
	return range->start + range->bytes.size;
}

static void add_range(struct inbox *inbox, uint64_t address, size_t size)
{
	if (inbox->ranges.count && end_of(vector_last(&inbox->ranges)) == address)
		vector_last(&inbox->ranges)->bytes.size += size;
	else if (size)
		vector_push(&inbox->ranges, (struct memory_range){ address, { .size = size } });
}

// A page is freed as it is read, so a chain that loops ends.
static void take_body(struct inbox *inbox, uint32_t page)
{
	struct region *region = inbox->region;
	size_t offset = 0;

	inbox->body.count = inbox->ranges.count = 0;
	for (unsigned count = 0;
	     count < MAX_MESSAGE_PAGES && page < REGION_PAGES && region->states[page] == PAGE_BODY;
	     count++) {
		struct page_link link = *(volatile struct page_link *)&region->links[page];
		size_t size = MIN(link.size, REGION_PAGE_SIZE);

		buffer_append(&inbox->body, region->pages[page], size);
		add_range(inbox, link.address, size);
		region->states[page] = PAGE_FREE;
		page = link.next;
	}
	vector_push(&inbox->body, '\0');
	vector_each (range, &inbox->ranges) {
		range->bytes.data = inbox->body.items + offset;
		offset += range->bytes.size;
	}
}

static void end_round(struct inbox *inbox)
{
	struct region *region = inbox->region;

	region->next_page = 0;
	region->is_stalled = false;
	if (inbox->ready.count)
		inbox_wake_writers(inbox);
}

bool inbox_next(struct inbox *inbox, struct received_message *out)
{
	struct region *region = inbox->region;

	// Only now, as its writer may take this to mean that it has been dealt with.
	if (inbox->next)
		region->states[inbox->ready.items[inbox->next - 1].page] = PAGE_FREE;
	if (inbox->next == inbox->ready.count) {
		end_round(inbox);
		return false;
	}
	uint32_t page = inbox->ready.items[inbox->next++].page;

	memcpy(&out->message, region->pages[page], sizeof(out->message));
	out->message.name[TASK_NAME_SIZE - 1] = '\0';
	take_body(inbox, region->links[page].next);
	out->body = (struct bytes){ inbox->body.items, inbox->body.count - 1 };
	out->ranges = inbox->ranges.items;
	out->range_count = inbox->ranges.count;
	return true;
}

void inbox_wait(struct inbox *inbox, uint64_t timeout)
{
	struct timespec limit = timespec_of(timeout);

	syscall(SYS_futex, &inbox->region->wakeups, FUTEX_WAIT, inbox->wakeups, &limit, NULL, 0);
}

void inbox_wake(struct inbox *inbox)
{
	inbox->region->wakeups++;
	syscall(SYS_futex, &inbox->region->wakeups, FUTEX_WAKE, 1, NULL, NULL, 0);
}

void inbox_reclaim(struct inbox *inbox)
{
	for (uint32_t page = 0; page < REGION_PAGES; page++) {
		atomic_int *state = &inbox->region->states[page];
		int owner = *state;

		if (owner > 0 && task_is_gone(owner))
			atomic_compare_exchange_strong(state, &owner, PAGE_FREE);
	}
}
