#include "push/services.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "profile/cgroups.h"

char *service_of_command(const struct run *run)
{
	AUTO(free) char *program = mem_copy(run->row.command.data, run->row.command.size);

	return mem_strdup(path_base(program));
}

char *service_of(const struct profile *profile, uint32_t thread)
{
	const struct profile_thread *row = &profile->threads.items[thread];
	const struct run *run = &profile->runs.items[row->key.run];
	const struct trace_process *process = profile_process_of(profile, thread);
	const char *name = process && *process->name ? process->name : "unknown";
	AUTO(free) char *unit = cgroup_unit(profile_text(profile, row->key.cgroup));

	if (run_was_launched(run) && run->row.command.size)
		return service_of_command(run);
	// Instances, as in getty@tty1.service and kworker/0:1, would each be a service of their
	// own.
	if (unit && text_ends_with(unit, ".service")) {
		*strrchr(unit, '.') = '\0';
		return mem_copy(unit, strcspn(unit, "@"));
	}
	if (unit && text_starts_with(unit, "session-"))
		return mem_strdup("session");
	return mem_copy(name, strcspn(name, "/") ?: strlen(name));
}
