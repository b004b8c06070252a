#include "preload/mappings.h"

#include <dlfcn.h>
#include <fcntl.h>

#include "preload/message.h"

static bool add_file(struct message_writer *writer, int fd)
{
	for (;;) {
		struct page_link *link;
		uint8_t *page = message_add_page(writer, &link);
		long size = page ? KERNEL(read, fd, (long)page, REGION_PAGE_SIZE) : -1;

		if (size <= 0)
			return size == 0;
		link->size = size;
	}
}

void mappings_send(const struct sampled_thread *thread)
{
	int fd = KERNEL(openat, AT_FDCWD, (long)"/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
	struct message_writer writer = message_begin(MESSAGE_MAPPINGS, thread);

	thread->process->has_new_samples = false;
	// Without a body, it still says that the mappings are about to change.
	if (writer.message && (fd < 0 || add_file(&writer, fd)))
		message_send(&writer);
	else if (writer.message)
		message_discard(&writer);
	if (fd >= 0)
		KERNEL(close, fd);
}

void mappings_send_if_sampled(const struct sampled_thread *thread)
{
	if (thread && thread->process->has_new_samples)
		mappings_send(thread);
}

// The second report keeps the next library at this address from being taken for this one.
EXPORTED int dlclose(void *handle)
{
	struct sampled_thread *thread = thread_current();
	bool was_sampled = thread && thread->process->has_new_samples;

	if (was_sampled)
		mappings_send(thread);
	int result = NEXT(dlclose)(handle);

	if (thread && library_is_active() && (was_sampled || thread->process->has_new_samples))
		mappings_send(thread);
	return result;
}
