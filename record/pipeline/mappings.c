// Records fall short in two ways: a full ring loses them, and the kernel writes none for mremap.
// /proc then has the truth, but only for the present, while the pipeline is at work on the past.
// So what is in doubt loses its name at once, and what /proc shows waits in `process->upcoming`
// until the observations reach the time at which it was read.
#include "record/pipeline/mappings.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "os/procfs.h"
#include "record/mapped_file.h"
#include "record/pipeline/copied_text.h"
#include "record/proc_maps.h"
#include "runtimes/perf_map/jit_files.h"

enum {
	// A search for unknown code is followed by a pause that is this many times as long.
	SEARCH_PAUSE_FACTOR = 500
};

// The executable mappings that /proc showed at a time.
struct snapshot {
	uint64_t time;
	char *text;
	VECTOR(struct observed_mapping) lines;
};

static struct snapshot snapshot_take(uint32_t tid)
{
	struct snapshot snapshot = { .time = clock_ns(CLOCK_MONOTONIC) };
	struct observed_mapping mapping;

	snapshot.text = proc_maps_read(tid);
	for (char *rest = snapshot.text, *line; (line = strsep(&rest, "\n"));) {
		if (proc_maps_is_executable(line) && proc_maps_parse(line, &mapping))
			vector_push(&snapshot.lines, mapping);
	}
	return snapshot;
}

static void snapshot_free(struct snapshot *snapshot)
{
	free(snapshot->text);
	vector_free(&snapshot->lines);
}

static const struct observed_mapping *snapshot_find(const struct snapshot *snapshot,
						    uint64_t address)
{
	size_t count = vector_count_up_to(&snapshot->lines, address, address);
	const struct observed_mapping *line = count ? &snapshot->lines.items[count - 1] : NULL;

	return line && address - line->address < line->size ? line : NULL;
}

static struct mapping mapping_from(const struct observed_mapping *line, struct object *object,
				   uint64_t time)
{
	return (struct mapping){ line->address, line->address + line->size, line->offset, time,
				 .object = object };
}

// Takes over the descriptor.
static struct mapping resolve(struct mappings *mappings, struct process *process,
			      const struct observation *observed)
{
	const struct observed_mapping *line = &observed->mapping;
	struct object *object = objects_for_mapping(mappings->objects, observed);

	if (!object || (is_jit_dump(line->path) && mappings->capture->kind != CAPTURE_ELSEWHERE))
		jits_on_mapping(mappings->jits, process, line);
	return mapping_from(line, object, observed->time);
}

static void map(struct mappings *mappings, struct process *process, struct mapping added)
{
	if (!added.object && mappings->capture->kind == CAPTURE_LIVE)
		copied_text_find_original(&process->space, &added);
	address_space_map(&process->space, added);
	runtimes_on_mapping(mappings->runtimes, process, &added);
}

static void map_unknown(struct mappings *mappings, struct process *process, struct mapping range)
{
	address_space_map(&process->space,
			  (struct mapping){ range.start, range.end, range.start, range.time,
					    .object = objects_unknown(mappings->objects) });
}

void mappings_add(struct mappings *mappings, const struct observation *observed)
{
	struct process *process = processes_get(mappings->processes, observed->pid);
	struct mapping added = resolve(mappings, process, observed);

	// A record from the time of a loss may be followed by one that was lost.
	if (added.object && observed->time < mappings->lost_until)
		map_unknown(mappings, process, added);
	else
		map(mappings, process, added);
}

static bool is_anonymous(const struct mapping *mapping)
{
	return !mapping->object || mapping->original;
}

// Whether both are anonymous, or both are the same file, at whatever address.
static bool is_same_object(const struct mapping *known, const struct observed_mapping *line)
{
	if (is_anonymous(known))
		return objects_path_is_anonymous(line->path);
	const char *name = path_base(line->path), *known_name = path_base(known->object->path);

	return known->object->inode == line->inode &&
	       proc_maps_path_length(name) == strlen(known_name) &&
	       text_starts_with(name, known_name);
}

