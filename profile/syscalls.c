#include "profile/syscalls.h"

#include <string.h>

#include "base/text.h"
#include "profile/names.h"
#include "symbolize/demangle.h"

// What the frames so far, from the root down, say.
enum stage {
	OUTSIDE,
	DISPATCHING, // In the code that all calls share.
	UNNAMED, // Below it, but the entry point left no frame.
	NAMED,
};

struct clue {
	bool in_kernel, is_nameless, dispatches;
	uint32_t entry; // The call that the function is an entry point of, or 0.
	uint32_t body; // The call whose entry point may jump to it, or 0.
};

static const char *const entry_prefixes[] = {
	"__x64_sys_",	       "__ia32_sys_", "__ia32_compat_sys_", "__arm64_sys_",
	"__arm64_compat_sys_", "__se_sys_",   "__do_sys_",	    NULL,
};
static const char *const body_prefixes[] = { "ksys_", "__sys_", NULL };
static const char *const dispatcher_prefixes[] = {
	"entry_SYS",	  "do_syscall_", "do_fast_syscall_", "x64_sys_call", "ia32_sys_call",
	"invoke_syscall", "el0_svc",	 "do_el0_svc",	     NULL,
};

static const char *after_any(const char *name, const char *const *prefixes)
{
	for (; *prefixes; prefixes++) {
		if (text_starts_with(name, *prefixes))
			return name + strlen(*prefixes);
	}
	return NULL;
}

static uint32_t add_call(struct profile *profile, const char *name)
{
	static const struct {
		const char *in_kernel, *in_manual;
	} renamed[] = {
		{ "newstat", "stat" },	 { "newlstat", "lstat" },      { "newfstat", "fstat" },
		{ "newuname", "uname" }, { "sendfile64", "sendfile" }, { "mmap_pgoff", "mmap" },
		{ "umount", "umount2" },
	};

	for (size_t i = 0; name && i < ARRAY_SIZE(renamed); i++) {
		if (strcmp(name, renamed[i].in_kernel) == 0)
			name = renamed[i].in_manual;
	}
	return name ? strings_add(&profile->strings, name) : 0;
}

static struct clue clue_of(struct profile *profile, const struct profile_function *function)
{
	if (!object_is_kernel(&profile->objects.items[function->key.object]))
		return (struct clue){ 0 };

	AUTO(free) char *name = demangle_stem(profile_text(profile, function->key.name));

	return (struct clue){
		.in_kernel = true,
		.is_nameless = !*name,
		.dispatches = after_any(name, dispatcher_prefixes),
		.entry = add_call(profile, after_any(name, entry_prefixes)),
		.body = add_call(profile, after_any(name, body_prefixes)),
	};
}

// Sets *call on reaching NAMED.
static enum stage advance(enum stage stage, struct clue clue, bool has_callers, uint32_t *call)
{
	if (!clue.in_kernel)
		return OUTSIDE;
	if (stage == NAMED)
		return NAMED;
	*call = clue.entry ?: stage == DISPATCHING ? clue.body : 0;
	if (*call)
		return NAMED;
	if (clue.dispatches)
		return DISPATCHING;
	return stage != OUTSIDE || clue.is_nameless || !has_callers ? UNNAMED : OUTSIDE;
}

bool syscalls_can_show(const struct profile *profile, uint32_t event)
{
	vector_each (run, &profile->runs) {
		if (intern_find(&run->events, event) != NO_ID &&
		    (run->row.flags & RUN_USER_ONLY || run_used_timers(run)))
			return false;
	}
	return !profile_event_excludes_kernel(profile, event);
}

uint32_t *name_syscalls(struct profile *profile, uint32_t event)
{
	static const struct clue gap = { .in_kernel = true, .is_nameless = true };
	bool is_of_waits = profile->events.items[event].flags & EVENT_OFF_CPU;
	uint32_t unknown = strings_add(&profile->strings, UNKNOWN_NAME);
	uint32_t none = syscalls_can_show(profile, event) ? strings_add(&profile->strings, "[none]")
							  : unknown;
	AUTO(free) struct clue *clues = mem_array(profile->functions.count, sizeof(*clues));
	AUTO(free) enum stage *stages = mem_array(profile->stacks.count, sizeof(*stages));
	uint32_t *names = mem_array(profile->stacks.count, sizeof(*names));

	for (size_t i = 0; i < profile->functions.count; i++)
		clues[i] = clue_of(profile, &profile->functions.items[i]);
	for (size_t i = 0; i < FIRST_STACK_ID; i++)
		names[i] = unknown;
	for (size_t i = FIRST_STACK_ID; i < profile->stacks.count; i++) {
		uint32_t parent = profile->stacks.items[i].parent;
		uint32_t location = profile->stacks.items[i].location;
		struct clue clue = location == NO_ID
					   ? gap
					   : clues[profile->locations.items[location].function];

		names[i] = names[parent];
		stages[i] = advance(stages[parent], clue, parent != ROOT_NOT_ASKED, &names[i]);
		if (stages[i] != NAMED)
			names[i] = stages[i] == OUTSIDE ? none : unknown;
	}
	// A wait that was read from /proc has no kernel frames, whatever call it is in.
	for (size_t i = FIRST_STACK_ID; is_of_waits && i < profile->stacks.count; i++) {
		uint32_t location = profile->stacks.items[i].location;

		if (location != NO_ID &&
		    !clues[profile->locations.items[location].function].in_kernel)
			names[i] = unknown;
	}
	return names;
}
