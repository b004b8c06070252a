#include "os/process_search.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/strings.h"
#include "base/suggest.h"
#include "base/text.h"
#include "os/procfs.h"

enum {
	MAX_NAMED = 5, // Of the processes that an ambiguous name matches.
	MAX_NAMED_BYTES = 60,
	MAX_CHILDREN_BYTES = 1 << 16,
};

struct found_process {
	pid_t key, parent;
	bool is_chosen;
};

typedef INTERN(struct found_process) process_table;

void tasks_in_folder(const char *path, task_list *out)
{
	SCOPED(names_free) name_list names = { 0 };

	folder_names(path, &names);
	vector_each (name, &names) {
		if (isdigit((unsigned char)**name))
			vector_push(out, atoi(*name));
	}
}

static void add_if_living(process_table *table, pid_t pid, const struct procfs_figures *figures,
			  pid_t own)
{
	if (pid != own && pid != getpid() && (!figures->is_zombie || figures->thread_count > 1))
		intern_item(table, pid)->parent = figures->parent;
}

static void list_living(process_table *out, pid_t own)
{
	SCOPED(vector_free) task_list pids = { 0 };
	struct procfs_figures figures;

	tasks_in_folder("/proc", &pids);
	vector_each (pid, &pids) {
		if (procfs_read_figures(*pid, &figures))
			add_if_living(out, *pid, &figures, own);
	}
}

// False if the kernel has no such lists, or if a child has gone: its list may then skip the next.
static bool add_children_of_thread(process_table *table, pid_t pid, pid_t tid, pid_t own)
{
	AUTO(free) char *path = mem_printf("/proc/%d/task/%d/children", pid, tid);
	AUTO(free) char *text = file_read_text(path, MAX_CHILDREN_BYTES);
	struct procfs_figures figures;
	char *rest = text;

	if (strlen(text) >= MAX_CHILDREN_BYTES || access(path, R_OK))
		return false;
	for (pid_t child; (child = strtol(rest, &rest, 10)) > 0;) {
		if (!procfs_read_figures(child, &figures))
			return false;
		add_if_living(table, child, &figures, own);
	}
	return true;
}

static bool add_children(process_table *table, pid_t pid, pid_t own)
{
	AUTO(free) char *path = mem_printf("/proc/%d/task", pid);
	SCOPED(vector_free) task_list threads = { 0 };

	tasks_in_folder(path, &threads);
	vector_each (tid, &threads) {
		if (!add_children_of_thread(table, pid, *tid, own))
			return false;
	}
	return threads.count > 0;
}

// Reads only the family's part of /proc. False if that may have missed some.
static bool list_descendants(process_table *out, const task_list *processes, pid_t own)
{
	vector_each (pid, processes) {
		if (!add_children(out, *pid, own))
			return false;
	}
	for (size_t i = 0; i < out->count; i++) {
		if (!add_children(out, out->items[i].key, own))
			return false;
	}
	return true;
}

static struct found_process *find(const process_table *table, pid_t pid)
{
	uint32_t id = intern_find(table, pid);

	return id == INTERN_NONE ? NULL : &table->items[id];
}

// /proc is not read at one instant, so a reused pid could make the parents a loop.
static bool has_chosen_ancestor(const process_table *table, const struct found_process *process)
{
	for (size_t steps = 0; steps < table->count; steps++) {
		process = find(table, process->parent);
		if (!process || process->is_chosen)
			return process;
	}
	return false;
}

// The kernel's name is cut at 15 bytes, and a server may have rewritten its arguments.
static bool is_named(pid_t pid, const char *name, struct strings *seen)
{
	AUTO(free) char *kernel_name = procfs_read_name(pid, pid);
	SCOPED(vector_free) byte_buffer arguments = { 0 };

	procfs_read_arguments(pid, &arguments);
	if (!kernel_name || !arguments.count)
		return false;
	strings_add(seen, kernel_name);
	return strcmp(kernel_name, name) == 0 ||
	       strcmp(path_base((const char *)arguments.items), name) == 0;
}

static struct error *refuse_unknown(const char *name, const struct strings *seen)
{
	struct suggestion nearest = { .typed = name };

	vector_each (text, &seen->table)
		suggestion_offer(&nearest, text->text);
	if (nearest.best)
		return error_new("no process is named '%s'; did you mean '%s'?", name,
				 nearest.best);
	return error_new("no process is named '%s'; `ps -e` lists them", name);
}

static struct error *refuse_ambiguous(const char *name, const task_list *pids)
{
	AUTO(free) char *list = NULL;

	for (size_t i = 0; i < pids->count && i < MAX_NAMED; i++) {
		SCOPED(vector_free) byte_buffer arguments = { 0 };

		procfs_read_arguments(pids->items[i], &arguments);

		AUTO(free) char *line = text_command_line(buffer_bytes(&arguments));
		AUTO(free)
		char *item = mem_printf("%d (%.*s)", pids->items[i], MAX_NAMED_BYTES, line);

		text_append(&list, ", ", item);
	}
	return error_new(
		"%zu unrelated processes are named '%s': %s%s; give the pids of those that "
		"you mean",
		pids->count, name, list, pids->count > MAX_NAMED ? " and more" : "");
}

struct error *process_find_named(const char *name, pid_t *out)
{
	SCOPED(intern_free) process_table table = { 0 };
	SCOPED(strings_free) struct strings seen = { 0 };
	SCOPED(vector_free) task_list eldest = { 0 };

	list_living(&table, 0);
	vector_each (process, &table)
		process->is_chosen = is_named(process->key, name, &seen);
	vector_each (process, &table) {
		if (process->is_chosen && !has_chosen_ancestor(&table, process))
			vector_push(&eldest, process->key);
	}
	if (eldest.count != 1)
		return eldest.count ? refuse_ambiguous(name, &eldest) : refuse_unknown(name, &seen);
	*out = eldest.items[0];
	return NULL;
}

// The kernel asks for the same right here as for sampling or tracing the process.
static bool may_examine(pid_t pid)
{
	AUTO(free) char *link = mem_printf("/proc/%d/exe", pid);
	char first;

	return readlink(link, &first, 1) >= 0 || errno != EACCES;
}

static int compare_parents(const void *left, const void *right)
{
	const struct found_process *a = left, *b = right;

	return COMPARE(a->parent, b->parent) ?: COMPARE(b->key, a->key);
}

size_t processes_add_descendants(task_list *processes, pid_t own)
{
	SCOPED(intern_free) process_table all = { 0 };
	SCOPED(intern_free) process_table family = { 0 };
	size_t refused = 0;

	if (!list_descendants(&all, processes, own))
		list_living(&all, own);
	vector_sort(&all, compare_parents); // Nothing is looked up in it from here on.
	vector_each (pid, processes)
		intern_id(&family, *pid);

	size_t given = family.count;

	for (size_t i = 0; i < family.count; i++) {
		pid_t parent = family.items[i].key;

		for (size_t end = vector_count_up_to(&all, parent, parent);
		     end && all.items[end - 1].parent == parent; end--)
			intern_id(&family, all.items[end - 1].key);
		if (i >= given && may_examine(parent))
			vector_push(processes, parent);
		else if (i >= given)
			refused++;
	}
	return refused;
}
