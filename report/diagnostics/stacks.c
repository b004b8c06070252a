// report/diagnostics/stacks.c: why stacks are incomplete, and what would complete them.
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/runtime_signs.h"
#include "report/diagnostics/checks.h"

enum {
	NOTABLE_PERCENT = 1,
	NOTABLE_BRIEF_PERCENT = 10,
	KERNEL_STACK_COPY = 65528, // The most that it gives.
};

#define JAVA_FLAG "-XX:+PreserveFramePointer"
#define JAVA_OBJECT "[java]"

// What kind of code a stack could not be unwound past.
enum obstacle {
	OBSTACLE_NO_USER_STACK,
	OBSTACLE_32_BIT,
	OBSTACLE_GENERATED_CODE,
	OBSTACLE_UNKNOWN_CODE,
	OBSTACLE_OWN_CODE, // The user can rebuild it with a C compiler's flags.
	OBSTACLE_OTHER_CODE,
	OBSTACLE_LIMIT,
};

struct failures {
	uint64_t samples;
	const struct profile_object *worst; // The object with the most.
	uint64_t worst_samples;
};

// What the profile as a whole holds.
struct programs {
	bool has_32_bit, has_java;
	bool has_java_flag; // Some process was given JAVA_FLAG already.
	bool has_java_frames; // A JVM was read, which takes no flag.
};

// The unprivileged sampler follows chosen processes, and samples only CPU time.
static bool ptrace_could_record(const struct checked_profile *checked)
{
	for (uint32_t id = 0; id < checked->profile->events.count; id++) {
		if (event_is_cpu_time(&checked->profile->events.items[id]) ||
		    strstr(profile_event_name(checked->profile, id), "cycles"))
			return !checked->setup.is_system_wide;
	}
	return false;
}

static char *remedy_without_bpf(const struct checked_profile *checked)
{
	const struct recording_setup *setup = &checked->setup;
	char *ways = NULL;

	if (setup->bpf == BPF_USE_DENIED)
		text_append(&ways, "",
			    setup->rights & RIGHTS_ROOT
				    ? "CAP_BPF and CAP_PERFMON (in Docker, --cap-add)"
				    : "sudo");
	if (setup->bpf == BPF_USE_NOT_BUILT)
		text_append(&ways, "", "a hwprof that was built with clang installed, as root");
	if (ptrace_could_record(checked))
		text_append(&ways, ", or with ", "`--sampler ptrace`");
	return ways;
}

static char *explain_small_copy(const struct checked_profile *checked)
{
	const struct recording_setup *setup = &checked->setup;
	bool is_reduced = setup->stack_copy && setup->stack_copy < KERNEL_STACK_COPY;

	if (setup->is_imported && setup->stack_copy >= KERNEL_STACK_COPY)
		return mem_strdup(
			"they outgrew perf's largest stack copy; use `hwprof record -g` as root");
	if (setup->is_imported)
		return mem_strdup(
			"they outgrew perf's stack copy, which is 8 KiB by default; give perf "
			"--call-graph dwarf,65528, or use `hwprof record -g`");
	if (setup->used_timers)
		return mem_strdup("they outgrew the stack copy of 8 MiB");
	if (setup->bpf == BPF_USE_NOT_ASKED)
		return mem_strdup("they outgrew the stack copy that --call-graph asked for; record "
				  "with plain -g");
	if (setup->bpf == BPF_USE_ACTIVE)
		return mem_printf(
			"they outgrew half a ring (-m 16M allows the most, 8 MiB), or the "
			"64 KiB that are copied of a fiber's stack%s",
			setup->has_waits ? " or of a frequent wait" : "");

	AUTO(free) char *remedy = remedy_without_bpf(checked);

	return mem_printf(
		"they outgrew the kernel's stack copy, which ends at an untouched page or "
		"after %s%s%s",
		is_reduced ? units_size(setup->stack_copy).text : "64 KiB",
		remedy ? "; record with " : "", remedy ?: "");
}

static char *explain_root(const struct checked_profile *checked, enum trace_root root)
{
	const struct recording_setup *setup = &checked->setup;

	switch (root) {
	case ROOT_STACK_TRUNCATED:
		return explain_small_copy(checked);
	case ROOT_TOO_DEEP:
		return mem_strdup("they had more frames than hwprof keeps");
	case ROOT_OVERLOAD:
		return mem_printf("the recorder had no time to unwind them; record with %s",
				  remedy_for_lower_rate(setup));
	case ROOT_LOST:
		return mem_strdup("they were among the samples that were lost");
	default:
		return mem_strdup("this hwprof does not know the reason given; a newer one may");
	}
}

static struct programs programs_of(const struct profile *profile)
{
	struct programs programs = { 0 };

	vector_each (object, &profile->objects) {
		const char *name = path_base(profile_text(profile, object->key.path));

		programs.has_32_bit |= (object->flags & OBJECT_32_BIT) != 0;
		programs.has_java_frames |=
			object->key.kind == OBJECT_SCRIPT && strcmp(name, JAVA_OBJECT) == 0;
		programs.has_java |= runtime_signs_of_name(name) == 1U << RUNTIME_JAVA;
	}
	vector_each (run, &profile->runs) {
		vector_each (process, &run->processes) {
			struct bytes arguments = process->row.arguments;

			programs.has_java_flag |=
				arguments.size && memmem(arguments.data, arguments.size, JAVA_FLAG,
							 strlen(JAVA_FLAG));
		}
	}
	return programs;
}

