#include "os/target.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/intern.h"

struct error *tasks_parse(const char *text, task_list *out)
{
	for (char *rest = (char *)text;; rest++) {
		long id = isdigit((unsigned char)*rest) ? strtol(rest, &rest, 10) : 0;

		if (id <= 0 || id > INT32_MAX || (*rest && *rest != ','))
			return error_usage("'%s' is not a list of ids such as 12,34", text);
		vector_push(out, id);
		if (!*rest)
			return NULL;
	}
}

struct error *processes_parse(const char *text, task_list *out)
{
	AUTO(free) char *copy = mem_strdup(text);

	for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
		pid_t pid;

		if (!item[strspn(item, "0123456789-+ ")]) {
			TRY(tasks_parse(item, out));
			continue;
		}
		TRY(process_find_named(item, &pid));
		vector_push(out, pid);
	}
	return NULL;
}

static struct error *check_tasks(const task_list *tasks, const char *kind)
{
	vector_each (id, tasks) {
		AUTO(free) char *path = mem_printf("/proc/%d", *id);

		if (access(path, F_OK))
			return error_new("there is no %s %d; `ps -eLf` lists them", kind, *id);
	}
	return NULL;
}

struct error *target_check(const struct target *target)
{
	SCOPED(vector_free) cpu_list online = { 0 };

	if (target_has_tasks(target) && (target->all_cpus || target->cgroup))
		return error_usage(
			"-p and -t choose tasks, and -a and -G choose whole CPUs; give one kind");
	if (target->excludes_children && target_is_cpus(target))
		return error_usage("--no-inherit is for a command or -p, not for whole CPUs");
	TRY(check_tasks(&target->processes, "process"));
	TRY(check_tasks(&target->threads, "thread"));
	TRY(cpus_online(&online));
	vector_each (cpu, &target->cpus) {
		if (!cpus_allow(&online, *cpu))
			return error_usage("CPU %d is not online; `lscpu` lists those that are",
					   *cpu);
	}
	return NULL;
}

void target_deinit(struct target *target)
{
	vector_free(&target->processes);
	vector_free(&target->threads);
	vector_free(&target->cpus);
}

static void add_word(byte_buffer *out, const char *word)
{
	buffer_append(out, word, strlen(word) + 1);
}

static void add_list(byte_buffer *out, const char *option, const int *numbers, size_t count)
{
	if (count)
		add_word(out, option);
	for (size_t i = 0; i < count; i++) {
		AUTO(free) char *number = mem_printf("%d", numbers[i]);

		add_word(out, number);
		*vector_last(out) = i + 1 < count ? ',' : '\0';
	}
}

void target_describe(const struct target *target, char *const *command, bool omit_arguments,
		     byte_buffer *out)
{
	add_list(out, "-p", target->processes.items, target->processes.count);
	add_list(out, "-t", target->threads.items, target->threads.count);
	add_list(out, "-C", target->cpus.items, target->cpus.count);
	if (target->all_cpus)
		add_word(out, "-a");
	if (target->cgroup) {
		add_word(out, "-G");
		add_word(out, target->cgroup);
	}
	if (target_is_attached(target))
		return;
	for (char *const *word = command; *word; word++) {
		add_word(out, *word);
		if (omit_arguments)
			break;
	}
}

// A task that is named twice, or by both -p and -t, must not be measured twice.
static void remove_repeats(task_list *tasks)
{
	SCOPED(intern_free) INTERN(struct { pid_t key; }) distinct = { 0 };

	vector_each (id, tasks)
		intern_id(&distinct, *id);
	tasks->count = 0;
	vector_each (task, &distinct)
		vector_push(tasks, task->key);
}

size_t target_list_processes(const struct target *target, task_list *out)
{
	vector_each (pid, &target->processes)
		vector_push(out, *pid);
	remove_repeats(out);
	if (!out->count || target->excludes_children)
		return 0;
	return processes_add_descendants(out, target->own_pid);
}

void target_list_threads(const struct target *target, task_list *out)
{
	SCOPED(vector_free) task_list processes = { 0 };

	target_list_processes(target, &processes);
	vector_each (pid, &processes) {
		AUTO(free) char *path = mem_printf("/proc/%d/task", *pid);

		tasks_in_folder(path, out);
	}
	vector_each (tid, &target->threads)
		vector_push(out, *tid);
	remove_repeats(out);
}

void target_warn_of_refusals(const struct target *target, const struct diagnostics *diagnostics)
{
	SCOPED(vector_free) task_list processes = { 0 };
	size_t refused = target_list_processes(target, &processes);

	if (refused)
		note(diagnostics, NOTE_WARNING,
		     "leaving out %zu of the target's children, which have other privileges; use "
		     "sudo to include them",
		     refused);
}
