#include "preload/message.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>

void message_wake_recorder(void)
{
	library.region->wakeups++;
	KERNEL(futex, (long)&library.region->wakeups, FUTEX_WAKE, 1);
}

// The search goes once through the pages between two visits of the recorder, so a full region is
// found to be full at once.
static uint32_t claim_page(pid_t owner)
{
	struct region *region = library.region;

	while (region->next_page < REGION_PAGES) {
		uint32_t page = region->next_page++;

		if (page == REGION_PAGES / 4)
			message_wake_recorder();
		if (page < REGION_PAGES &&
		    atomic_compare_exchange_strong(&region->states[page], &(int){ PAGE_FREE },
						   owner)) {
			region->links[page] = (struct page_link){ .next = NO_PAGE };
			return page;
		}
	}
	return NO_PAGE;
}

void message_count_drop(enum message_kind kind)
{
	struct region *region = library.region;

	if (kind == MESSAGE_SAMPLE || kind == MESSAGE_ALLOCATED || kind == MESSAGE_MAPPED)
		region->dropped_samples++;
	else if (kind == MESSAGE_FREED || kind == MESSAGE_UNMAPPED)
		region->dropped_frees++;
	else
		region->dropped_others++;
}

struct message_writer message_begin(enum message_kind kind, const struct sampled_thread *thread)
{
	const struct sampled_process *process = thread->process;
	pid_t tid = process->is_nested ? process->outer_pid : thread->tid;
	// The recorder takes back the pages of an owner that is gone, so it must know the id.
	struct message_writer writer = { .owner = tid ?: library.region->settings.recorder,
					 .page_count = 1 };

	writer.first = writer.last = claim_page(writer.owner);
	if (writer.first == NO_PAGE) {
		message_count_drop(kind);
		return writer;
	}
	writer.message = (struct message *)library.region->pages[writer.first];
	*writer.message = (struct message){ .kind = kind,
					    .pid = process->outer_pid,
					    .tid = tid,
					    .time = kernel_clock(CLOCK_MONOTONIC) };
	KERNEL(prctl, PR_GET_NAME, (long)writer.message->name);
	return writer;
}

void message_set_name(struct message_writer *writer, const char *path)
{
	const char *slash = strrchr(path, '/');

	if (*path)
		strncpy(writer->message->name, slash ? slash + 1 : path, TASK_NAME_SIZE - 1);
}

uint8_t *message_add_page(struct message_writer *writer, struct page_link **link)
{
	struct region *region = library.region;
	uint32_t page =
		writer->page_count < MAX_MESSAGE_PAGES ? claim_page(writer->owner) : NO_PAGE;

	if (page == NO_PAGE)
		return NULL;
	region->links[writer->last].next = page;
	writer->last = page;
	writer->page_count++;
	*link = &region->links[page];
	return region->pages[page];
}

bool message_add_bytes(struct message_writer *writer, const void *data, size_t size)
{
	for (size_t done = 0; done < size; done += REGION_PAGE_SIZE) {
		size_t part = MIN(size - done, REGION_PAGE_SIZE);
		struct page_link *link;
		uint8_t *page = message_add_page(writer, &link);

		if (!page)
			return false;
		memcpy(page, (const uint8_t *)data + done, part);
		link->size = part;
	}
	return true;
}

static void mark_body(const struct message_writer *writer, int state)
{
	struct region *region = library.region;
	uint32_t page = region->links[writer->first].next;

	for (uint32_t i = 1; i < writer->page_count && page < REGION_PAGES; i++) {
		uint32_t next = region->links[page].next;

		region->states[page] = state;
		page = next;
	}
}

uint64_t message_send(struct message_writer *writer)
{
	mark_body(writer, PAGE_BODY);

	uint64_t sequence = library.region->next_sequence++;

	writer->message->sequence = sequence;
	library.region->states[writer->first] = PAGE_MESSAGE;
	return sequence;
}

bool message_send_and_wait(struct message_writer *writer)
{
	struct region *region = library.region;
	uint64_t deadline = kernel_clock(CLOCK_MONOTONIC) + ADOPTION_TIMEOUT_NS;
	uint64_t sequence = message_send(writer);

	message_wake_recorder();
	for (;;) {
		uint32_t rounds = region->rounds;
		uint64_t now = kernel_clock(CLOCK_MONOTONIC);

		if (region->states[writer->first] != PAGE_MESSAGE ||
		    writer->message->sequence != sequence)
			return true;
		if (now >= deadline || region->is_closed) {
			region->is_stalled = true;
			return false;
		}
		KERNEL(futex, (long)&region->rounds, FUTEX_WAIT, rounds,
		       (long)&(struct timespec){ .tv_nsec = deadline - now });
	}
}

// A recorder that is only busy keeps changing `rounds`.
bool message_wait_for_room(uint32_t pages)
{
	struct region *region = library.region;
	uint64_t patience = region->settings.heap.patience, deadline = 0;
	uint32_t rounds = region->rounds;

	while (region->next_page >= pages) {
		if (region->is_stalled || region->is_closed)
			return false;
		uint64_t now = kernel_clock(CLOCK_MONOTONIC);

		if (!deadline || region->rounds != rounds) {
			rounds = region->rounds;
			deadline = now + patience;
			message_wake_recorder();
		} else if (now < deadline) {
			KERNEL(futex, (long)&region->rounds, FUTEX_WAIT, rounds,
			       (long)&(struct timespec){ .tv_nsec = deadline - now });
		} else if (KERNEL(kill, region->settings.recorder, 0) == -ESRCH) {
			region->is_closed = true;
		} else {
			region->is_stalled = true;
		}
	}
	return true; // Not tested again, since another thread may have passed the mark meanwhile.
}

void message_discard(struct message_writer *writer)
{
	message_count_drop(writer->message->kind);
	mark_body(writer, PAGE_FREE);
	library.region->states[writer->first] = PAGE_FREE;
}

void message_send_omission(enum omission omission, const char *program)
{
	struct message_writer writer = message_begin(
		MESSAGE_NOT_SAMPLED, &(struct sampled_thread){ .process = &library.process });

	if (!writer.message)
		return;
	if (program)
		message_set_name(&writer, program);
	writer.message->omission = omission;
	message_send(&writer);
}