static enum obstacle obstacle_of(const struct profile *profile, const struct profile_object *object,
				 struct programs programs)
{
	// The vDSO is not told apart by its class, and a walk that never left the kernel has no
	// frame of the program's.
	if (object->flags & OBJECT_32_BIT ||
	    (programs.has_32_bit && object->key.kind != OBJECT_FILE &&
	     object->key.kind != OBJECT_JIT))
		return OBSTACLE_32_BIT;
	if (object_is_kernel(object))
		return OBSTACLE_NO_USER_STACK;
	if (object->key.kind == OBJECT_JIT)
		return OBSTACLE_GENERATED_CODE;
	if (object->key.kind == OBJECT_UNKNOWN || object->flags & OBJECT_UNREADABLE)
		return OBSTACLE_UNKNOWN_CODE;
	if (object->key.kind != OBJECT_FILE || object->flags & (OBJECT_GO | OBJECT_STRIPPED) ||
	    programs.has_java || object_is_of_system(profile, object))
		return OBSTACLE_OTHER_CODE;
	return OBSTACLE_OWN_CODE;
}

static char *explain_obstacle(const struct checked_profile *checked, enum obstacle obstacle,
			      const char *path, struct programs programs)
{
	bool by_frame_pointers = checked->setup.uses_frame_pointers;

	if (obstacle == OBSTACLE_NO_USER_STACK)
		return mem_strdup(
			"the samples have no user-space stack to go on from the kernel's");
	if (obstacle == OBSTACLE_32_BIT && (by_frame_pointers || checked->setup.used_timers))
		return mem_strdup("32-bit code is walked only by the kernel, along frame pointers");
	if (obstacle == OBSTACLE_32_BIT)
		return mem_strdup("hwprof cannot unwind 32-bit code; if that keeps frame pointers, "
				  "record with --call-graph fp");
	if (obstacle == OBSTACLE_GENERATED_CODE && programs.has_java_frames)
		return mem_strdup(
			by_frame_pointers
				? "Java keeps no frame pointers; record with -g"
				: "they end in generated code; a JVM's cannot be read once "
				  "it has exited, nor the callers in a resumed virtual thread");
	if (obstacle == OBSTACLE_GENERATED_CODE)
		return mem_printf("generated code kept no frame pointer%s",
				  programs.has_java && !programs.has_java_flag
					  ? "; run java with " JAVA_FLAG
					  : "");
	if (obstacle == OBSTACLE_UNKNOWN_CODE)
		return mem_printf("they end in %s, whose code hwprof could not read", path);
	if (by_frame_pointers)
		return mem_printf(
			"the kernel's walk of the frame pointers ended in %s; record with -g, "
			"which needs none and goes deeper",
			path);
	if (obstacle == OBSTACLE_OWN_CODE)
		return mem_printf(
			"they end in %s, at code without usable unwind data; build C and C++ "
			"with -fasynchronous-unwind-tables, and give assembly .cfi directives",
			path);
	return mem_printf("they end in %s, at code whose caller could not be proven", path);
}

static void add_truncation(const struct checked_profile *checked, uint64_t samples,
			   const char *state, const char *explanation, finding_list *out)
{
	uint64_t stacks = checked->quality.stacks;

	if (samples > stacks * NOTABLE_PERCENT / 100)
		findings_add(out, share_of(samples, stacks), "%s of stacks are %s: %s",
			     units_share(samples, stacks).text, state, explanation);
}

// The unprivileged sampler keeps the time that no timer caught as samples without frames.
static void check_empty_stacks(const struct checked_profile *checked, uint64_t samples,
			       finding_list *out)
{
	uint64_t total = checked->quality.selected;

	if (!checked->setup.used_timers)
		add_truncation(checked, samples, "truncated",
			       "not even their first frame was found", out);
	else if (samples > total * NOTABLE_BRIEF_PERCENT / 100)
		findings_add(
			out, share_of(samples, total),
			"%s of samples have no stack: they stand for threads or processes that "
			"ended before a timer could sample them",
			units_share(samples, total).text);
}

static void check_failed_stacks(const struct checked_profile *checked, finding_list *out)
{
	const struct profile *profile = checked->profile;
	struct programs programs = programs_of(profile);
	struct failures failures[OBSTACLE_LIMIT] = { 0 };
	uint64_t without_frames = checked->quality.by_root[ROOT_UNWIND_FAILED];

	for (size_t i = 0; i < profile->totals.failed_by_object.count; i++) {
		const struct profile_object *object = &profile->objects.items[i];
		struct failures *kind = &failures[obstacle_of(profile, object, programs)];
		uint64_t samples = profile->totals.failed_by_object.items[i];

		kind->samples += samples;
		without_frames -= samples;
		if (samples > kind->worst_samples)
			*kind = (struct failures){ kind->samples, object, samples };
	}
	check_empty_stacks(checked, without_frames, out);
	for (enum obstacle obstacle = 0; obstacle < OBSTACLE_LIMIT; obstacle++) {
		const struct failures *kind = &failures[obstacle];

		if (!kind->samples)
			continue;
		AUTO(free)
		char *where =
			mem_printf("%s%s", profile_text(profile, kind->worst->key.path),
				   kind->worst_samples < kind->samples ? " and elsewhere" : "");
		AUTO(free) char *explanation = explain_obstacle(checked, obstacle, where, programs);

		add_truncation(checked, kind->samples, "truncated", explanation, out);
	}
}

void check_stacks(const struct checked_profile *checked, finding_list *out)
{
	check_failed_stacks(checked, out);
	for (unsigned root = ROOT_STACK_TRUNCATED; root < FIRST_STACK_ID; root++) {
		if (root == ROOT_UNWIND_FAILED)
			continue;
		AUTO(free) char *explanation = explain_root(checked, root);

		add_truncation(checked, checked->quality.by_root[root],
			       root == ROOT_LOST ? "lost" : "truncated", explanation, out);
	}
}
