#include "events/tracepoints.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

enum {
	MAX_FORMAT_SIZE = 1 << 20
};

static struct error *find_events_folder(char **out)
{
	AUTO(free) char *usual = sysfs_path("kernel/tracing");
	AUTO(free) char *events = mem_printf("%s/events", usual);
	AUTO(free) char *in_debugfs = sysfs_path("kernel/debug/tracing/events");
	int code = eaccess(events, R_OK | X_OK) ? errno : 0;

	if (!code)
		*out = TAKE(events);
	else if (eaccess(in_debugfs, R_OK | X_OK) == 0)
		*out = TAKE(in_debugfs);
	else if (code == ENOENT)
		return error_new("tracefs is not mounted; mount it with `sudo mount -t tracefs "
				 "nodev %s`",
				 usual);
	else
		return error_advise(error_system(code, "tracefs at %s is not readable", usual),
				    "use sudo");
	return NULL;
}

static struct error *match_in_system(const char *events, const char *system, const char *pattern,
				     name_list *out)
{
	AUTO(free) char *folder = mem_printf("%s/%s", events, system);
	SCOPED(names_free) name_list names = { 0 };
	int code = folder_names(folder, &names);

	if (code && code != ENOTDIR)
		return error_advise(error_system(code, "%s is not readable", folder), "use sudo");
	vector_each (name, &names) {
		if (fnmatch(pattern, *name, 0) != 0)
			continue;
		// Control files stand among the events, and some of ftrace's own have no id.
		AUTO(free) char *id = mem_printf("%s/%s/id", folder, *name);

		if (access(id, F_OK) == 0)
			vector_push(out, mem_printf("%s:%s", system, *name));
	}
	return NULL;
}

struct error *tracepoints_match(const char *pattern, name_list *out)
{
	const char *colon = strchr(pattern, ':');
	AUTO(free) char *system_pattern = mem_copy(pattern, colon - pattern);
	AUTO(free) char *events = NULL;
	SCOPED(names_free) name_list systems = { 0 };

	TRY(find_events_folder(&events));
	folder_names(events, &systems);
	vector_each (system, &systems) {
		if (fnmatch(system_pattern, *system, 0) == 0)
			TRY(match_in_system(events, *system, colon + 1, out));
	}
	return NULL;
}

struct error *tracepoint_describe(struct event *event)
{
	AUTO(free) char *events = NULL;
	AUTO(free) char *folder = mem_strdup(event->name);
	SCOPED(vector_free) byte_buffer format = { 0 };

	TRY(find_events_folder(&events));
	*strchr(folder, ':') = '/';
	AUTO(free) char *format_path = mem_printf("%s/%s/format", events, folder);
	AUTO(free) char *id_path = mem_printf("%s/%s/id", events, folder);
	long id = file_read_number(id_path, -1);

	TRY(error_advise(file_read(format_path, MAX_FORMAT_SIZE, &format), "use sudo"));
	if (id < 0)
		return error_new("cannot read a number from %s; use sudo", id_path);
	event->attr.type = PERF_TYPE_TRACEPOINT;
	event->attr.config = id;
	event->field_format = mem_copy(format.items, format.count);
	return NULL;
}
