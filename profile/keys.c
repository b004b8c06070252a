#include "profile/keys.h"

#include <inttypes.h>
#include <string.h>

#include "base/suggest.h"
#include "profile/cgroups.h"
#include "profile/detail_keys.h"

static uint32_t comm_of(const struct view *view, struct sample_context context)
{
	return view->thread_names[context.thread];
}

static uint32_t cmdline_of(const struct view *view, struct sample_context context)
{
	const struct trace_process *process = profile_process_of(view->profile, context.thread);

	return process ? name_process(view->profile, process) : comm_of(view, context);
}

static uint32_t pid_of(const struct view *view, struct sample_context context)
{
	const struct profile_thread *thread = &view->profile->threads.items[context.thread];

	return profile_add_text(view->profile, "%" PRIu32, thread->key.pid);
}

static uint32_t tid_of(const struct view *view, struct sample_context context)
{
	const struct profile_thread *thread = &view->profile->threads.items[context.thread];

	return profile_add_text(view->profile, "%" PRIu32, thread->key.tid);
}

static uint32_t cpu_of(const struct view *view, struct sample_context context)
{
	if (!context.cpu_plus_one)
		return strings_add(&view->profile->strings, UNKNOWN_NAME);
	return profile_add_text(view->profile, "%" PRIu32, context.cpu_plus_one - 1);
}

static uint32_t rank_of(const struct view *view, struct sample_context context)
{
	struct profile *profile = view->profile;
	const struct run *run =
		&profile->runs.items[profile->threads.items[context.thread].key.run];

	if (!(run->row.flags & RUN_HAS_RANK))
		return strings_add(&profile->strings, "[none]");
	return profile_add_text(profile, "%" PRIu32, run->row.rank);
}

static uint32_t cgroup_of(const struct view *view, struct sample_context context)
{
	return view->profile->threads.items[context.thread].key.cgroup
		       ?: strings_add(&view->profile->strings, UNKNOWN_NAME);
}

static uint32_t part_of_cgroup(const struct view *view, struct sample_context context,
			       char *(*find)(const char *path))
{
	const char *path = view_text(view, view->profile->threads.items[context.thread].key.cgroup);
	AUTO(free) char *part = find(path);

	return strings_add(&view->profile->strings, part ?: *path ? "[none]" : UNKNOWN_NAME);
}

static uint32_t unit_of(const struct view *view, struct sample_context context)
{
	return part_of_cgroup(view, context, cgroup_unit);
}

static uint32_t container_of(const struct view *view, struct sample_context context)
{
	return part_of_cgroup(view, context, cgroup_container);
}

static uint32_t host_of(const struct view *view, struct sample_context context)
{
	struct profile *profile = view->profile;
	const char *host =
		profile->runs.items[profile->threads.items[context.thread].key.run].row.host;

	return strings_add(&profile->strings, host && *host ? host : UNKNOWN_NAME);
}

static uint32_t wait_of(const struct view *view, struct sample_context context)
{
	return strings_add(&view->profile->strings, wait_name(context.wait));
}

static uint32_t syscall_of(const struct view *view, struct sample_context context)
{
	(void)view;
	return context.syscall;
}

static uint32_t caller_of(const struct view *view, struct sample_context context)
{
	(void)view;
	return context.caller;
}

static uint32_t waker_of(const struct view *view, struct sample_context context)
{
	(void)view;
	return context.waker;
}

static uint32_t waker_comm_of(const struct view *view, struct sample_context context)
{
	(void)view;
	return context.waker_thread;
}

static uint32_t futex_of(const struct view *view, struct sample_context context)
{
	(void)view;
	return context.futex;
}

static uint32_t dso_of(const struct frame *frame)
{
	return frame->key.object_name;
}

static uint32_t sym_of(const struct frame *frame)
{
	return frame->key.label;
}

static uint32_t srcfile_of(const struct frame *frame)
{
	return frame->key.file;
}

static uint32_t srcline_of(const struct frame *frame)
{
	return frame->key.line;
}

