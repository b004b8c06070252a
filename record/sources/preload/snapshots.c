#include "record/sources/preload/snapshots.h"

#include <sys/param.h>

struct comparison {
	struct snapshots *snapshots;
	struct snapshot snapshot;
	struct producer *producer;
	uint64_t earliest;
	size_t old_count; // Of the files.
};

void snapshots_deinit(struct snapshots *snapshots)
{
	vector_free(&snapshots->known.lines);
	vector_free(&snapshots->files);
}

static void unmap(const struct comparison *comparison, struct file_range *file, uint64_t time)
{
	producer_add(comparison->producer,
		     &(struct observation){ OBSERVED_MAPPING, comparison->snapshot.pid,
					    comparison->snapshot.tid, time,
					    .mapping = { file->address, file->size,
							 .path = "[unmapped]", .fd = -1 } });
	file->size = 0;
}

static bool overlaps(const struct file_range *file, const struct observed_mapping *mapping)
{
	return file->size && file->address < mapping->address + mapping->size &&
	       mapping->address < file->address + file->size;
}

static void on_new_mapping(void *context, const struct observation *found)
{
	struct comparison *comparison = context;
	struct snapshots *snapshots = comparison->snapshots;
	const struct observed_mapping *mapping = &found->mapping;
	struct observation observed = *found;

	observed.time = comparison->earliest;
	for (size_t i = 0; i < comparison->old_count; i++) {
		struct file_range *old = &snapshots->files.items[i];

		if (!overlaps(old, mapping))
			continue;
		if (mapping->inode && mapping->inode != old->inode) {
			unmap(comparison, old, comparison->earliest);
			observed.time = found->time;
		}
		old->size = 0;
	}
	if (mapping->inode)
		vector_push(&snapshots->files,
			    (struct file_range){ mapping->address, mapping->size, mapping->inode });
	producer_add(comparison->producer, &observed);
}

// Or else a library that comes and goes between two snapshots could take the name of an older one.
static void unmap_missing_files(const struct comparison *comparison)
{
	struct snapshots *snapshots = comparison->snapshots;
	size_t kept = 0;

	vector_each (file, &snapshots->files) {
		size_t below = vector_count_up_to(&snapshots->known.lines, address, file->address);

		if (file->size &&
		    (!below || snapshots->known.lines.items[below - 1].address != file->address))
			unmap(comparison, file, comparison->snapshot.time);
		if (file->size)
			snapshots->files.items[kept++] = *file;
	}
	snapshots->files.count = kept;
}

void snapshots_add(struct snapshots *snapshots, struct snapshot snapshot, struct producer *producer,
		   uint64_t watermark)
{
	struct comparison comparison = { snapshots, snapshot, producer,
					 MAX(snapshots->time, watermark), snapshots->files.count };

	if (*snapshot.text) {
		proc_scan_mappings(
			&(struct proc_scan){ on_new_mapping, &comparison, .time = snapshot.time },
			snapshot.pid, snapshot.tid, snapshot.text, &snapshots->known);
		unmap_missing_files(&comparison);
	}
	snapshots->time = snapshot.time;
}
