#include "record/proc_scan.h"

#include <string.h>
#include <xxhash.h>

#include "base/intern.h"
#include "os/procfs.h"
#include "record/mapped_file.h"
#include "record/proc_maps.h"

static bool is_known(const struct known_mappings *known, struct known_line line)
{
	size_t count = vector_count_up_to(&known->lines, address, line.address);

	return count && known->lines.items[count - 1].hash == line.hash;
}

static void observe_data_mapping(const struct proc_scan *scan, struct observation observed,
				 const char *line)
{
	observed.kind = OBSERVED_DATA_MAPPING;
	if (proc_maps_parse(line, &observed.mapping))
		scan->observe(scan->context, &observed);
}

void proc_scan_mappings(const struct proc_scan *scan, uint32_t pid, uint32_t tid, char *maps,
			struct known_mappings *known)
{
	struct observation observed = {
		.kind = OBSERVED_MAPPING, .pid = pid, .tid = tid, .time = scan->time
	};
	struct known_mappings present = { 0 };

	while (maps) {
		const char *line = strsep(&maps, "\n");

		if (!proc_maps_is_executable(line)) {
			if (scan->with_data)
				observe_data_mapping(scan, observed, line);
			continue;
		}
		// The path is left out, as deleting a file changes that and not the mapping.
		struct known_line seen = { strtoull(line, NULL, 16),
					   XXH3_64bits(line, strcspn(line, "/")) };

		vector_push(&present.lines, seen);
		if (is_known(known, seen) || !proc_maps_parse(line, &observed.mapping))
			continue;
		observed.mapping.fd = mapped_file_open(&observed);
		scan->observe(scan->context, &observed);
	}
	vector_free(&known->lines);
	*known = present;
}

static bool observe_mappings(const struct proc_scan *scan, uint32_t pid, uint32_t tid)
{
	AUTO(free) char *text = proc_maps_read(tid);
	struct known_mappings known = { 0 };
	bool has_any = *text;

	proc_scan_mappings(scan, pid, tid, text, &known);
	vector_free(&known.lines);
	return has_any;
}

static void observe_name(const struct proc_scan *scan, uint32_t pid, uint32_t tid)
{
	AUTO(free) char *name = procfs_read_name(pid, tid);

	if (name)
		scan->observe(scan->context, &(struct observation){ .kind = OBSERVED_NAME,
								    .pid = pid,
								    .tid = tid,
								    .time = scan->time,
								    .name.text = name });
}

void proc_scan_arguments(const struct proc_scan *scan, uint32_t pid)
{
	SCOPED(vector_free) byte_buffer words = { 0 };

	if (scan->keeps_arguments)
		procfs_read_arguments(pid, &words);
	if (words.count)
		scan->observe(
			scan->context,
			&(struct observation){ .kind = OBSERVED_ARGUMENTS,
					       .pid = pid,
					       .tid = pid,
					       .time = scan->time,
					       .arguments = { buffer_bytes(&words), scan->time } });
}

void proc_scan_process(const struct proc_scan *scan, uint32_t pid)
{
	AUTO(free) char *folder = mem_printf("/proc/%u/task", pid);
	SCOPED(vector_free) task_list threads = { 0 };
	struct procfs_figures figures;
	bool has_mappings = false;

	if (!procfs_read_figures(pid, &figures))
		return;
	scan->observe(scan->context, &(struct observation){ .kind = OBSERVED_RUNNING,
							    .pid = pid,
							    .tid = pid,
							    .time = figures.start,
							    .fork.parent_pid = figures.parent });
	proc_scan_arguments(scan, pid);
	tasks_in_folder(folder, &threads);
	vector_each (tid, &threads) {
		observe_name(scan, pid, *tid);
		// A main thread that has exited has no memory left to show.
		has_mappings = has_mappings || observe_mappings(scan, pid, *tid);
	}
}

void proc_scan_target(const struct proc_scan *scan, const struct target *target)
{
	SCOPED(intern_free) INTERN(struct { uint32_t key; }) processes = { 0 };
	SCOPED(vector_free) task_list tasks = { 0 };

	target_list_processes(target, &tasks);
	vector_each (tid, &target->threads)
		vector_push(&tasks, *tid);
	if (!target_has_tasks(target))
		tasks_in_folder("/proc", &tasks);
	vector_each (id, &tasks) {
		struct process_status status = { .pid = *id };

		if (target_has_tasks(target))
			procfs_read_status(*id, &status);
		intern_id(&processes, status.pid);
	}
	vector_each (process, &processes)
		proc_scan_process(scan, process->key);
}