static bool is_same_place(const struct mapping *known, const struct observed_mapping *line)
{
	if (is_anonymous(known))
		return known->start < line->address + line->size && line->address < known->end;
	return known->start - known->offset == line->address - line->offset;
}

static bool agrees(const struct mapping *known, const struct observed_mapping *line)
{
	return line && is_same_object(known, line) && is_same_place(known, line);
}

// A library that is there before and after a loss may have been swapped out in between. These
// cannot be, and generated code takes no names from its mapping.
static bool outlasts_loss(const struct mapping *known, const char *program_link)
{
	if (is_anonymous(known) || known->object->kind != OBJECT_FILE)
		return true;
	const char *name = path_base(known->object->path);

	return text_starts_with(name, "libc.so") || text_starts_with(name, "ld-") ||
	       proc_maps_link_names(program_link, known->object->path);
}

// Keeps the mappings that no lost record can have replaced. Returns whether a file is among them.
static bool keep_certain(struct process *process, uint32_t tid, const struct snapshot *snapshot)
{
	AUTO(free) char *program_link = mem_printf("/proc/%u/exe", tid);
	SCOPED(vector_free) mapping_list before = { 0 };
	bool keeps_file = false;

	address_space_list(&process->space, &before);
	address_space_clear(&process->space);
	vector_each (known, &before) {
		if (!agrees(known, snapshot_find(snapshot, known->start)) ||
		    !outlasts_loss(known, program_link))
			continue;
		address_space_map(&process->space, *known);
		keeps_file |= known->object && known->object->kind == OBJECT_FILE;
	}
	return keeps_file;
}

static void recover_from_loss(struct mappings *mappings, struct process *process, uint32_t tid)
{
	SCOPED(snapshot_free) struct snapshot snapshot = snapshot_take(tid);
	struct upcoming *upcoming = &process->upcoming;

	upcoming_clear(upcoming);
	if (!keep_certain(process, tid, &snapshot))
		upcoming->name = procfs_read_name(process->pid, process->pid);
	upcoming->time = snapshot.time;
	vector_each (line, &snapshot.lines) {
		const struct mapping *known = address_space_peek(&process->space, line->address);
		struct observation observed = { OBSERVED_MAPPING, process->pid, tid, snapshot.time,
						.mapping = *line };

		if (known && !is_anonymous(known) && agrees(known, line)) {
			address_space_map(&upcoming->space,
					  mapping_from(line, known->object, known->time));
			continue;
		}
		observed.mapping.fd = mapped_file_open(&observed);
		address_space_map(&upcoming->space, resolve(mappings, process, &observed));
	}
}

static void apply_upcoming(struct mappings *mappings, struct process *process)
{
	SCOPED(upcoming_clear) struct upcoming upcoming = process->upcoming;
	SCOPED(vector_free) mapping_list added = { 0 };
	struct task task = { process->pid, process->pid };

	process->upcoming = (struct upcoming){ 0 };
	if (upcoming.name && strcmp(upcoming.name, process->name) != 0) {
		if (*process->name) // The record of an exec was lost.
			processes_exec(mappings->processes, task.pid, upcoming.time);
		processes_rename(mappings->processes, task, upcoming.name);
		process = processes_get(mappings->processes, task.pid);
		process->knows_loss = mappings->lost_until;
	}
	address_space_list(&upcoming.space, &added);
	vector_each (mapping, &added)
		map(mappings, process, *mapping);
}

bool mappings_catch_up(struct mappings *mappings, struct task task, uint64_t time)
{
	struct process *process = processes_get(mappings->processes, task.pid);
	bool is_in_doubt = process->knows_loss != mappings->lost_until &&
			   !(process->replaced_parent && process->start >= mappings->lost_until);

	process->knows_loss = mappings->lost_until;
	if (is_in_doubt)
		recover_from_loss(mappings, process, task.tid);
	if (mappings->capture->kind == CAPTURE_LIVE && time > process->checked_at) {
		process->checked_at = clock_ns(CLOCK_MONOTONIC);
		process->is_unreadable = false;
		address_space_track_use(&process->space);
	}
	if (!process->upcoming.time || time < process->upcoming.time)
		return is_in_doubt;
	apply_upcoming(mappings, process);
	return true;
}

