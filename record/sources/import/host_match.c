#include "record/sources/import/host_match.h"

#include <elf.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/sudo.h"
#include "base/text.h"
#include "record/mapped_file.h"
#include "record/sources/perf/kernel_clock.h"
#include "symbolize/elf_file.h"

enum {
	MAX_NOTES_SIZE = 1 << 16,
	MAX_DRIFT_DIVISOR = 1000, // Two clocks drift apart by less than one part in this.
};

static bool is_running_kernel(struct bytes build_id)
{
	SCOPED(vector_free) byte_buffer content = { 0 };

	error_free(file_read("/sys/kernel/notes", MAX_NOTES_SIZE, &content));
	for (struct cursor notes = cursor_over(buffer_bytes(&content)); cursor_left(&notes);) {
		uint64_t name_size = cursor_le32(&notes), size = cursor_le32(&notes);
		uint32_t type = cursor_le32(&notes);
		struct bytes name = cursor_bytes(&notes, roundup(name_size, 4));
		struct bytes value = cursor_bytes(&notes, roundup(size, 4));

		if (type == NT_GNU_BUILD_ID &&
		    bytes_equal(name, (struct bytes){ (const uint8_t *)"GNU", 4 }))
			return bytes_equal(value, build_id);
	}
	return false;
}

static char *find_kallsyms(const struct host_match *match, struct bytes build_id)
{
	AUTO(free) char *home = sudo_user_home();
	AUTO(free) char *hex = bytes_to_hex(build_id);
	AUTO(free)
	char *kept = mem_printf("%s/.debug/[kernel.kallsyms]/%s/kallsyms", home ?: "", hex);

	// perf's copy first, as it needs no privileges.
	if (build_id.size && access(kept, R_OK) == 0)
		return TAKE(kept);
	if (build_id.size ? is_running_kernel(build_id) : match->capture.kind == CAPTURE_EARLIER)
		return mem_strdup("/proc/kallsyms");
	return NULL;
}

// perf's cache holds a hard link to each file that it has sampled, in a folder named by the build
// id that the file had then.
static bool was_rebuilt_since_cached(const char *path, const struct file_version *version)
{
	AUTO(free) char *home = sudo_user_home();
	AUTO(free) char *folder = mem_printf("%s/.debug%s", home ?: "", path);
	SCOPED(names_free) name_list build_ids = { 0 };

	folder_names(folder, &build_ids);
	vector_each (build_id, &build_ids) {
		AUTO(free) char *link = mem_printf("%s/%s/elf", folder, *build_id);
		AUTO(elf_file_close)
		struct elf_file *file = elf_file_try_open(link, ELF_MAY_CHANGE);
		struct file_version linked = file_version_of(file ? file->fd : -1);
		AUTO(free) char *own_id = file ? bytes_to_hex(file->build_id) : NULL;

		// perf pads a short id with zeros.
		if (file && linked.device == version->device && linked.inode == version->inode &&
		    (!*own_id || !text_starts_with(*build_id, own_id)))
			return true;
	}
	return false;
}

// A new hard link moves a file's ctime, as a write does, but not its mtime.
static bool is_unchanged(const struct host_match *match, const struct observed_mapping *mapping)
{
	const struct file_version *version = &mapping->version;

	return version->changed <= match->recorded_by ||
	       (version->links > 1 && version->modified <= match->recorded_by &&
		!was_rebuilt_since_cached(mapping->path, version));
}

// Sets the mapping's version.
static int open_unchanged(const struct host_match *match, struct observed_mapping *mapping)
{
	SCOPED(fd_close)
	int fd = mapping->inode ? mapped_file_open_path(mapping->path, mapping) : -1;

	mapping->version = file_version_of(fd);
	return is_unchanged(match, mapping) ? fd_take(&fd) : -1;
}

// The latest wall time at which a record can have been made, if that was on this machine. The
// file's modification time is not enough, because a copy or a pipe is always new.
static uint64_t latest_date_of(const struct perf_description *description, uint64_t time,
			       uint64_t boot_time)
{
	if (time && description->wall_time)
		return description->wall_time + (time - description->clock_time);
	uint64_t now =
		time && !description->events.items[0].attr.use_clockid ? kernel_clock_ns() : 0;

	if (!now)
		return UINT64_MAX;
	if (time > now)
		return boot_time;
	return clock_ns(CLOCK_REALTIME) - (now - time) + (now - time) / MAX_DRIFT_DIVISOR;
}

void host_match_init(struct host_match *match, struct perf_description *description,
		     const struct host_match_clues *clues)
{
	const char *host = description_text(description, FEATURE_HOST);
	const char *release = description_text(description, FEATURE_KERNEL);
	uint64_t boot_time = clock_offset(CLOCK_BOOTTIME, CLOCK_REALTIME);
	uint64_t date = latest_date_of(description, clues->last_time, boot_time);
	struct observed_mapping first = *host || !clues->first_mapping
						? (struct observed_mapping){ 0 }
						: *clues->first_mapping;
	struct utsname here;

	*match = (struct host_match){ .recorded_by = MIN(clues->written_at, date) };
	uname(&here);
	SCOPED(fd_close) int found = open_unchanged(match, &first);

	match->is_same_host = found >= 0 || strcmp(host, here.nodename) == 0;

	bool is_same_boot = match->is_same_host && match->recorded_by > boot_time &&
			    (!*release || strcmp(release, here.release) == 0);

	match->capture.kind = is_same_boot ? CAPTURE_EARLIER : CAPTURE_ELSEWHERE;
	match->kallsyms = find_kallsyms(
		match, clues->kernel_build_id.size
			       ? clues->kernel_build_id
			       : description_build_id(description, "[kernel.kallsyms]"));
	match->capture.kallsyms = match->kallsyms;
}

void host_match_deinit(struct host_match *match)
{
	free(match->kallsyms);
}

void host_match_identify(const struct host_match *match, struct perf_description *description,
			 struct observed_mapping *mapping)
{
	if (!mapping->build_id.size)
		mapping->build_id = description_build_id(description, mapping->path);
	if (!mapping->build_id.size && match->is_same_host)
		mapping->fd = open_unchanged(match, mapping);
}
