// Records come a CPU at a time, and so not always in order. An entry is therefore changed only by
// what happened after it was made. One that is left behind does no harm: the walk finds no code
// objects by it, and the kernel drops the oldest entries when it needs room.
#include "record/bpf/pythons.h"

#include <bpf/bpf.h>
#include <sys/stat.h>

#include "record/bpf/program.h"
#include "record/proc_maps.h"

void bpf_pythons_deinit(struct bpf_pythons *pythons)
{
	python_finder_deinit(&pythons->finder);
}

// `target` is NULL for a process without Python.
static void set(const struct capture_program *program, const struct observation *observed,
		const struct python_target *target)
{
	struct capture_python entry;
	bool has_entry = bpf_map_lookup_elem(program->pythons, &observed->pid, &entry) == 0;

	if (has_entry && entry.since > observed->time)
		return;
	if (target)
		bpf_map_update_elem(program->pythons, &observed->pid,
				    &(struct capture_python){ *target, observed->time }, BPF_ANY);
	else if (has_entry)
		bpf_map_delete_elem(program->pythons, &observed->pid);
}

// The process has either mapped a second Python, or made an exec whose record is still to come.
static void settle_conflict(struct bpf_pythons *pythons, const struct observation *observed,
			    struct python_target *target)
{
	struct capture_python entry;

	if (bpf_map_lookup_elem(pythons->program->pythons, &observed->pid, &entry) ||
	    entry.target.runtime == target->runtime)
		return;
	AUTO(free) char *maps = proc_maps_read(observed->tid);

	python_finder_in_maps(&pythons->finder, observed->tid, maps, target);
}

static void on_mapping(struct bpf_pythons *pythons, const struct observation *observed)
{
	struct capture_control *control = pythons->program->control;
	struct python_target target;
	struct stat namespace;

	if (observed->mapping.fd < 0 ||
	    !python_finder_in_mapping(&pythons->finder, observed, &target))
		return;
	if (!control->pid_namespace && stat("/proc/self/ns/pid", &namespace) == 0)
		control->pid_namespace = namespace.st_ino;
	settle_conflict(pythons, observed, &target);
	set(pythons->program, observed, &target);
}

static void on_fork(const struct capture_program *program, const struct observation *observed)
{
	struct capture_python parent;
	bool inherits =
		bpf_map_lookup_elem(program->pythons, &observed->fork.parent_pid, &parent) == 0;

	set(program, observed, inherits ? &parent.target : NULL);
}

void bpf_pythons_observe(struct bpf_pythons *pythons, const struct observation *observed)
{
	const struct capture_program *program = pythons->program;

	if (!program->control || !program->control->usual_copy)
		return;
	if (observed->kind == OBSERVED_MAPPING)
		on_mapping(pythons, observed);
	if (!program->control->pid_namespace || observed->pid != observed->tid)
		return;
	if (observed->kind == OBSERVED_FORK)
		on_fork(program, observed);
	else if (observed->kind == OBSERVED_EXIT ||
		 (observed->kind == OBSERVED_NAME && observed->name.is_exec))
		set(program, observed, NULL);
}