// Code that mremap has moved was first mapped elsewhere. Anything else that is new in /proc has a
// record on its way, which will say since when.
static bool find_moved(const struct process *process, const struct observed_mapping *line,
		       uint64_t time, struct mapping *out)
{
	SCOPED(vector_free) mapping_list all = { 0 };
	const struct mapping *origin = NULL;

	address_space_list(&process->space, &all);
	vector_each (known, &all) {
		if (is_same_object(known, line) && !is_same_place(known, line) &&
		    (!origin || known->time > origin->time))
			origin = known;
	}
	if (origin)
		*out = mapping_from(line, is_anonymous(origin) ? NULL : origin->object, time);
	return origin;
}

// The kernel reports no munmap, so moved code can be where we still have a closed library.
static bool check_file(struct mappings *mappings, struct process *process, uint32_t tid,
		       struct mapping known, uint64_t address)
{
	AUTO(free) char *link = proc_maps_file_link(tid, known.start, known.end);

	if (process->is_unreadable || proc_maps_link_names(link, known.object->path))
		return false;
	SCOPED(snapshot_free) struct snapshot snapshot = snapshot_take(tid);
	const struct observed_mapping *line = snapshot_find(&snapshot, address);
	struct mapping moved;

	process->is_unreadable = !snapshot.lines.count;
	if (agrees(&known, line)) { // With these bounds, the next check ends at the link.
		map(mappings, process, mapping_from(line, known.object, known.time));
		return false;
	}
	if (!line || !find_moved(process, line, snapshot.time, &moved))
		return false;
	// Once it is unknown, it can no longer be told what anonymous memory there is a copy of.
	if (!moved.object)
		copied_text_find_original(&process->space, &moved);
	map_unknown(mappings, process, moved);
	address_space_map(&process->upcoming.space, moved);
	process->upcoming.time = snapshot.time;
	return true;
}

static bool check_mapping(struct mappings *mappings, struct process *process, uint32_t tid,
			  uint64_t address)
{
	const struct mapping *known = address_space_peek(&process->space, address);

	if (known && known->original && !known->object) {
		copied_text_compare(mappings->objects, &process->space, *known, tid);
		return true;
	}
	if (!known || !known->object || known->object->kind != OBJECT_FILE)
		return false;
	return object_drop_if_changed(known->object) ||
	       (!known->original && check_file(mappings, process, tid, *known, address));
}

// Nothing was known at this address, so moved code may have its name at once.
static bool search_moved(struct mappings *mappings, struct process *process,
			 const struct observation *observed)
{
	SCOPED(snapshot_free) struct snapshot snapshot = snapshot_take(observed->tid);
	const struct observed_mapping *line = snapshot_find(&snapshot, observed->sample.ip);
	struct mapping moved;
	bool is_found = line && find_moved(process, line, observed->time, &moved);

	if (is_found)
		map(mappings, process, moved);
	process->next_search =
		snapshot.time + SEARCH_PAUSE_FACTOR * (clock_ns(CLOCK_MONOTONIC) - snapshot.time);
	return is_found;
}

bool mappings_check_used(struct mappings *mappings, struct process *process,
			 const struct observation *observed)
{
	struct address_space *space = &process->space;
	bool has_changed = false;

	if (mappings->capture->kind != CAPTURE_LIVE)
		return false;
	while (space->checked_count < space->used.count)
		has_changed |= check_mapping(mappings, process, observed->tid,
					     space->used.items[space->checked_count++].address);
	if (observed->sample.mode == MODE_USER && !process->upcoming.time &&
	    observed->time >= process->next_search &&
	    !address_space_peek(space, observed->sample.ip))
		has_changed |= search_moved(mappings, process, observed);
	return has_changed;
}
