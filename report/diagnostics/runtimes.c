#include "report/diagnostics/runtimes.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

enum {
	NOTABLE_PERCENT = 10
};

static const struct runtime {
	const char *language;
	const char *program, *library; // A program's name, and how a library's starts; or NULL.
	const char *interpreter; // How the names of its interpreter's functions start, or NULL.
	const char *remedy;
} runtimes[] = {
	{ "JavaScript", "node", "libnode.so", "Builtins_Interpreter",
	  "run node with `--perf-basic-prof --interpreted-frames-native-stack`" },
	{ "Java", "java", "libjvm.so", NULL,
	  "run java with `-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
	  "-XX:+DumpPerfMapAtExit`" },
	{ "Python", NULL, NULL, "_PyEval_EvalFrameDefault",
	  "record -g with `python -X perf`, which needs Python 3.12 or later; older ones cannot "
	  "publish names" },
};

// What a function, a stack or a process shows. Bit N stands for runtimes[N].
enum sign {
	SIGN_UNNAMED_CODE = 1 << ARRAY_SIZE(runtimes), // Generated or interpreted.
	SIGN_PUBLISHED_NAME = SIGN_UNNAMED_CODE << 1,
};

struct suspect {
	struct {
		uint32_t run, process;
	} key;
	unsigned signs;
	uint64_t unnamed_samples;
};

static unsigned signs_of_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		if (runtimes[i].program && (strcmp(name, runtimes[i].program) == 0 ||
					    text_starts_with(name, runtimes[i].library)))
			return 1U << i;
	}
	return 0;
}

static unsigned signs_of_object(const struct profile *profile,
				const struct profile_function *function)
{
	const struct profile_object *object = &profile->objects.items[function->key.object];

	if (object->key.kind == OBJECT_JIT)
		return 0;
	return signs_of_name(path_base(profile_text(profile, object->key.path)));
}

static unsigned signs_of_function(const struct profile *profile,
				  const struct profile_function *function)
{
	const struct profile_object *object = &profile->objects.items[function->key.object];
	const char *name = profile_text(profile, function->key.name);

	if (object->key.kind == OBJECT_JIT)
		return *name ? SIGN_PUBLISHED_NAME : SIGN_UNNAMED_CODE;
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		if (runtimes[i].interpreter && text_starts_with(name, runtimes[i].interpreter))
			return 1U << i | SIGN_UNNAMED_CODE;
	}
	return 0;
}

// Returns an array with the signs of all the frames of each stack; NULL if no code lacks names.
static unsigned *signs_of_stacks(const struct profile *profile)
{
	AUTO(free) unsigned *by_function = mem_array(profile->functions.count, sizeof(unsigned));
	unsigned all_signs = 0;

	for (size_t i = 0; i < profile->functions.count; i++) {
		by_function[i] = signs_of_function(profile, &profile->functions.items[i]);
		all_signs |= by_function[i];
	}
	if (!(all_signs & SIGN_UNNAMED_CODE))
		return NULL;
	for (size_t i = 0; i < profile->functions.count; i++)
		by_function[i] =
			by_function[i] ?: signs_of_object(profile, &profile->functions.items[i]);

	unsigned *signs = mem_array(profile->stacks.count, sizeof(*signs));

	for (size_t i = FIRST_STACK_ID; i < profile->stacks.count; i++) {
		const struct stack *stack = &profile->stacks.items[i];

		signs[i] = signs[stack->parent];
		if (stack->location != NO_ID)
			signs[i] |= by_function[profile->locations.items[stack->location].function];
	}
	return signs;
}

void warn_of_silent_runtimes(const struct profile *profile, const struct diagnostics *diagnostics)
{
	AUTO(free) unsigned *signs = signs_of_stacks(profile);
	SCOPED(intern_free) INTERN(struct suspect) suspects = { 0 };
	uint64_t total = 0;

	if (!signs)
		return;
	vector_each (bucket, &profile->buckets) {
		const struct profile_thread *thread = &profile->threads.items[bucket->key.thread];
		struct suspect *suspect =
			intern_item(&suspects, { thread->key.run, thread->key.process });
		const struct trace_process *process =
			profile_process_of(profile, bucket->key.thread);

		suspect->signs |=
			signs[bucket->key.stack] | (process ? signs_of_name(process->name) : 0);
		if (signs[bucket->key.stack] & SIGN_UNNAMED_CODE)
			suspect->unnamed_samples += bucket->weight.samples;
		total += bucket->weight.samples;
	}
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		uint64_t samples = 0;

		vector_each (suspect, &suspects) {
			if (suspect->signs & 1U << i && !(suspect->signs & SIGN_PUBLISHED_NAME))
				samples += suspect->unnamed_samples;
		}
		if (samples > total * NOTABLE_PERCENT / 100)
			note(diagnostics, NOTE_WARNING,
			     "%s of samples are in %s code that has no names; %s",
			     units_share(samples, total).text, runtimes[i].language,
			     runtimes[i].remedy);
	}
}
