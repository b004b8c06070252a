#include "machine/membench/buffer.h"

#include <errno.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "os/sysfs.h"

#define HUGE_PAGE ((size_t)2 << 20)

enum {
	MAX_FILE_SIZE = 1 << 16,
	MAX_NODES = 1024,
};

// From a file of lines such as "MemFree:  123 kB".
static uint64_t read_bytes(const char *path, const char *field, uint64_t otherwise)
{
	AUTO(free) char *text = file_read_text(path, MAX_FILE_SIZE);
	const char *line = strstr(text, field);

	return line ? strtoull(line + strlen(field), NULL, 10) << 10 : otherwise;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

// The machine's free memory, or the container's if that is less.
static uint64_t free_memory(void)
{
	AUTO(free) char *meminfo = sysroot_path("/proc/meminfo");
	AUTO(free) char *limit = sysfs_path("fs/cgroup/memory.max");
	AUTO(free) char *v1_limit = sysfs_path("fs/cgroup/memory/memory.limit_in_bytes");

	return smaller(
		read_bytes(meminfo, "MemAvailable:", LONG_MAX),
		smaller(file_read_number(limit, LONG_MAX), file_read_number(v1_limit, LONG_MAX)));
}

static uint64_t free_memory_of_node(int node)
{
	AUTO(free) char *path = sysfs_path("devices/system/node/node%d/meminfo", node);

	return read_bytes(path, "MemFree:", LONG_MAX) + read_bytes(path, "Inactive(file):", 0) +
	       read_bytes(path, "Active(file):", 0);
}

static struct error *check_room(size_t size, int node)
{
	uint64_t room = free_memory();

	if (node != ANY_NODE)
		room = smaller(room, free_memory_of_node(node));
	if (size <= room - room / 8)
		return NULL;
	return error_new("%s is too much of the %s that is free", units_size(size).text,
			 units_size(room).text);
}

static struct error *bind_to_node(const struct membench_buffer *buffer, int node)
{
	unsigned long mask[MAX_NODES / LONG_BIT] = { 0 };

	if (node < MAX_NODES)
		mask[node / LONG_BIT] = 1UL << node % LONG_BIT;
	if (!syscall(SYS_mbind, buffer->data, buffer->size, MPOL_BIND, mask, MAX_NODES + 1UL, 0))
		return NULL;
	int code = errno;

	return error_advise(error_system(code, "cannot bind memory"), "%s",
			    code == EPERM ? "a container needs CAP_SYS_NICE"
					  : "the node must have memory, and be in our cpuset");
}

static struct error *map(size_t size, int node, struct membench_buffer *out)
{
	TRY(check_room(size, node));
	size += -size % HUGE_PAGE;
	char *mapping = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mapping == MAP_FAILED)
		return error_system(errno, "cannot map %s", units_size(size).text);
	*out = (struct membench_buffer){ .data = mapping + -(uintptr_t)mapping % HUGE_PAGE,
					 .size = size,
					 .mapping = mapping };
	madvise(out->data, size, MADV_HUGEPAGE);
	return NULL;
}

struct error *membench_buffer_map(size_t size, int node, struct membench_buffer *out)
{
	TRY(error_advise(map(size, node, out), "choose a smaller --size"));
	return node == ANY_NODE ? NULL : bind_to_node(out, node);
}

struct error *membench_buffer_map_small_pages(size_t size, struct membench_buffer *out)
{
	TRY(error_advise(map(size, ANY_NODE, out), "free some memory, or raise its limit"));
	madvise(out->data, size, MADV_NOHUGEPAGE);
	return NULL;
}

void membench_buffer_unmap(struct membench_buffer *buffer)
{
	if (buffer->mapping)
		munmap(buffer->mapping, buffer->size + HUGE_PAGE);
}

uint64_t huge_page_bytes(void)
{
	return read_bytes("/proc/self/smaps_rollup", "AnonHugePages:", 0);
}
