#include "record/sources/preload/pythons.h"

static void answer(struct python_finder *finder, struct region *region, uint32_t pid, uint32_t tid,
		   const char *maps)
{
	struct python_slot *slot = &region->pythons[pid % REGION_PYTHON_SLOTS];
	struct python_target target;

	if (!region->settings.copies_stacks || !python_finder_in_maps(finder, tid, maps, &target) ||
	    (slot->pid == pid && slot->target.runtime == target.runtime))
		return;
	slot->pid = 0;
	slot->target = target;
	slot->pid = pid;
}

void pythons_answer_message(struct python_finder *finder, struct region *region,
			    const struct received_message *received)
{
	const struct message *message = &received->message;

	if (message->kind == MESSAGE_MAPPINGS)
		answer(finder, region, message->pid, message->tid,
		       (const char *)received->body.data);
}

void pythons_answer_snapshots(struct python_finder *finder, struct region *region,
			      const struct preloaded_tasks *tasks)
{
	vector_each (entry, &tasks->processes) {
		const struct preloaded_process *process = entry->process;

		if (process && process->pending.text &&
		    region->pythons[process->pid % REGION_PYTHON_SLOTS].pid != process->pid)
			answer(finder, region, process->pid, process->pending.tid,
			       process->pending.text);
	}
}