static const struct sort_key sort_keys[] = {
	{ .name = "comm", .title = "Command", .of_context = comm_of },
	{ .name = "cmdline",
	  .title = "Command Line",
	  .is_command = true,
	  .of_context = cmdline_of,
	  .fields = FIELD_RUN | FIELD_PROCESS },
	{ .name = "pid",
	  .title = "Pid",
	  .is_number = true,
	  .of_context = pid_of,
	  .fields = FIELD_PROCESS },
	{ .name = "tid",
	  .title = "Tid",
	  .is_number = true,
	  .of_context = tid_of,
	  .fields = FIELD_THREAD },
	{ .name = "cpu",
	  .title = "CPU",
	  .is_number = true,
	  .of_context = cpu_of,
	  .fields = FIELD_CPU },
	{ .name = "rank",
	  .title = "Rank",
	  .is_number = true,
	  .of_context = rank_of,
	  .fields = FIELD_RUN },
	{ .name = "host", .title = "Host", .of_context = host_of, .fields = FIELD_RUN },
	{ .name = "cgroup", .title = "Cgroup", .of_context = cgroup_of, .fields = FIELD_CGROUP },
	{ .name = "unit", .title = "Unit", .of_context = unit_of, .fields = FIELD_CGROUP },
	{ .name = "container",
	  .title = "Container",
	  .of_context = container_of,
	  .fields = FIELD_CGROUP },
	{ .name = "wait", .title = "Wait", .of_context = wait_of, .fields = FIELD_WAIT },
	{ .name = "syscall",
	  .title = "System Call",
	  .of_context = syscall_of,
	  .fields = FIELD_SYSCALL },
	{ .name = "caller", .title = "Caller", .of_context = caller_of, .fields = FIELD_CALLER },
	{ .name = "waker", .title = "Waker", .of_context = waker_of, .fields = FIELD_WAKER },
	{ .name = "waker_comm",
	  .title = "Waker's Command",
	  .of_context = waker_comm_of,
	  .fields = FIELD_WAKER },
	{ .name = "futex", .title = "Futex", .of_context = futex_of, .fields = FIELD_FUTEX },
	{ .name = "dso", .title = "Shared Object", .of_frame = dso_of, .fields = FIELD_OBJECT },
	{ .name = "sym",
	  .alias = "symbol",
	  .title = "Symbol",
	  .of_frame = sym_of,
	  .fields = FIELD_FUNCTION },
	{ .name = "srcfile", .title = "Source File", .of_frame = srcfile_of, .fields = FIELD_FILE },
	{ .name = "srcline", .title = "Source:Line", .of_frame = srcline_of, .fields = FIELD_LINE },
};

// NULL after the last.
static const struct sort_key *key_at(size_t index)
{
	return index < ARRAY_SIZE(sort_keys) ? &sort_keys[index]
					     : detail_key_at(index - ARRAY_SIZE(sort_keys));
}

static struct error *add_key(struct sort_order *order, const struct sort_key *key)
{
	for (size_t i = 0; i < order->count; i++) {
		if (order->keys[i] == key)
			return error_usage("the key '%s' is given twice", key->name);
	}
	if (order->count == MAX_SORT_KEYS - 1) // A diff adds one of its own.
		return error_usage("that is more than %d sort keys", MAX_SORT_KEYS - 1);
	order->keys[order->count++] = key;

	unsigned fields = sort_order_fields(order);

	if (fields & FIELD_BRANCH && fields & FIELDS_OF_ACCESS)
		return error_usage(
			"a row is of branches or of memory accesses; sort by one of them");
	return NULL;
}

const struct sort_key *sort_key_named(const char *name)
{
	const struct sort_key *key;

	for (size_t i = 0; (key = key_at(i)); i++) {
		if (strcmp(name, key->name) == 0 || (key->alias && strcmp(name, key->alias) == 0))
			return key;
	}
	return NULL;
}

static struct error *add_key_by_name(struct sort_order *order, const char *name)
{
	const struct sort_key *key = sort_key_named(name);
	struct suggestion nearest = { .typed = name };

	if (key)
		return add_key(order, key);
	for (size_t i = 0; (key = key_at(i)); i++) {
		suggestion_offer(&nearest, key->name);
		if (key->alias)
			suggestion_offer(&nearest, key->alias);
	}
	return suggestion_error(&nearest, "sort key", "`hwprof report --help` lists them");
}

struct error *sort_order_parse(const char *names, struct sort_order *out)
{
	AUTO(free) char *copy = mem_strdup(names);

	out->count = 0;
	for (char *rest = copy; rest;)
		TRY(add_key_by_name(out, strsep(&rest, ",")));
	return NULL;
}

bool sort_order_uses_frames(const struct sort_order *order)
{
	for (size_t i = 0; i < order->count; i++) {
		if (order->keys[i]->of_frame)
			return true;
	}
	return false;
}

bool sort_order_has(const struct sort_order *order, const char *name)
{
	for (size_t i = 0; i < order->count; i++) {
		if (strcmp(order->keys[i]->name, name) == 0)
			return true;
	}
	return false;
}

enum line_detail sort_order_line_detail(const struct sort_order *order)
{
	if (sort_order_has(order, "srcline"))
		return DETAIL_LINE;
	return sort_order_has(order, "srcfile") ? DETAIL_FILE : DETAIL_NONE;
}

unsigned sort_order_fields(const struct sort_order *order)
{
	unsigned fields = 0;

	for (size_t i = 0; i < order->count; i++)
		fields |= order->keys[i]->fields;
	return fields;
}
